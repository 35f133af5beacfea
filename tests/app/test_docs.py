"""The examples in the manual run, and its table of products is the code's."""

import re
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import moving_disc, write_images

import c2f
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
                    cli(line.removeprefix("c2f "))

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
