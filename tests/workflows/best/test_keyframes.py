"""Placing keyframes, choosing among candidates and spreading the choice, without the model."""

import numpy as np
import pytest
from footage import moving_disc

from c2f.stages.contract.clip import Clip
from c2f.stages.flow import FlowParams, flow
from c2f.stages.imaging.arrays import overlap
from c2f.stages.kernels.keyframe_votes import OTHER_SIDE, spiral, votes
from c2f.stages.keyframe_choice import KeyframesParams, keyframes
from c2f.stages.keyframe_spreading import SpreadParams, spread
from c2f.stages.models.keyframe_placing import place


def whole(count):
    return Clip(range(count), slice(0, count), 0, np.arange(count) / 30, 30, (96, 64))


def block(left, right, top=16, bottom=32):
    mask = np.zeros((64, 96), bool)
    mask[top:bottom, left:right] = True
    return mask


def still(count):
    return np.zeros((count, 2, 32, 48, 2), np.int16)


def stored(*masks):
    return np.array(masks) * np.uint8(255)


def chosen(motion, *offers, cuts=()):
    """The masks of a still video. Each frame offers (mask, quality, is contained)."""
    count = len(offers)
    bits, scores = np.zeros((count, 64, 96), np.uint32), np.zeros((2, count, 32), np.float32)
    for t, offer in enumerate(offers):
        for slot, (mask, *score) in enumerate(offer):
            bits[t][mask] |= 1 << slot
            scores[:, t, slot] = score
    frames, shots = stored(*[np.dstack([motion[0]] * 3)] * count), np.isin(range(count), cuts)
    arguments = stored(*motion), frames, still(count), shots, whole(count), KeyframesParams()
    return keyframes(bits, scores[0], scores[1] > 0, *arguments)["data"] > 127


def test_keyframes_crowd_where_the_mask_jumps_and_skip_where_it_is_empty():
    calm, jumping, empty = (
        [block(0, 20)] * 30,
        [block(0, 20), block(40, 60)] * 15,
        [block(0, 0)] * 30,
    )
    keys = place(stored(*calm, *jumping, *empty), still(90), range(90), range(90), 10)
    assert np.bincount(np.array(keys) // 30, minlength=3).tolist() == [3, 9, 0]


def test_a_shot_of_one_frame_gets_its_keyframe():
    assert place(stored(*[block(0, 20)] * 3), still(3), range(1, 2), range(1, 2), 10) == [1]


def test_a_reflection_is_dropped_once_the_water_is_known_as_scenery():
    boat, both, water = block(20, 50), block(20, 50, 16, 56), block(0, 96, 32, 64)
    offer = [(boat, 0.8, True), (both, 0.6, True)]
    assert np.array_equal(chosen([both], offer)[0], both)
    assert np.array_equal(chosen([both], [*offer, (water, 0.95, False)])[0], boat)


def test_parts_that_move_are_added_and_still_ones_are_not():
    horse, rider, fence = block(20, 50), block(30, 40, 4, 16), block(50, 70)
    offer = [(horse, 0.9, True), (rider, 0.8, True), (fence, 0.9, True)]
    assert np.array_equal(chosen([horse | rider | block(50, 54)], offer)[0], horse | rider)


def test_a_second_subject_is_kept_though_no_candidate_has_it():
    one, other, speck = block(0, 30), block(60, 75), block(90, 92)
    assert np.array_equal(chosen([one | other | speck], [(one, 0.9, True)])[0], one | other)


@pytest.mark.parametrize("cuts", [(), (1, 2)])
def test_neighbours_outvote_a_keyframe_within_a_shot_only(cuts):
    body, half = block(20, 60), block(20, 42)
    offer = [(body, 0.9, True), (half, 0.9, True)]
    middle = chosen([body, block(20, 44), body], offer, offer, offer, cuts=cuts)[1]
    assert np.array_equal(middle, half if cuts else body)


def test_spreading_mends_the_frames_near_a_keyframe_up_to_a_cut():
    frames, truth = moving_disc(9)
    shadowed = stored(*(truth | np.roll(truth, 10, axis=1)))
    shadowed[0] = 0
    quality, shots, clip = np.float32(np.arange(9) == 3), np.arange(9) == 7, whole(9)
    vectors = flow(frames, clip, FlowParams())
    found = spread(stored(*truth), quality, shadowed, frames, vectors, shots, clip, SpreadParams())
    assert overlap(shadowed[1:7] > 0, truth[1:7]) < 0.75
    assert min(overlap(found[t] > 127, truth[t]) for t in range(1, 7)) > 0.93
    assert np.array_equal(found[7:], shadowed[7:])
    assert not found[0].any()


@pytest.mark.parametrize("shape", [(1, 1), (9, 14)])
def test_votes_agree_with_plain_numpy(shape):
    rng = np.random.default_rng(0)
    here, there = rng.integers(0, 256, (2, *shape, 4), np.uint8)
    here[..., 3], there[..., 3] = rng.integers(0, 2, (2, *shape))
    beliefs, is_open = rng.integers(0, 256, shape, np.uint8), rng.random(shape) < 0.9
    towards = rng.normal(0, 2, (*shape, 2)).astype(np.float32)
    expected = np.zeros((*shape, 2))
    for y, x in np.argwhere(is_open):
        for offset, nearness in zip(*spiral(3), strict=True):
            u, v = np.rint(towards[y, x]).astype(int) + offset + (x, y)
            if 0 <= u < shape[1] and 0 <= v < shape[0]:
                *apart, side = np.abs(here[y, x].astype(int) - there[v, u])
                weight = nearness * np.exp(-sum(apart) / 200) * (OTHER_SIDE if side else 1)
                expected[y, x] += weight * beliefs[v, u] / 255, weight
    found = votes(here, there, beliefs, towards, is_open, 3, 200)
    assert expected.any()
    np.testing.assert_allclose(found, expected, atol=1e-5)
