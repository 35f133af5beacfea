"""Borrowed parameters, picks and choices as arguments, and stages that are skipped or left out."""

import numpy as np
import pytest

import c2f
from c2f.stages.contract.objects import Choice, Pick, Reference
from c2f.workflows.binding.build import build_graph
from c2f.workflows.errors import WorkflowError

PICK = Pick(id=1, frame=3, on=[(40, 30)])
ONLY = Choice(keep=False, unseen=True)


def borrower(frames, cutting):
    return np.full(len(frames), cutting.smoothness)


def counter(frames, picks, choices):
    return np.full(len(frames), len(picks) + len(choices))


def reader(grabcut):
    return grabcut


@pytest.fixture
def graph(video, tmp_path):
    def build(workflow="default", picks=(), choices=(), **options):
        job = c2f.Job.open(video, workflow, out=tmp_path / "out", **options)
        return build_graph(job.workflow, job.footage, (), None, {}, picks, choices)

    return build


def test_a_stage_borrows_parameters_without_waiting_for_their_stage(video, tmp_path):
    workflow = c2f.Workflow.load().with_stage("b", borrower, inputs={"cutting": "grabcut.params"})
    for smoothness in 7, 9:
        settings = {"grabcut.smoothness": smoothness}
        result = c2f.run(video, workflow, settings, out=tmp_path / "out", until="b")
        assert result.array("b")[0] == smoothness
        assert result.report.keys() == {"frames", "b"}


def test_every_clip_depends_on_all_picks_in_range_and_on_choices(graph):
    workflow = c2f.Workflow.load().with_stage("count", counter)
    plain, picked = graph(workflow), graph(workflow, [PICK])
    chosen = graph(workflow, choices=[Choice(keep=False)])
    assert len({each.digests["count"][1] for each in (plain, picked, chosen)}) == 3
    assert plain.keys["grabcut"] == picked.keys["grabcut"] == chosen.keys["grabcut"]
    assert picked.nodes["count"].compute(1, lambda *_: np.zeros((5, 4, 4, 3)))["data"][0] == 1
    assert graph(workflow, [PICK], start=5).keys == graph(workflow, start=5).keys


def test_a_stage_that_needs_picks_is_skipped_without_them(graph):
    workflow = c2f.Workflow.load().with_stage("count", counter, needs="picks")
    assert not graph(workflow, choices=[Choice(keep=False)]).digests["count"]
    assert len(graph(workflow, [PICK]).digests["count"]) == 2


def test_finding_is_skipped_only_while_nothing_has_a_use_for_it(graph):
    def finds(*arguments):
        digests = graph(*arguments).digests
        assert digests["frames"] and digests["shots"] and digests["masks"]
        assert bool(digests["grabcut"]) == bool(digests["ssc"])
        return bool(digests["grabcut"])

    workflow = c2f.Workflow.load().with_stage("grabcut", finds=True)
    assert not finds(workflow, [PICK], [ONLY, Choice(keep=False, of=Reference(pick=1))])
    assert finds(workflow, [PICK], [Choice(keep=False)])
    assert finds(workflow, [], [ONLY])
    assert finds(workflow, [PICK], [ONLY, Choice(keep=True, of=Reference(places=[(0, 1, 1)]))])
    assert finds(workflow.with_stage("mine", reader), [PICK], [ONLY])


def test_a_file_leaves_out_inherited_stages_and_its_settings_say_so(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('without = ["edits_after", "edits_before"]')
    workflow = c2f.Workflow.load(file)
    assert "edits_after" not in workflow.stages
    file.write_text(workflow.to_toml())
    assert c2f.Workflow.load(file).stages.keys() == workflow.stages.keys()
    for name, message in ("flow", "flow"), ("masks", "Every workflow needs"), ("flo", "flow"):
        file.write_text(f'without = ["{name}"]')
        with pytest.raises(WorkflowError, match=message):
            c2f.Workflow.load(file)
