"""One command for several videos, and what is said after a run on a range."""

from pathlib import Path

import pytest
from footage import write_video
from PIL import Image

QUICK = "--end 3"


@pytest.fixture
def clips(tmp_path):
    for seed, name in enumerate(["a.mp4", "b [1].mp4"]):
        write_video(tmp_path / name, 6, seed=seed)
    return [Path("a.mp4"), Path("b [1].mp4")]


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_each_verb_takes_a_list_or_a_wildcard(cli, clips):
    reply = cli("graph run --video", *clips, QUICK, "--out runs --json --to out/{name}.mov")
    assert [*reply.json["videos"]] == ["a.mp4", "b [1].mp4"]
    assert names("runs") == ["a.c2f", "b [1].c2f"]
    said = cli("export --video *.mp4 --out runs --to out/{name}.csv").err
    assert "computing" not in said
    cli("compose --out runs --frame 1 --follow 1:1 --video=a.mp4", clips[1], "--to out/{name}.png")
    assert names("out") == [f"{n}.{s}" for n in ("a", "b [1]") for s in ("csv", "mov", "png")]
    first, second = (Image.open(f"out/{clip.stem}.png") for clip in clips)
    assert first.size == (64, 64) and first.tobytes() != second.tobytes()


def test_a_bad_video_stops_no_other(cli, clips):
    Path("broken.mp4").write_text("no video")
    reply = cli("export --video broken.mp4 --video a.mp4 --to {name}.gif", QUICK, status=2)
    assert "broken.mp4: " in reply.err
    assert [path.name for path in Path().glob("*.gif")] == ["a.gif"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("export --video *.mp4 --to out/x.mov", "'out/{name}.mov'"),
        ("graph run --video *.mp4 --to x.mov", "'{name}.mov'"),
        ("graph run --video *.mp4 --to {name}.avi", "Cannot write this as .avi"),
        ("graph run --video a.mp4 --to x.mov --until flow", "Leave out --until"),
        ("export --video *.mp4 --to {name}.avi", "Cannot write this as .avi"),
        ("export --video *.mp4 --to {name}.mov --source a.mp4", "--source a.mp4 cannot"),
        ("export --video a.mp4 other/A.mov --to {name}.gif", "have one name"),
        ("export --video a.mp4 --to x.mov y.mov", "y.mov"),
        ("export --video a.mp4 --to x.mov --source big.mov", "There is no big.mov"),
        ("compose --video a.mp4 --to x.mp4 --behind title.png", "There is no title.png"),
        ("compose --video a.mp4 --to x.mp4 --behind-size 2", "Give --behind"),
        ("compose --video a.mp4 --to x.mp4 --follow 9:0", "such as 9:16"),
        ("compose --video a.mp4 --to x.mp4 --blur -1", "--blur -1"),
        ("view --video a.mp4 b.mp4", "b.mp4"),
    ],
)
def test_bad_usage_stops_before_any_work(cli, clips, line, cause):
    [said] = cli(line, status=2).err.splitlines()
    assert cause in said
    assert names(".") == ["a.mp4", "b [1].mp4"]


def test_no_output_replaces_another_videos_input(cli, clips):
    before = clips[1].rename("a-cut.mp4").read_bytes()
    reply = cli("compose --video *.mp4 --to {name}-cut.mp4 --overwrite", status=2)
    assert "would replace the input a-cut.mp4" in reply.err
    assert Path("a-cut.mp4").read_bytes() == before


def test_a_trial_on_a_range_says_how_to_keep_and_extend_it(cli, clips):
    for verb in "graph run --start 1 --end 3", "export --to a.gif":
        said = cli(verb, "--video a.mp4").err
        assert "frames 1-3 of 0-5" in said and "--start 1 --end 3" in said
    assert "--start" not in cli("graph run --video a.mp4").err
