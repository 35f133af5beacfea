"""The viewer's server, asked as the page asks it."""

import io
import tomllib
import zipfile
from pathlib import Path
from queue import SimpleQueue

import httpx
import numpy as np
import pytest
from asking import DOT, opened
from footage import snapshot, write_video
from PIL import Image

import c2f
from c2f.corrections.editing import added
from c2f.inspection.drawing import tinted
from c2f.inspection.pictures import picture
from c2f.pipeline.storage.store import Entry
from c2f.stages.contract.strokes import KEEP, Correction, paint

FOLDER = Path("disc.c2f")


@pytest.fixture
def page(finished):
    with opened(finished) as page:
        yield page


def with_stage(video, parameters, body):
    """Run with a stage of the user's that `masks` does not read."""
    name = f"own_{abs(hash(parameters))}"
    Path(f"{name}.py").write_text(
        "from pathlib import Path\nfrom typing import Literal\nimport c2f\n"
        f"class Params(c2f.Parameters):\n    {parameters}\n"
        f"def own(frames, params: Params):\n    {body}\n    return frames[..., 0]\n",
        encoding="utf-8",
    )
    Path("own.toml").write_text(f'graph.own.function = "{name}:own"', encoding="utf-8")
    c2f.run(video, "own.toml")


def test_only_the_page_itself_is_answered(page):
    root, port = page.base_url.copy_with(path="/"), page.base_url.port
    for path in "", "api/state", "main.js", "wrong/", "wrong/api/state", "é/":
        assert page.get(f"{root}{path}").status_code == 403
    for headers in (
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": f"example.test:{port}"},
        {"Host": f"localhost.example.test:{port}"},
    ):
        body = {"frame": 3, "strokes": [DOT]}
        assert page.post("api/correct", json=body, headers=headers).status_code == 403
        assert page.get("", headers=headers).status_code == 403
    assert not (FOLDER / "corrections.json").exists()
    assert page.get("%2e%2e/routes.py").status_code == 404

    reply = page.get("", headers={"Origin": f"http://127.0.0.1:{port}"})
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"]
    assert (reply.status_code, root.host) == (200, "127.0.0.1")


def test_looking_shows_the_last_run_and_changes_nothing(finished):
    result, before = c2f.load(finished), snapshot(FOLDER)
    with opened(finished) as page:
        state = page.settled()
        for stage in state["stages"]:
            assert np.array_equal(
                page.picture(33, "stage", stage=stage), picture(result, stage, 33)
            )
        overlay = tinted(page.picture(33, "source"), result.labels(33))
        assert np.array_equal(page.picture(33, "overlay"), overlay)
        assert np.array_equal(page.picture(33, "mask"), result.mask(33))
        assert page.picture(2, "source", quality="draft").shape == (64, 96, 3)
        assert page.get("api/confidence").json() == pytest.approx(result.confidence, abs=0.006)
    assert snapshot(FOLDER) == before


def test_approved_masks_stay_after_an_upgrade_until_asked(finished):
    c2f.Job.open(finished).forcing(["frames"]).keep_salts(["frames"])  # Every key is now another.
    before = snapshot(FOLDER)
    with opened(finished) as page:
        page.api("focus", frame=33)
        assert page.settled()["outdated"]
        page.picture(33, "stage", stage="shots")
        assert snapshot(FOLDER) == before
        page.api("update", frame=0)
        assert not page.settled()["outdated"]
    assert snapshot(FOLDER)["run.json"] != before["run.json"]


def test_a_new_video_fills_in_from_the_frame_on_screen(video, gate, monkeypatch):
    monkeypatch.chdir(video.parent)
    with opened(video, workers=1) as page:
        assert np.array_equal(page.picture(3, "overlay", status=202), page.picture(3, "source"))
        page.api("focus", frame=33)
        state = page.until(lambda state: any(state["fresh"]))
        assert (state["status"], state["fresh"]) == ("computing", [False, True])
        assert page.get("api/confidence").json()[3] is None
        shown = page.picture(33, "mask")
        gate.set()
        page.settled()
    assert np.array_equal(c2f.load(video).mask(33), shown)


def test_a_stroke_is_saved_shown_undone_and_redone(page):
    before = snapshot(FOLDER / "masks")
    page.api("correct", frame=3, strokes=[DOT])
    assert [each.frame for each in c2f.list_corrections("disc.mp4")] == [3]
    page.until(lambda state: state["fresh"][0])
    assert page.picture(3, "mask")[5, 4] == 255
    page.settled()
    assert c2f.load("disc.mp4").mask(3)[5, 4] == 255

    page.api("undo", frame=3)
    assert not any("left" in stage for stage in page.settled()["stages"].values())
    assert snapshot(FOLDER / "masks") == before
    page.api("redo", frame=3)
    page.settled()
    assert page.picture(3, "mask")[5, 4] == 255


