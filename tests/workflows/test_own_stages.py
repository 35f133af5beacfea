"""A user's own stages: found, checked, cached, and never stale."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import c2f

HEADER = "import numpy as np\nfrom pathlib import Path\nfrom c2f import Parameters\n"
FROM_HELPER = """
def level(frames):
    from helper import LEVEL
    return np.full(len(frames), LEVEL)
"""
SELF_EDITING = """
import os, time, c2f
def level(frames): return frames
workflow = c2f.Workflow.load().with_stage("level", level)
print("accepted")
time.sleep(2)
os.utime(__file__)
workflow.set({})
"""


def project(folder, stage, wiring="", **modules):
    """A workflow file that adds the stage `level`. Every file gets the same time."""
    files = {f"{name}.py": text for name, text in modules.items()}
    files |= {"mine.py": HEADER + stage}
    files |= {"mine.toml": f'[graph.level]\nfunction = "mine:level"\n{wiring}'}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
        os.utime(folder / name, (1e9, 1e9))
    return folder / "mine.toml"


@pytest.fixture
def level(video, tmp_path):
    """Run as far as `level`, and give its first value and how many clips it computed."""

    def run(workflow, **options):
        result = c2f.run(video, workflow, out=tmp_path / "out", until="level", **options)
        return result.array("level")[0].item(), result.report["level"].computed

    return run


def test_editing_a_helper_in_one_process_reruns_the_stage(level, tmp_path):
    file = project(tmp_path, FROM_HELPER, helper="LEVEL = 1", other="X = 1")
    loaded = c2f.Workflow.load(file)
    assert level(file) == (1, 2)
    project(tmp_path, FROM_HELPER, helper="LEVEL = 1", other="X = 2")
    assert level(file) == (1, 0)
    project(tmp_path, FROM_HELPER, helper="LEVEL = 2")
    assert level(loaded) == (2, 2)
    project(tmp_path, FROM_HELPER, helper="LEVEL = 1")
    assert level(file) == (1, 0)


def test_a_helper_in_a_package_counts(level, tmp_path):
    stage = "from kit.deep import LEVEL\ndef level(frames): return np.full(len(frames), LEVEL)"
    for value in 1, 2:
        modules = {"kit/deep": "from .deeper import LEVEL", "kit/deeper": f"LEVEL = {value}"}
        assert level(project(tmp_path, stage, **modules)) == (value, 2)


def test_modules_of_one_name_in_two_folders_are_told_apart(level, tmp_path):
    one, two = (
        c2f.Workflow.load(project(tmp_path / str(n), FROM_HELPER, helper=f"LEVEL = {n}"))
        for n in (1, 2)
    )
    assert [level(one), level(two), level(one)] == [(1, 2), (2, 2), (1, 0)]


def test_a_job_whose_module_was_displaced_fails_and_caches_nothing(level, video, tmp_path):
    files = [project(tmp_path / str(n), FROM_HELPER, helper=f"LEVEL = {n}") for n in (1, 2)]
    job = c2f.Job.open(video, files[0], out=tmp_path / "out")
    c2f.Workflow.load(files[1])
    with pytest.raises(c2f.BAD_INPUT, match="changed during the run"):
        c2f.Runner().run(job, "level")
    assert level(files[0]) == (1, 2)


def test_a_module_edited_after_the_user_imported_it_is_read_again(level, tmp_path, monkeypatch):
    source = HEADER + "def level(frames): return np.full(len(frames), {})"
    (tmp_path / "theirs.py").write_text(source.format(1), encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    function = importlib.import_module("theirs").level
    (tmp_path / "theirs.py").write_text(source.format(2), encoding="utf-8")
    assert level(c2f.Workflow.load().with_stage("level", function)) == (2, 2)
    del sys.modules["theirs"]


def test_a_script_that_is_edited_while_it_runs_is_refused(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SELF_EDITING, encoding="utf-8")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert done.stdout == "accepted\n"
    assert "was edited while it ran" in done.stderr


def test_a_changed_default_counts(level, tmp_path):
    stage = """
class Params(Parameters):
    value: int = {}
def level(frames, params: Params): return np.full(len(frames), params.value)
"""
    loaded = c2f.Workflow.load(project(tmp_path, stage.format(1)))
    project(tmp_path, stage.format(2))
    assert level(loaded) == (2, 2)


def test_the_files_that_parameters_name_count_by_content(cli, level, tmp_path):
    stage = """
