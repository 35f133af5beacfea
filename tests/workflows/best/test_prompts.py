"""In `best` a correction also prompts its object's tracker. These use the real model."""

import c2f
from c2f.demo.scenes import Pose, Scene, Subject
from c2f.stages.edits import edits
from c2f.stages.imaging.arrays import overlap

HIDDEN, AFTERWARDS = range(22, 27), range(36, 42)
"""Between these lies the end of a clip, over which the scan must remember the lost part."""
CAT = Subject(lambda t: Pose(-0.3 + 0.01 * t, 0), (0.6, 0.6))
BAG = Subject(lambda t: Pose(0.03 + 0.01 * t, 0.1), (0.3, 0.3), "coffee")
SCREEN = Subject(lambda t: Pose(0.33, 0.1 if t in HIDDEN else 2), (0.5, 0.5), "gravel")
SCENE = Scene((CAT, BAG, SCREEN), frames=42, size=(240, 136))
QUICK = {"keyframes.gap": 0.3, "keyframes.travel": 1000, "pick_after.close_ups": 0}
VIDEO = "cat.mp4"


def flow_alone(workflow):
    inputs = {"cut": "found.cut", "kept": "objects.kept"}
    inputs |= {"owners": "marks.owners", "reach": "marks.reach"}
    for name, scan in ("edits_after", "forward"), ("edits_before", "backward"):
        workflow = workflow.with_stage(name, edits, inputs=inputs, scan=scan)
    return workflow


def test_the_tracker_brings_back_a_kept_part_that_was_hidden(sam_params, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCENE.write(tmp_path / VIDEO)
    workflow = c2f.Workflow.load("best").set(QUICK)
    c2f.pick(VIDEO, 0, mask=SCENE.frame(0).subjects[0], only=True, workflow=workflow)
    prompted = c2f.correct(VIDEO, 12, mask=SCENE.frame(12).truth)
    labels = {t: prompted.labels(t) for t in AFTERWARDS}
    unprompted = c2f.run(VIDEO, flow_alone(workflow))
    for t in AFTERWARDS:
        cat, bag, _ = SCENE.frame(t).subjects
        assert (unprompted.mask(t) > 0)[bag].mean() < 0.1, t
        assert (labels[t] == 1)[bag].mean() > 0.9, t
        assert overlap(labels[t] > 0, cat | bag) > 0.9, t
