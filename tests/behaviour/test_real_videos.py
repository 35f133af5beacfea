"""The workflows on SegTrack v1, where C2F_DATA holds it."""

import os
from pathlib import Path

import numpy as np
import pytest

from c2f.scoring import datasets
from c2f.scoring.evaluation import evaluate

pytestmark = pytest.mark.skipif("C2F_DATA" not in os.environ, reason="C2F_DATA names no folder")

PAPER = {"birdfall": 495, "cheetah": 2643, "girl": 10697, "monkeydog": 3402, "parachute": 1061}


@pytest.fixture(scope="module")
def wrong_pixels(tmp_path_factory):
    sequences = datasets.segtrack(Path(os.environ["C2F_DATA"], "segtrack-v1"))
    cache = tmp_path_factory.mktemp("segtrack")
    return lambda workflow: {
        score.name: score.wrong_pixels for score in evaluate(sequences, workflow, cache=cache)
    }


def test_the_paper_workflow_stays_as_it_is(wrong_pixels):
    errors = {name: frames.mean() for name, frames in wrong_pixels("paper").items()}
    assert errors == pytest.approx(PAPER, rel=0.05)


def test_the_default_workflow_errs_less_than_fst(wrong_pixels):
    assert np.concatenate(list(wrong_pixels("default").values())).mean() < 800