def test_a_stroke_shows_on_its_frame_before_its_clip_is_computed(page, request):
    page.api("correct", frame=20, strokes=[DOT | {"kind": "drop", "points": [[36, 23]]}])
    before, old = page.settled(), page.picture(3, "mask")
    gate = request.getfixturevalue("gate")
    state = page.api("correct", frame=3, strokes=[DOT])
    assert (state["fresh"][0], state["versions"][0] != before["versions"][0]) == (False, True)
    painted = page.picture(3, "mask")
    is_covered = paint(c2f.list_corrections("disc.mp4"), 3, (96, 64), (96, 64)) == KEEP
    assert is_covered.sum() > 25
    assert not old[is_covered].any()
    assert np.array_equal(painted, np.where(is_covered, 255, old))
    gate.set()
    page.settled()
    assert np.array_equal(page.picture(3, "mask"), c2f.load("disc.mp4").mask(3))
    assert np.count_nonzero(page.picture(3, "mask") != old) > 50


def test_undo_takes_a_stroke_off_the_frame_before_its_clip_is_computed(page, gate):
    old = page.picture(3, "mask")
    page.api("correct", frame=3, strokes=[DOT])
    page.api("undo", frame=3)
    page.until(lambda state: state["fresh"][0])
    assert np.array_equal(page.picture(3, "mask"), old)


def test_the_page_gets_the_doubtful_stretches_that_a_run_names(doubted):
    assert c2f.load(doubted).doubtful() == [range(3, 10), range(25, 26)]
    with opened(doubted) as page:
        assert page.get("api/doubts").json() == [
            {"first": 3, "last": 9, "worst": 9},
            {"first": 25, "last": 25, "worst": 25},
        ]


def test_a_stroke_waits_only_for_the_clip_on_screen(finished, monkeypatch):
    written, write = [], Entry.write

    def noted(entry, clip, product):
        written.append((entry.stage, clip))
        write(entry, clip, product)

    monkeypatch.setattr(Entry, "write", noted)
    with opened(finished, workers=1) as page:
        for frame, clip in (33, 1), (3, 0):
            written.clear()
            page.api("correct", frame=frame, strokes=[DOT])
            page.settled()
            stages = "marks", "edits_after", "edits_before", "masks"
            assert set(written[:4]) == {(stage, clip) for stage in stages}
            assert ("masks", 1 - clip) in written[4:]


def test_a_superseded_update_is_never_saved(page, gate):
    before = snapshot(FOLDER / "masks")
    page.api("correct", frame=3, strokes=[DOT])
    superseded = page.session.update
    page.api("undo", frame=3)
    page.settled()
    gate.set()
    assert superseded.ended.wait(120)
    assert snapshot(FOLDER / "masks") == before
    assert np.array_equal(page.picture(3, "mask"), c2f.load("disc.mp4").mask(3))


def test_another_programs_correction_appears(page):
    c2f.correct("disc.mp4", 3, keep=[(4, 5)])
    state = page.until(lambda state: state["corrections"])
    assert not state["outdated"]
    assert page.picture(3, "mask")[5, 4] == 255


def test_parameters_come_from_the_models_and_failures_reach_the_page(finished):
    parameters = 'mode: Literal["a", "b", "c"] = "a"; file: Path | None = None'
    with_stage(finished, parameters, 'assert params.mode != "c", "no c"')
    with opened(finished) as page:
        stages = {stage["name"]: stage for stage in page.get("api/setup").json()["stages"]}
        assert stages["own"]["controls"]["mode"]["enum"] == ["a", "b", "c"]
        assert stages["own"]["reruns"] == ["own"]
        assert stages["frames"]["reruns"] == list(stages)
        for setting, message in ("own.mode", "cannot be"), ("own.file", "names a file"):
            assert message in page.api("set", 400, frame=0, settings={setting: "disc.mp4"})["error"]

        page.api("set", frame=0, settings={"own.mode": "c"})
        assert "no c" in page.settled("failed")["error"]
        assert page.export(kind="cutout", format="zip")["status"] == "failed"
        page.api("set", frame=0, settings={"own.mode": "b"})
        ran = [name for name, stage in page.settled()["stages"].items() if "left" in stage]
        assert ran == ["own"]
    settings = tomllib.loads((FOLDER / "settings.toml").read_text(encoding="utf-8"))
    assert settings["own"] == {"mode": "b"}


