"""A correction stays with its object and its place. The cat is object 1, and the rocket 2."""

import json
from pathlib import Path

import numpy as np
import pytest

import c2f
from c2f.stages import marks
from c2f.stages.contract.strokes import run_lengths
from c2f.stages.imaging.arrays import distance_to

VIDEO, CORRECT = "yard.mp4", "correct --video yard.mp4"
FILE = Path("yard.c2f/corrections.json")


def labels(result=None):
    return (result or c2f.load(VIDEO)).array("labels")[:]


def along(yard, name, frame, half=8):
    x, y = yard.point(name, frame)
    return [(x - half, y), (x + half, y)]


def test_a_drop_on_the_last_kept_object_takes_only_its_part(yard):
    before = labels(c2f.choose(VIDEO, drop=2))
    after = labels(c2f.correct(VIDEO, 5, drop=[yard.point("cat", 5)]))
    gone, area = ((each > 0).sum(axis=(1, 2)) for each in (before - after, before))
    assert (gone > 0).all()
    assert (gone < 0.1 * area).all()
    for frame in range(35):
        x, y = yard.point("cat", frame)
        assert distance_to(before[frame] != after[frame])[y, x] < 4


def test_a_line_along_one_object_changes_no_other_and_never_takes_all(cli, yard):
    before = labels()
    (x0, y0), (x1, y1) = along(yard, "cat", 20, 20)
    cli(CORRECT, f"--frame 20 --drop {x0},{y0}:{x1},{y1} --radius 6")
    after = labels()
    assert set(before[before != after]) == {1}
    assert not after[20, y0, x0 : x1 + 1].any()
    assert (after == 1).sum(axis=(1, 2)).min() > 0.2 * (before == 1).sum(axis=(1, 2)).max()


def test_a_drop_that_covers_an_object_stays_on_its_frame(yard):
    result = c2f.correct(VIDEO, 9, drop=[yard.point("rocket", 9)], radius=30)
    assert list(result.changes) == [9]


def test_a_keep_on_a_thing_that_stands_out_takes_no_whole_and_does_not_grow(yard):
    changes = c2f.correct(VIDEO, 0, keep=[yard.point("cup", 0)], radius=3).changes
    assert changes[0].added < 0.3 * yard.truth["cup"][0].sum()
    assert max(each.added for each in changes.values()) < 2 * changes[0].added


def test_a_keep_on_the_ground_beside_an_object_fades_when_the_object_leaves(yard):
    rows, columns = np.nonzero(labels()[0] == 2)
    changes = c2f.correct(VIDEO, 0, keep=[(columns[-1], rows[-1] + 3)], radius=3).changes
    assert labels()[0, rows[-1] + 3, columns[-1]] == 2
    assert max(changes) < 25
    assert max(each.added for each in changes.values()) < 2 * changes[0].added


def test_a_dropped_object_stays_out_under_other_ids_with_what_was_added_to_it(yard):
    rows, columns = np.nonzero(labels()[3] == 2)
    c2f.correct(VIDEO, 3, keep=[(columns[-1], rows[-1] + 2)])
    c2f.choose(VIDEO, drop=2)
    Path("swapping.py").write_text(
        "import c2f, numpy as np\n"
        "from c2f.stages.contract.objects import FOUND\n"
        "@c2f.stage(FOUND)\n"
        "def found(grabcut):\n"
        "    ids = np.where(np.arange(grabcut.shape[2]) < 110, 7, 1).astype('u1') * (grabcut > 0)\n"
        "    kinds = np.zeros((len(ids), 256), 'u1')\n"
        "    return dict(data=ids, kinds=kinds, wanted=kinds == 0)\n"
    )
    Path("other.toml").write_text('[graph.found]\nfunction = "swapping:found"')
    result = c2f.run(VIDEO, "other.toml")
    assert yard.shown(result) == {"cat"}
    assert set(np.unique(labels(result))) == {0, 7}
    assert not labels(result)[..., 110:].any()


def test_one_keep_and_24_small_drops_all_hold(yard):
    def dots(frame):
        x, y = np.argwhere(yard.truth["cat"][frame]).mean(axis=0)[::-1].round().astype(int)
        return [(x + dx, y + dy) for dx in range(-15, 16, 6) for dy in range(-9, 10, 6)]

    alone = labels(c2f.correct(VIDEO, 15, keep=[yard.point("cup", 15)], radius=4))
    saved = json.loads(FILE.read_text())
    [corrections] = saved["videos"].values()
    for x, y in dots(15):
        dot = {"kind": "drop", "points": [[int(x), int(y)]], "radius": 1}
        corrections.append({"frame": 15, "strokes": [dot]})
    FILE.write_text(json.dumps(saved))
    after, cup = labels(), yard.truth["cup"]
    assert (alone * cup).any(axis=(1, 2)).all()
    assert np.mean((after > 0)[cup] == (alone > 0)[cup]) > 0.99
    assert ((after == 0) & (alone == 1)).any(axis=(1, 2)).all()
    # Hairlines keep the dots apart. They are read before the masks' outlines are smoothed.
    for stage, frames in ("edits_before", range(12, 16)), ("edits_after", range(15, 19)):
        for frame in frames:
            dropped = distance_to(c2f.load(VIDEO).at(stage, frame) < 0)
            assert max(dropped[y, x] for x, y in dots(frame)) < 3


def test_a_further_dot_selects_nothing_again_in_other_clips(yard, monkeypatch):
    c2f.correct(VIDEO, 3, drop=along(yard, "cat", 3) + along(yard, "rocket", 3))
    selected, part = [], marks.part
    monkeypatch.setattr(marks, "part", lambda *given: selected.append(1) or part(*given))
    result = c2f.correct(VIDEO, 33, drop=[yard.point("cat", 33)])
    assert (len(selected), result.report["marks"].computed) == (1, 1)


