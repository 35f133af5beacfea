"""The windowed tracker against Transformers' own, and the guards around the models."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest

from c2f.demo.scenes import Pose, Scene, Subject, through
from c2f.stages.imaging.arrays import overlap
from c2f.stages.models.memory import follow, remember
from c2f.stages.models.runtime import loaded, pixels_for, running
from c2f.stages.models.segmenter import ON, SURE, Segmenter, _build
from c2f.stages.tracking.outlines import as_outline, window_around

SCENE = Scene((Subject(through({0: Pose(-0.1, 0), 1: Pose(0.05, 0.05)})),), size=(448, 448))
EVERYWHERE = np.s_[0:28, 0:28]


def best_of(answers):
    return max(answers, key=lambda each: each.quality)


def test_over_the_whole_picture_it_gives_what_transformers_does(sam_params):
    import torch
    from transformers import Sam2VideoInferenceSession

    sam = Segmenter.load(sam_params.model_copy(update={"device": "cpu", "numbers": "float32"}))
    pictures = [SCENE.frame(t).picture for t in range(2)]
    y, x = np.argwhere(SCENE.frame(0).truth).mean(axis=0).tolist()

    session = Sam2VideoInferenceSession(video_height=448, video_width=448, dtype=torch.float32)
    click = torch.tensor([[[[x, y]]]]), torch.tensor([[[ON]]], dtype=torch.int32)
    inputs = dict(zip(("point_coords", "point_labels"), click, strict=True))
    session.add_point_inputs(session.obj_id_to_idx(1), 0, inputs)
    session.obj_with_new_inputs = [1]
    with running(sam.model):
        theirs = [sam.model(session, frame=pixels_for(sam.model, each)) for each in pictures]
    theirs = [each.pred_masks[0, 0].numpy().clip(-SURE, SURE) for each in theirs]

    first, second = map(sam.encode, pictures)
    clicked = best_of(sam.outline(first, EVERYWHERE, [((x + 0.5) / 448, (y + 0.5) / 448, ON)]))
    assert np.abs(clicked.logits - theirs[0]).max() < 0.05
    seed = remember(sam, first, EVERYWHERE, clicked.logits * 1000, clicked.pointer)
    followed = best_of(follow(sam, second, EVERYWHERE, seed, [])).logits
    assert np.abs(followed - theirs[1]).mean() < 0.1

    truth = as_outline(SCENE.frame(1).truth * np.uint8(255), sam.grid) > 0
    window = window_around(truth)
    assert window != EVERYWHERE
    seed = remember(sam, first, window, clicked.logits * 1000, clicked.pointer)
    assert overlap(best_of(follow(sam, second, window, seed, [])).logits > 0, followed > 0) > 0.95


def test_a_model_is_loaded_once(sam_params):
    assert loaded(_build, sam_params) is Segmenter.load(sam_params).model


@pytest.mark.parametrize(("device", "is_alone"), [("mps", True), ("cpu", False)])
def test_only_apples_gpu_is_used_by_one_thread_at_a_time(sam_params, device, is_alone):
    model, entered = SimpleNamespace(device=SimpleNamespace(type=device)), threading.Event()

    def enter():
        with running(model):
            entered.set()

    with running(model):
        (other := threading.Thread(target=enter)).start()
        assert entered.wait(0.3 if is_alone else 30) != is_alone
    other.join()
    assert entered.is_set()