class Params(Parameters):
    files: list[Path]
def level(frames, params: Params): return np.full(len(frames), int(params.files[0].read_bytes()))
"""
    file = project(tmp_path / "own", stage, '[level]\nfiles = ["a.txt"]')
    with pytest.raises(c2f.BAD_INPUT, match="not there"):
        level(file)
    assert not (tmp_path / "out").exists()
    for name in "own/a.txt", "b.txt":
        Path(name).write_bytes(b"1")
    assert level(file) == (1, 2)
    assert level(file, settings={"level.files": ["b.txt"]}) == (1, 0)
    Path("b.txt").write_bytes(b"2")
    assert "content of files changed" in cli("graph status --video disc.mp4 --out out").out
    assert level(file, settings={"level.files": ["b.txt"]}) == (2, 2)


def test_forcing_a_random_stage_leaves_nothing_made_from_its_old_values(video, tmp_path):
    stage = """
class Params(Parameters):
    plus: int = 0
def level(frames): return np.random.default_rng().random(len(frames))
def echo(level, params: Params): return level + params.plus
"""
    file = project(tmp_path, stage, '[graph.echo]\nfunction = "mine:echo"')

    def run(plus, **options):
        out = tmp_path / "out"
        result = c2f.run(video, file, {"echo.plus": plus}, out=out, until="echo", **options)
        assert np.array_equal(result.array("echo")[:], result.array("level")[:] + plus)
        return result.array("level")

    first = run(0)
    values = first[:]
    forced = run(1, force=["level"])[:]
    assert not np.array_equal(forced, values)
    assert np.array_equal(run(0)[:], forced)
    assert np.array_equal(first[:], values)


def test_margins_tables_and_scans(video, tmp_path):
    stage = """
def level(frames, clip): return np.array([len(frames), clip.frames[clip.own][0]])
def total(level, clip, carry):
    return level[clip.table] + (0 if carry is None else carry[0])
"""
    wiring = """product = "table"
margin = 2
[graph.total]
function = "mine:total"
product = "table"
scan = "forward"
"""
    result = c2f.run(video, project(tmp_path, stage, wiring), out=tmp_path / "out", until="total")
    assert result.array("level")[:].tolist() == [[32, 0], [7, 30]]
    assert result.array("total")[:].tolist() == [[32, 0], [39, 30]]


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ("frames[..., 0] / 2", r"float64 .* Return uint8 of shape \(\d+, 64, 96\)"),
        ("frames[:, :9, :, 0]", r"\(\d+, 9, 96\)"),
        ("frames[1:, ..., 0]", "Return uint8"),
        ("None", "NoneType"),
        ("{'mask': frames}", r"dict of \['data'\]"),
    ],
)
def test_a_wrong_product_is_refused(level, tmp_path, returned, expected):
    file = project(tmp_path, f"def level(frames): return {returned}", 'product = "trimap"')
    with pytest.raises(c2f.BAD_INPUT, match=expected):
        level(file)


def test_a_stage_that_raises_shows_where(cli, video, tmp_path):
    file = project(tmp_path, "def level(frames): return 1 / 0")
    reply = cli("graph run --video disc.mp4 --until level --workflow", file, status=1)
    assert "mine.py" in reply.err
    assert "ZeroDivisionError" in reply.err


@pytest.mark.parametrize(
    ("product", "returned"),
    [
        ("array", "frames.mean((1, 2, 3))"),
        ("table", "np.array([[np.nan, 1], [np.inf, 2]])"),
        ("probability", "frames[..., 0]"),
        ("edits", "dict(data=frames[..., 0].astype(np.int8), state=np.zeros(1, np.float32))"),
    ],
)
def test_every_verb_honours_it(cli, finished, tmp_path, product, returned):
    stage = f"""
class Params(Parameters):
    unused: int = 0
def level(frames, params: Params): return {returned}
"""
    file = project(tmp_path / "own", stage, f'product = "{product}"')
    assert cli("graph run --video disc.mp4 --json --workflow", file).computed == {"level": 2}
    assert "level.unused" in cli("graph show --workflow", file).out
    assert cli("graph status --video disc.mp4 --json").json["stages"]["level"]["cached"] == 2
    cli("inspect level --video disc.mp4 --to level.png")
    cli("graph sweep --video disc.mp4 --until level --set level.unused=1,2 --frame 0")
    assert cli("graph run --video disc.mp4 --json --workflow disc.c2f/settings.toml").computed == {}
