"""The examples in the manual run, and its table of products is the code's."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import moving_disc, write_images

import c2f
from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.media.video import open_video
from c2f.media.writing.preview import write_preview
from c2f.workflows.products import PRODUCTS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def follow(cli, finished, monkeypatch):
    """Run a page's examples in order. One that starts with a file's name is saved as that."""
    finished.rename("dog.mp4")
    Path("disc.c2f").rename("dog.c2f")
    monkeypatch.syspath_prepend(Path.cwd())

    def page(name):
        text = (DOCS / name).read_text(encoding="utf-8")
        blocks = re.findall(r"^```(python|sh|toml)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        assert blocks
        for language, code in blocks:
            if named := re.match(r"# (\w+\.(py|toml))\n", code):
                Path(named[1]).write_text(code, encoding="utf-8")
            elif language == "python":
                exec(compile(code, name, "exec"), {})
            else:
                for line in code.splitlines():
                    cli(*shlex.split(line)[1:])

    yield page
    sys.modules.pop("flo", None)


def test_commands(follow):
    write_images(Path("truth"), moving_disc()[1])
    follow("commands.md")
    assert all(Path(name).is_file() for name in ("groups.png", "flow.mp4", "dog.c2f/sweep.png"))


def test_objects(follow):
    follow("objects.md")
    listed = [(each.name, each.kept) for each in c2f.load("dog.mp4").objects]
    assert listed == [("dog", False), ("bowl", True)]
    assert Path("dog.webm").is_file()


def test_the_tutorial_and_then_export_from_python(follow):
    shutil.rmtree("dog.c2f")
    woman = Subject(through({0: Pose(-0.4, -0.4), 20: Pose(-0.3, 0)}), (0.4, 0.4), "cat")
    dog = Subject(through({0: Pose(0.5, 0.3), 20: Pose(0.45, -0.2)}), (0.25, 0.3), "rocket")
    scene = Scene((woman, dog), frames=21, size=(192, 184))
    scene.write(Path("dog.mp4"))
    with open_video(Path("dog.mp4")) as proxy:
        write_preview(Path("full.mp4"), proxy.read(proxy.frames, (288, 276)), range(21))
    cv2.imwrite("title.png", np.full((20, 60, 4), 200, np.uint8))
    cv2.imwrite("beach.jpg", np.full((20, 60, 3), 200, np.uint8))

    follow("tutorial.md")
    videos = [open_video(Path(name)) for name in ("titled.mp4", "upright.mp4", "dog.mov")]
    assert [each.size for each in videos] == [(288, 276), (156, 276), (288, 276)]
    assert {len(each.frames) for each in videos} == {21}
    assert {row.split(",")[3] for row in Path("tracks.csv").read_text().split()[1:]} == {
        "woman",
        "dog",
    }
    Path("dog.mov").unlink()
    follow("export.md")
    assert len([*Path("dog.exr").iterdir()]) == 21


def test_store(follow, capsys):
    follow("store.md")
    assert "(35, 64, 96)" in capsys.readouterr().out


def test_the_first_cluster_example_listens_on_this_machine_only():
    example = (DOCS / "clusters.md").read_text(encoding="utf-8").split("```")[1]
    servers = [line for line in example.splitlines() if line.startswith("dask ")]
    assert len(servers) == 2
    for line in servers:
        assert "--host 127.0.0.1 " in line
        assert "--dashboard-address 127.0.0.1:" in line


def test_python(follow):
    for folder, step in ("forward", 1), ("backward", -1):
        Path(folder).mkdir()
        for frame in range(35):
            vectors = np.full((32, 48, 2), [step * frame / 8, 0.25], np.float32)
            cv2.writeOpticalFlow(f"{folder}/{frame:05}.flo", vectors)
    follow("python.md")
    flow = c2f.load("dog.mp4").array("flow")
    assert (flow[32, :, 5, 5] / 32).tolist() == [[8, 0.5], [-8, 0.5]]
    assert not flow[0, 1].any()

    cv2.writeOpticalFlow("forward/00003.flo", np.zeros((32, 48, 2), np.float32))
    why = c2f.stage_status(c2f.Job.open("dog.mp4", "flo.toml"))
    assert (why["flow"].why, why["tracks"].why) == ("content of forward changed", "")


def test_the_table_of_products_is_current():
    lines = (DOCS / "python.md").read_text(encoding="utf-8").splitlines()
    for product, layouts in PRODUCTS.items():
        for name, layout in layouts.arrays.items():
            axes = ["T"] if layout.per == "frame" else []
            axes += ["..."] if layout.axes is None else layout.axes.split()
            cells = f"`{product}`", f"`{name}`", ", ".join(axes), layout.dtype or "any"
            assert f"| {' | '.join(cells)} | {layout.meaning} |" in lines
