"""The user of `eval --corrections` chooses, picks, and takes back what does harm."""

from pathlib import Path

import numpy as np
import pytest
from footage import write_images

import c2f
from c2f.scoring.datasets import Annotated
from c2f.scoring.evaluation import evaluate


@pytest.fixture
def mended(yard):
    def scores(truth):
        frames = write_images(Path("frames"), c2f.load("yard.mp4").array("frames")[:10])
        sequence = Annotated("yard", frames, write_images(Path("truth"), truth[:10]))
        return (evaluate([sequence], cache=Path("cache"), corrections=n)[0] for n in (0, 1))

    return scores


def test_a_subject_too_many_is_dropped(yard, mended):
    before, after = mended(yard.truth["cat"])
    assert (len(after.steps), after.corrections) == (1, ())
    assert before.j.max() < 0.75 < after.j.min()


def test_a_still_subject_is_picked(yard, mended):
    before, after = mended(np.any(list(yard.truth.values()), axis=0))
    assert [len(step.picks) for step in after.steps] == [1]
    assert after.j.mean() > before.j.mean() + 0.1


def test_an_act_that_harms_the_other_frames_is_taken_back(yard, mended):
    truth = yard.truth["cat"] | yard.truth["rocket"]
    truth[4] = yard.truth["cat"][4]
    before, after = mended(truth)
    assert (after.steps, after.corrections) == ((), ())
    assert np.array_equal(after.j, before.j)
