"""The workflows on SegTrack v1, where C2F_DATA holds it."""

import os
from pathlib import Path

import pytest

from c2f.scoring import datasets
from c2f.scoring.evaluation import evaluate
from c2f.scoring.tables import segtrack_table

pytestmark = pytest.mark.skipif("C2F_DATA" not in os.environ, reason="C2F_DATA names no folder")

PAPER = {"birdfall": 495, "cheetah": 2643, "girl": 10697, "monkeydog": 3402, "parachute": 1061}


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    sequences = datasets.segtrack(Path(os.environ["C2F_DATA"], "segtrack-v1"))
    cache = tmp_path_factory.mktemp("segtrack")
    return lambda workflow: evaluate(sequences, workflow, cache=cache)


def test_the_paper_workflow_stays_as_it_is(scores):
    errors = {score.name: score.wrong_pixels.mean() for score in scores("paper")}
    assert errors == pytest.approx(PAPER, rel=0.05)


def test_the_default_workflow_keeps_its_published_figures(scores):
    """They are 556 wrong pixels and J .759. Another processor may round a little differently."""
    table = segtrack_table(scores("default"))
    assert table.mean < 580
    assert table.means["J"] > 0.745
