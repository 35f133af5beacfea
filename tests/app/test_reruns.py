"""What a change reruns, and what it leaves alone."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from footage import moving_disc, snapshot, write_images, write_video

import c2f
from c2f.workflows.errors import WorkflowError
from c2f.workflows.loading.document import BUILT_IN

RUN = "graph run --json --video disc.mp4"
MASKS = Path("disc.c2f/masks")


def dependents(job, stage):
    """The stage and all that reads it, except through stages that have nothing to compute."""
    found = set()
    for name in job.workflow.stages:
        if job.graph.digests[name] and (name == stage or found & {*job.workflow.inputs(name)}):
            found.add(name)
    return found


def another_value(workflow, setting):
    stage, key = setting.split(".")
    value = workflow.values()[setting]
    schema = workflow.stages[stage].params.model_json_schema()["properties"][key]
    if isinstance(value, bool):
        candidates = [not value]
    elif isinstance(value, int | float):
        candidates = [
            value * 0.9,
            value + 1,
            value - 1,
            value + schema.get("multipleOf", 0.01),
            value + 2,
        ]
    else:
        candidates = [f"{value}2"]
    for candidate in schema.get("enum", candidates):
        try:
            if workflow.set({setting: candidate}).values()[setting] != value:
                return candidate
        except WorkflowError:
            continue
    raise AssertionError(f"Teach this test another value of {setting}.")


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_parameter_changes_its_stage_and_dependents_only(name, video, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "c2f.workflows.binding.build.with_weights", lambda stage: stage
    )  # No download.
    job = c2f.Job.open(video, name, out=tmp_path / "out")
    for setting in job.workflow.values():
        changed = job.workflow.set({setting: another_value(job.workflow, setting)})
        digests = replace(job, workflow=changed).graph.digests
        different = {stage for stage in digests if digests[stage] != job.graph.digests[stage]}
        assert different == dependents(job, setting.split(".")[0]), setting


@pytest.mark.parametrize("setting", ["frames.bilateral", "tracks.spacing", "grabcut.smoothness"])
def test_a_change_computes_what_the_dry_run_says_and_going_back_is_free(cli, finished, setting):
    job, first = c2f.Job.open(finished), snapshot(MASKS)
    change = f"--set {setting}={another_value(job.workflow, setting)}"
    before = snapshot(Path())
    dry = cli(RUN, change, "--dry-run")
    assert snapshot(Path()) == before
    real = cli(RUN, change)
    assert real.computed == dict.fromkeys(dependents(job, setting.split(".")[0]), 2)
    for name, stage in real.json["stages"].items():
        assert dry.json["stages"][name] == stage | {"seconds": 0}
    assert f"Settings changed: {setting} " in real.err
    assert Path("disc.c2f/settings.previous.toml").read_bytes() == before["disc.c2f/settings.toml"]
    assert cli(RUN).computed == {}
    assert snapshot(MASKS) == first


def test_saved_settings_repeat_the_run(cli, finished):
    cli(RUN, "--set grabcut.smoothness=3")
    assert cli(RUN, "--workflow disc.c2f/settings.toml").computed == {}


def test_renaming_copying_or_touching_the_video_computes_nothing(cli, finished):
    written = (MASKS / "00000.png").stat().st_mtime_ns
    os.utime(finished, (1, 1))
    assert cli(RUN).computed == {}
    shutil.copy(finished, "copy.mp4")
    finished.rename("renamed.mov")
    for name in "copy.mp4", "renamed.mov":
        assert cli("graph run --json --out disc.c2f --video", name).computed == {}
    assert (MASKS / "00000.png").stat().st_mtime_ns == written


def test_other_content_with_the_same_name_size_and_time_computes_everything(cli, tmp_path):
    files = [write_video(tmp_path / f"{seed}.mp4", 4, seed=seed).read_bytes() for seed in (1, 2)]
    for content in files:
        filler = 16 + max(map(len, files)) - len(content)
        Path("disc.mp4").write_bytes(content + filler.to_bytes(4) + b"free" + bytes(filler - 8))
        os.utime("disc.mp4", (1, 1))
        assert {stage["cached"] for stage in cli(RUN).json["stages"].values()} == {0}


def test_a_shorter_video_at_the_same_path_replaces_all_masks(cli, finished):
    (MASKS / "notes.txt").write_bytes(b"mine")
    write_video(finished, 4, seed=1)
    cli(RUN)
    assert list(snapshot(MASKS)) == [*(f"0000{n}.png" for n in range(4)), "notes.txt"]


def test_a_range_keeps_the_source_numbers(cli, finished):
    cli(RUN, "--start 10 --end 12")
    assert list(snapshot(MASKS)) == ["00010.png", "00011.png", "00012.png"]


@pytest.mark.parametrize("harm", ["lost", "changed", "added"])
def test_masks_are_put_right_without_computing(cli, finished, harm):
    before = snapshot(MASKS)
    if harm == "lost":
        (MASKS / "00003.png").unlink()
    else:
        (MASKS / ("00003.png" if harm == "changed" else "00099.png")).write_bytes(b"x")
        os.utime("disc.c2f/run.json", (1, 1))
    assert cli(RUN).computed == {}
    assert snapshot(MASKS) == before


def test_one_worker_and_two_give_the_same_bytes(cli, video):
    for workers in "1", "2":
        cli(RUN, "--workers", workers, "--out", workers)
    one, two = (
        {name: data for name, data in snapshot(Path(out)).items() if "_books" not in name}
        for out in "12"
    )
    assert one == two
    assert one["masks/00034.png"]


@pytest.mark.parametrize("harm", ["deleted", "overwritten", "decayed"])
def test_a_lost_chunk_is_computed_again_with_a_message(cli, finished, harm):
    before = snapshot(MASKS)
    chunk = c2f.load(finished).entry("masks").path / "data/c/1/0/0"
    times = chunk.stat()
    if harm == "deleted":
        chunk.unlink()
    else:
        chunk.write_bytes(bytes(times.st_size))
        later = 10**9 if harm == "overwritten" else 0
        os.utime(chunk, ns=(times.st_atime_ns, times.st_mtime_ns + later))
    if harm == "decayed":
        shutil.rmtree(MASKS)  # Only reading the chunk can tell.
    reply = cli(RUN)
    assert reply.computed == {"masks": 1}
    assert "clip 1 of masks is missing or damaged" in reply.err
    assert snapshot(MASKS) == before


def test_force_computes_the_stage_and_its_dependents_once(cli, finished):
    expected = dict.fromkeys(dependents(c2f.Job.open(finished), "grabcut"), 2)
    before = snapshot(MASKS)
    assert cli(RUN, "--force grabcut --dry-run").computed == expected
    assert cli(RUN, "--dry-run").computed == {}
    assert cli(RUN, "--force grabcut").computed == expected
    assert cli(RUN).computed == {}
    assert snapshot(MASKS) == before


def test_until_leaves_the_last_run_and_inspect_finds_the_new_one(cli, finished):
    def published():
        files = snapshot(Path("disc.c2f")).items()
        return {name: data for name, data in files if not name.startswith(("cache", "partial"))}

    before = published()
    assert cli(RUN, "--until tracks --set tracks.spacing=17").computed == {"tracks": 2}
    assert published() == before
    found = cli("inspect tracks --video disc.mp4 --json").json
    assert found["params"]["spacing"] == 17
    shutil.rmtree(found["path"])
    assert cli("inspect tracks --video disc.mp4 --json").json == found
    assert "Using" in cli("inspect grabcut --video disc.mp4").err
    cli(RUN)
    assert cli("inspect tracks --video disc.mp4 --json").json["params"]["spacing"] != 17


def test_a_changed_frame_in_a_folder_is_noticed(cli, tmp_path):
    pictures = moving_disc(4)[0]
    write_images(tmp_path / "shot", pictures)
    cli("graph run --video shot")
    write_images(tmp_path / "shot", pictures[3:])
    assert cli("graph run --video shot --json --dry-run").computed["frames"] == 1
