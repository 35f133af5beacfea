"""The user of `eval --corrections` chooses, picks, and takes back what does harm."""

from pathlib import Path

import numpy as np
import pytest
from footage import write_images

import c2f
from c2f.scoring import mending
from c2f.scoring.datasets import Annotated
from c2f.scoring.evaluation import evaluate


@pytest.fixture
def mended(yard):
    def scores(truth, workflow="default"):
        frames = write_images(Path("frames"), c2f.load("yard.mp4").array("frames")[:10])
        sequence = Annotated("yard", frames, write_images(Path("truth"), truth[:10]))
        for acts in 0, 1:
            yield evaluate([sequence], workflow, cache=Path("cache"), corrections=acts)[0]

    return scores


@pytest.fixture
def previews(monkeypatch):
    asked, preview = [], mending.preview_pick
    monkeypatch.setattr(
        mending, "preview_pick", lambda *a, **k: asked.append(k) or preview(*a, **k)
    )
    return asked


def test_a_subject_too_many_is_dropped(yard, mended):
    before, after = mended(yard.truth["cat"])
    assert (len(after.steps), after.corrections) == (1, ())
    assert before.j.max() < 0.75 < after.j.min()


def test_a_left_out_subject_is_chosen_without_trying_a_pick(yard, mended, previews):
    Path("leaving.py").write_text(
        "import c2f, numpy as np\n"
        "from c2f.stages.contract.objects import FOUND\n"
        "@c2f.stage(FOUND)\n"
        "def found(grabcut):\n"
        "    ids = np.where(np.arange(grabcut.shape[2]) < 110, 1, 2).astype('u1') * (grabcut > 0)\n"
        "    kinds = np.zeros((len(ids), 256), 'u1')\n"
        "    return dict(data=ids, kinds=kinds, wanted=kinds + np.arange(256) == 1)\n"
        "@c2f.stage('grabcut')\n"
        "def cut(found):\n"
        "    return dict(data=(found == 1) * np.uint8(255), confidence=np.ones(len(found), 'f4'))\n"
    )
    Path("leaving.toml").write_text(
        'graph.found.function = "leaving:found"\n'
        'graph.cut.function = "leaving:cut"\n'
        'graph.masks.inputs.grabcut = "cut"\n'
    )
    before, after = mended(yard.truth["cat"] | yard.truth["rocket"], "leaving.toml")
    assert [choice.keep for step in after.steps for choice in step.choices] == [True]
    assert before.j.max() < 0.75 < after.j.min()
    assert not previews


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