@pytest.mark.parametrize(("reach", "frames"), [(0, [28]), (3, range(25, 32)), ("shot", range(35))])
def test_the_reach_limits_the_frames_that_change(yard, reach, frames):
    before = labels()
    result = c2f.correct(VIDEO, 28, drop=[along(yard, "cat", 28)], reach=reach)
    differences = (before != labels(result)).sum(axis=(1, 2))
    assert np.flatnonzero(differences).tolist() == list(frames)
    assert {f: c.removed for f, c in result.changes.items()} == {f: differences[f] for f in frames}


def test_reach_0_is_exactly_what_was_painted_at_a_time(cli, yard):
    before = labels()
    reply = cli(CORRECT, "--frame 0.5s --keep 80,100:100,100 --radius 2 --reach 0")
    line = c2f.Stroke(kind="keep", points=[(80, 100), (100, 100)], radius=2)
    painted = line.covered((192, 108), (192, 108))
    assert np.array_equal(np.argwhere(before != labels()), [(15, *p) for p in np.argwhere(painted)])
    assert f"Changed frame 15: {painted.sum()} pixels added." in reply.err
    assert cli(CORRECT, "--list").out == "1  frame 15  keep a line from 80,100 (reach 0)\n"


def test_any_correction_is_undone_by_its_number(cli, yard):
    for frame in 1, 2, 1:
        cli(CORRECT, f"--frame {frame} --keep 90,100 --reach 0")
    assert "No frame changed" in cli(CORRECT, "--undo 1").err
    assert [each.frame for each in c2f.list_corrections(VIDEO)] == [2, 1]
    assert "Choose from 1 to 2" in cli(CORRECT, "--undo 3", status=2).err
    assert list(c2f.undo(VIDEO, 1).changes) == [2]


def test_a_named_object_alone_loses_and_gains(cli, yard):
    before, across = labels(), f"{yard.at('cat', 8)}:{yard.at('rocket', 8)}"
    cli(CORRECT, f"--frame 8 --drop {across} --object 2")
    assert set(before[before != labels()]) == {2}
    cli(CORRECT, "--undo")
    reply = cli(CORRECT, f"--frame 8 --keep {yard.at('cat', 8)} --radius 4 --object 2")
    after = labels()
    assert "given to another object" in reply.err
    assert np.array_equal(after > 0, before > 0)
    assert all(after[f][yard.point("cat", f)[::-1]] == 2 for f in (0, 8, 20))


def test_an_object_that_cannot_be_corrected_is_refused(cli, yard):
    for option, message in {
        "--object 9": "There is no object '9'",
        "--object object": "Give 1 or 2",
        "--reach -1": "Give a number of frames",
        "--reach all": "Give a number of frames",
        "--keep 1,1:2": "Give x,y",
        "7": "Cannot place 7",
    }.items():
        assert message in cli(CORRECT, "--frame 3 --keep 1,1", option, status=2).err
    assert not FILE.exists()
    c2f.choose(VIDEO, drop=2)
    assert "not kept" in cli(CORRECT, "--frame 3 --keep 1,1 --object 2", status=2).err


def test_only_picked_objects_are_corrected_without_a_cut(yard):
    how = {"out": "picked.c2f"}
    c2f.pick(VIDEO, 3, mask=yard.truth["cup"][3], only=True, **how)
    result = c2f.correct(VIDEO, 3, drop=[yard.point("cup", 3)], **how)
    assert "grabcut" not in result.report
    assert len(result.changes) == 35


def write_format_1(*corrections):
    digest = c2f.load(VIDEO).record.video.digest
    FILE.write_text(json.dumps({"format": 1, "videos": {digest: corrections}}))


def dot(kind, point):
    return {"kind": kind, "points": [point], "radius": 3}


def test_old_strokes_that_stood_for_subjects_become_a_choice_and_a_pick(yard):
    small = dot("drop", yard.point("cat", 5))
    write_format_1(
        {"frame": 30, "strokes": [dot("drop", yard.point("rocket", 30))]},
        {"frame": 5, "strokes": [small, dot("keep", yard.point("cup", 5))]},
    )
    result = c2f.load(VIDEO)
    assert yard.shown(result) == {"cat", "cup"}
    assert [(o.id, o.kept, bool(o.pick)) for o in result.objects] == [
        (1, 1, 0),
        (2, 0, 0),
        (3, 1, 1),
    ]
    [rest] = c2f.list_corrections(VIDEO)
    assert (rest.frame, rest.strokes, rest.may_mean_whole) == (5, (c2f.Stroke(**small),), False)
    assert not any(stage.computed for stage in c2f.run(VIDEO).report.values())


def test_an_old_mask_is_converted_when_a_run_has_its_frame(yard):
    mask = yard.truth["cat"][32] | yard.truth["cup"][32]
    write_format_1({"frame": 32, "mask": run_lengths(mask)})
    c2f.run(VIDEO, end=9)
    c2f.correct(VIDEO, 1, keep=[(90, 100)], reach=0)
    result = c2f.run(VIDEO)
    assert yard.shown(result) == {"cat", "cup"}
    assert np.array_equal(result.mask(32) > 0, mask)


def test_a_new_mask_removes_and_adds_no_object_on_other_frames(yard):
    result = c2f.correct(VIDEO, 32, mask=(labels()[32] == 1) | yard.truth["cup"][32])
    assert list(result.changes) == [32]
