"""What several stages share: it gives the right values, and no stage borrows from another."""

import ast
import inspect
import sys

import numpy as np
import pytest

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.shots import own_spans
from c2f.stages.imaging.arrays import around, touching
from c2f.workflows.workflow import Workflow


@pytest.mark.parametrize("on", [np.True_, np.uint8(3)])
def test_a_box_has_its_margin_and_stays_in_the_picture(on):
    mask = np.zeros((6, 10), on.dtype)
    assert around(mask, 2) is None
    mask[1, 3] = mask[4, 5] = on
    assert around(mask) == np.s_[1:5, 3:6]
    assert around(mask, 2) == np.s_[0:6, 1:8]


def test_touching_keeps_only_the_pieces_with_a_seed():
    mask = np.array([[1, 1, 0, 1, 0, 1]], bool)
    seeds = np.array([[0, 1, 1, 0, 0, 0]], bool)
    assert touching(mask, seeds).tolist() == [[True, True, False, False, False, False]]


def test_own_spans_leave_out_shots_that_lie_in_the_margins():
    shots = np.isin(np.arange(12), [2, 6, 10])
    clip = Clip(range(100, 112), slice(4, 8), 0, np.arange(12) / 30, 30, (64, 48))
    assert list(own_spans(shots, clip)) == [(slice(2, 6), range(4, 6)), (slice(6, 10), range(6, 8))]


def test_no_stage_of_the_papers_or_the_default_workflow_imports_another():
    stages = [s for name in ("paper", "default") for s in Workflow.load(name).stages.values()]
    modules = {stage.module for stage in stages}
    for module in modules:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
        imported = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
        assert not imported & modules, module
