import sys

import numpy as np
import pytest
from PIL import Image
from staged import pictures

from c2f.cli.main import main


@pytest.fixture
def c2f(tmp_path, monkeypatch, capsys):
    """Run a verb on a folder of frames, and return its exit status and messages."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for frame, picture in enumerate(pictures(10)):
        Image.fromarray(picture).save(tmp_path / "in" / f"{frame}.png")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["c2f", *line.split(), "--video", "in"])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return run


def test_only_the_range_is_analysed_and_later_verbs_reuse_it(c2f, tmp_path):
    assert c2f("export --to cut --start 2 --end 7")[0] == 0
    names = [f"{frame:05}.png" for frame in range(2, 8)]
    for folder in "cut", "in.c2f/masks":
        assert sorted(path.name for path in (tmp_path / folder).iterdir()) == names

    status, said = c2f("compose --frame 3 --to a.png --background red --opacity 0 --position -5,5")
    assert (status, "computing" in said) == (0, False)
    assert (np.array(Image.open("a.png")) == (255, 0, 0)).all()

    assert c2f("export --to part --start 6 --matte --grow -1 --feather 2")[0] == 0
    assert sorted(path.name for path in (tmp_path / "part").iterdir()) == names[-2:]
    status, said = c2f("export --to more --end 9")
    assert (status, "ends at frame 7" in said) == (2, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("export --to a.mp4", "`c2f compose` writes MP4"),
        ("export --to in", "other files"),
        ("export --to a.mov --feather -1", "--feather -1"),
        ("compose --to a.mp4 --background-opacity 50", "--background-opacity 50"),
        ("compose --to a.mp4 --position 5", "--position 5"),
        ("compose --to a.mp4 --position 5,up", "--position up"),
        ("compose --to a.mp4 --background beach.jpg", "beach.jpg"),
    ],
)
def test_bad_options_stop_before_any_analysis(c2f, tmp_path, line, cause):
    status, said = c2f(line)
    assert (status, said.count("\n"), cause in said) == (2, 1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