def test_bad_requests_get_one_line(page):
    for path, body, message in [
        ("picture", {"frame": 35, "view": "source"}, "no frame 35"),
        ("picture", {"frame": 0, "view": "stage", "stage": "nope"}, "Unknown stage"),
        ("picture", {"frame": 0, "view": "composite", "choices": {"behind": "upload"}}, "Upload"),
        ("picture", {"frame": 0, "view": "composite", "choices": {"colour": "disc.mp4"}}, "colour"),
        ("correct", {"frame": 0, "strokes": [DOT | {"points": [[96, 0]]}]}, "outside"),
        ("correct", {"frame": 0, "strokes": []}, "nothing to keep"),
        ("undo", {"frame": 0}, "nothing to undo"),
        ("choose", {"frame": 0, "key": "0:99", "keep": True}, "is gone"),
        ("rename", {"frame": 0, "key": "0:1", "name": "12"}, "Cannot name"),
        ("forget", {"frame": 0, "key": "0:1"}, "not picked"),
        ("pick", {"frame": 0}, "nothing to pick"),
        ("pick", {"frame": 0, "at": [96, 0]}, "outside"),
        ("workflow", {"frame": 0, "name": "own.toml"}, "Cannot use that name"),
        ("redo", {"frame": 0}, "nothing to redo"),
    ]:
        assert message in page.api(path, 400, **body)["error"]
    reply = page.post("api/background", params={"name": "notes.png"}, content=b"text")
    assert reply.json()["error"].startswith("notes.png is not")
    assert "no alpha" in page.export(kind="cutout", format="mp4")["error"]


def test_the_preview_is_the_export(finished, tmp_path):
    clip = write_video(tmp_path / "behind.mp4", frames=5, seed=2).read_bytes()
    choices = {
        "behind": "upload",
        "edge": {"grow": 2, "feather": 1},
        "subject": {"position": [5, 0]},
    }
    with opened(finished) as page:
        page.post("api/background", params={"name": "../../x.mp4"}, content=clip).raise_for_status()
        names = [
            page.export(kind="composite", format="zip", choices=choices)["name"] for _ in range(2)
        ]
        assert names == ["disc-composite.zip", "disc-composite-2.zip"]
        with zipfile.ZipFile(io.BytesIO(page.get("api/export/file").content)) as images:
            assert len(images.namelist()) == 35
            exported = np.asarray(Image.open(images.open("00007.png")))
        assert np.array_equal(page.picture(7, "composite", choices=choices), exported)
    assert sorted(path.name for path in (FOLDER / "exports").iterdir()) == sorted(names)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "behind.mp4",
        "disc.c2f",
        "disc.mp4",
    ]
    assert not (FOLDER / ".c2f" / "uploads").exists()


def test_an_export_never_ignores_a_saved_correction(finished):
    job = c2f.Job.open(finished)
    added(job, Correction(frame=3, strokes=[DOT]))  # As an interrupted `correct` leaves it.
    with opened(finished) as page:
        assert "Update the masks" in page.export(kind="cutout", format="zip")["error"]


def test_an_export_waits_for_the_masks_and_can_be_cancelled(page, gate):
    page.api("correct", frame=3, strokes=[DOT])
    assert page.api("export", kind="cutout", format="mov")["export"]["status"] == "waiting"
    assert "under way" in page.api("export", 400, kind="cutout", format="mov")["error"]
    page.api("export/cancel")
    page.until(lambda state: state["export"]["status"] == "cancelled")
    gate.set()
    page.settled()
    assert not (FOLDER / "exports").exists()


def test_the_command_refuses_a_missing_video_and_a_taken_port(cli, page):
    assert "Cannot read" in cli("view --no-browser --video absent.mp4", status=2).err
    port = page.base_url.port
    assert "is taken" in cli(f"view --no-browser --video disc.mp4 --port {port}", status=2).err


def test_the_command_serves_the_address_that_it_prints_and_opens(cli, finished, monkeypatch):
    addresses, replies = SimpleQueue(), []

    def visit_and_stop():
        replies.append(httpx.get(addresses.get(timeout=120), trust_env=False))
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", addresses.put)
    monkeypatch.setattr("c2f.cli.view.SECONDS_TO_OPEN", 0)
    monkeypatch.setattr("c2f.viewer.update.warm_up", visit_and_stop)
    printed = cli("view --video disc.mp4", status=130).out
    assert [(f"{reply.url}\n", reply.status_code) for reply in replies] == [(printed, 200)]


def test_stopping_early_names_the_parameters_that_are_lost(finished, caplog):
    with_stage(finished, "level: int = 1", "pass")
    with opened(finished) as page:
        page.session.resources.saved_masks.acquire()
        page.api("set", frame=0, settings={"own.level": 2})
    page.session.resources.saved_masks.release()
    assert page.session.update.ended.wait(120)
    assert "Not saved: own.level=2." in caplog.text
    assert c2f.load(finished).stage("own").params == {"level": 1}
