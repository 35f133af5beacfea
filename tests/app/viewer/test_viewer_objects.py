"""Choosing, picking, the history and the workflows, asked as the page asks."""

from pathlib import Path

import numpy as np
import pytest
from asking import DOT, opened
from footage import snapshot
from PIL import Image

import c2f
from c2f.errors import InputError
from c2f.viewer.messages import message_for

CUP = [89, 62]


@pytest.fixture
def page(pair):
    with opened(pair) as page:
        yield page


def saved():
    job = c2f.Job.open("pair.mp4")
    return job.corrections, job.steps


def test_a_choice_shows_before_any_mask_is_computed_and_so_does_its_undo(page, gate):
    labels = c2f.load("pair.mp4").labels(3)
    state = page.api("choose", frame=3, key="0:2", keep=False)
    assert [each["kept"] for each in state["objects"]] == [True, False]
    assert not state["fresh"][0]
    assert np.array_equal(page.picture(3, "mask") > 0, labels == 1)
    page.api("undo", frame=3)
    assert np.array_equal(page.picture(3, "mask") > 0, labels > 0)


def test_keeping_an_object_again_shows_it_at_once(page, request):
    rocket = c2f.load("pair.mp4").labels(3) == 2
    page.api("choose", frame=3, key="0:2", keep=False)
    page.settled()
    assert [each.kept for each in c2f.load("pair.mp4").objects] == [True, False]
    request.getfixturevalue("gate")
    assert not page.api("choose", frame=3, key="0:2", keep=True)["fresh"][0]
    assert page.picture(3, "mask")[rocket].mean() > 0.9 * 255


def test_a_pick_is_what_its_preview_showed_and_can_be_forgotten(page):
    reply = page.post("api/preview", json={"frame": 0, "at": CUP})
    preview = np.frombuffer(reply.content, np.uint8).reshape(-1, int(reply.headers["Width"]))
    assert saved() == ((), ())
    page.api("pick", frame=0, at=CUP)
    *_, cup = page.settled()["objects"]
    assert (cup["id"], cup["isPicked"], preview[CUP[1], CUP[0]]) == (3, True, 255)
    assert np.array_equal(preview > 0, c2f.load("pair.mp4").at("picks", 0) == 3)
    page.api("forget", frame=0, key=cup["key"])
    assert [each["id"] for each in page.settled()["objects"]] == [1, 2]


def test_undo_and_redo_pass_through_the_same_states_in_order(page):
    masks, states = snapshot(Path("pair.c2f/masks")), [saved()]

    def act(path, **body):
        state = page.api(path, frame=3, **body)
        states.append(saved())
        return state

    first = act("correct", strokes=[DOT])["corrections"][0]["key"]
    act("choose", key="0:1", keep=False)
    act("correct", strokes=[DOT | {"kind": "drop"}])
    act("pick", box=[74, 48, 104, 77])
    act("delete", key=first)
    act("rename", key="0:2", name="rocket")
    page.api("delete", frame=3, key=first)
    assert len(set(states)) == 7
    for path, expected in ("undo", states[-2::-1]), ("redo", states[1:]), ("undo", states[-2::-1]):
        for state in expected:
            page.api(path, frame=3)
            assert saved() == state
    assert page.settled()["undo"] is None
    assert snapshot(Path("pair.c2f/masks")) == masks
    assert page.api("correct", frame=3, strokes=[DOT])["redo"] is None


def test_undo_leaves_what_another_program_added(page):
    page.api("correct", frame=3, strokes=[DOT])
    page.settled()
    c2f.correct("pair.mp4", 9, keep=[(4, 5)])
    page.until(lambda state: len(state["corrections"]) == 2)
    assert page.api("undo", frame=20)["visit"] == 3
    assert [each.frame for each in saved()[0]] == [9]


def test_an_edit_that_is_sent_again_counts_once(page):
    for _ in range(2):
        page.api("correct?ticket=a", frame=3, strokes=[DOT])
    assert len(saved()[0]) == 1


def test_the_changed_frames_are_those_whose_masks_differ(page):
    before = [c2f.load("pair.mp4").mask(frame) for frame in range(32)]
    assert page.get("api/changed").json() is None
    page.api("correct", frame=3, strokes=[DOT])
    page.settled()
    after = c2f.load("pair.mp4")
    differs = [not np.array_equal(after.mask(frame), old) for frame, old in enumerate(before)]
    assert [share > 0 for share in page.get("api/changed").json()] == differs
    assert differs[3]


def test_switching_back_restores_the_tuned_workflow(finished):
    with opened(finished) as page:
        page.api("set", frame=0, settings={"masks.spread": 2})
        assert page.api("workflow", frame=0, name="paper")["values"]["masks.spread"] == 1
        assert page.get("api/setup").json()["workflow"] == "paper"
        assert page.api("workflow", frame=0, name="default")["values"]["masks.spread"] == 2


def test_best_without_its_extra_says_how_to_install_it(page, monkeypatch):
    monkeypatch.setattr("c2f.workflows.loading.weights.LIBRARIES", ["not_installed"])
    assert "pip install" in page.api("workflow", 400, frame=0, name="best")["error"]
    setup = page.get("api/setup").json()
    assert (setup["workflow"], setup["hasExtra"]) == ("default", False)


def test_the_viewer_opens_with_the_workflow_that_it_is_given(finished, cli):
    Path("own.toml").write_text("masks.spread = 2", encoding="utf-8")
    with opened(finished, workflow="own.toml") as page:
        page.settled()
    assert c2f.load(finished).stage("masks").params["spread"] == 2
    assert "workflow" in cli("view --no-browser --video disc.mp4 --workflow bets", status=2).err


def test_clear_parts_of_the_source_stay_clear_in_the_preview(tmp_path):
    pixels = np.full((32, 48, 4), 200, np.uint8)
    pixels[:, :24, 3], pixels[:, 24:, 3] = 0, 255
    (folder := tmp_path / "stills").mkdir()
    for frame in range(2):
        Image.fromarray(pixels).save(folder / f"{frame}.png")
    with opened(folder, out=tmp_path / "out") as page:
        page.settled()
        for quality in "draft", "full":
            choices = {"matte": True, "invert": True}
            matte = page.picture(1, "cutout", quality=quality, choices=choices)
            assert (matte[:, :24].max(), matte[:, 24:].min()) == (0, 255)


@pytest.mark.parametrize(
    ("advice", "shown"),
    [
        ("Restore it with `c2f graph run`.", "Update the masks."),
        ("Choose another --to.", "Check the result folder, where exports are written."),
        ("Use --end 4 for the good part.", "The terminal says how to fix this."),
        ("Give a number.", "Give a number."),
    ],
)
def test_errors_name_no_option_of_the_command_line(advice, shown, caplog):
    assert message_for(InputError(f"a --b.mp4 is bad. {advice}")) == f"a --b.mp4 is bad. {shown}"
    assert (advice in caplog.text) == ("terminal" in shown)


def test_a_keep_goes_when_its_object_is_dropped(page):
    labels = c2f.load("pair.mp4").labels(3)
    rows, columns = np.nonzero(labels == 2)
    x, y = int(columns[-1]), int(rows[-1]) + 2
    page.api("correct", frame=3, strokes=[DOT | {"points": [[x, y]], "radius": 2}])
    page.settled()
    assert (labels[y, x], c2f.load("pair.mp4").labels(3)[y, x]) == (0, 2)
    page.api("choose", frame=3, key="0:2", keep=False)
    page.settled()
    assert np.array_equal(c2f.load("pair.mp4").mask(3) > 0, labels == 1)
