"""The parts of the best workflow that need no model."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.kinds import KINDS
from c2f.stages.evidence import evidence
from c2f.stages.imaging.arrays import overlap
from c2f.stages.kernels.keyframe_votes import UNLIKE, spiral, votes
from c2f.stages.keyframes import KeyframesParams, keyframes
from c2f.stages.models.memory import Memory
from c2f.stages.models.segmenter import Answer
from c2f.stages.spread import SpreadParams, spread
from c2f.stages.subjects import SubjectsParams, subjects
from c2f.stages.tracking.crops import WHOLE, Crop
from c2f.stages.tracking.crowd import FOLLOWED, Crowd
from c2f.stages.tracking.follower import Follower, Sighting, packed_length
from c2f.stages.tracking.outlines import no_outlines, store
from c2f.stages.tracking.sight import CloseUpParams, Sight
from c2f.stages.tracking.signs import Signs

GRID = 40


def clip_of(count, rate=30):
    return Clip(range(count), slice(0, count), 0, np.arange(count) / rate, rate, (GRID, GRID))


def square(x, y, side):
    mask = np.zeros((GRID, GRID), bool)
    mask[y : y + side, x : x + side] = True
    return mask


@pytest.mark.parametrize(("speed", "rate", "count"), [(0, 30, 3), (20, 30, 7), (0, 60, 2)])
def test_keyframes_come_closer_where_things_are_quick(speed, rate, count):
    flow, shots = np.zeros((30, 2, 45, 80, 2), np.int16), np.zeros(30, bool)
    flow[:, :, 10:20, 10:20, 0] = 32 * speed
    arguments = flow, np.zeros((30, 2, 6, 2), np.float32), shots, clip_of(30, rate)
    assert keyframes(*arguments, KeyframesParams()).sum() == count
    shots[[11, 12]] = True
    assert keyframes(*arguments, KeyframesParams())[11]


def judged(things, moving, count=20, cut_at=None):
    """`subjects` for things given as (kind, mask, the frames on which they are seen)."""
    arrays, scores = no_outlines(FOLLOWED, count, GRID), np.zeros((count, 256), np.float32)
    for serial, (id_, kind, mask, frames) in enumerate(things, start=1):
        for t in frames:
            facts = {"serials": serial, "kinds": KINDS.index(kind), "quality": 0.9}
            store(arrays, t, id_, np.where(mask, 8.0, -8.0), crops=WHOLE, **facts)
            scores[t, id_] = 0.9
    cut = np.stack([moving(t) * np.uint8(255) for t in range(count)])
    always, shots = np.ones(count, bool), np.arange(count) == cut_at
    slots = (arrays[name] for name in ("data", "ids", "crops", "serials", "kinds", "quality"))
    still = np.zeros((count, 2, GRID, GRID, 2), np.int16), np.zeros((count, 2, 6, 2), np.float32)
    signs = cut, cut, *still
    totals = evidence(*slots, scores, always, always, *signs, shots, None, clip_of(count))["data"]
    return subjects(totals, shots, None, clip_of(count), SubjectsParams())["data"]


def test_what_moves_or_is_large_and_alive_is_kept_through_its_shot():
    dog, shadow, bag, cart = square(2, 2, 6), square(2, 8, 4), square(8, 2, 2), square(12, 30, 6)
    things = {
        "walking dog": ("dog", dog, True),
        "its shadow": ("object", shadow, False),
        "what it carries": ("frisbee", bag, True),
        "cart of no known kind": ("object", cart, True),
        "parked car": ("car", square(26, 26, 14), False),
        "onlooker": ("person", square(2, 30, 5), False),
        "large person at rest": ("person", square(24, 2, 14), True),
    }
    rows = [(n, kind, mask, range(20)) for n, (kind, mask, _) in enumerate(things.values(), 1)]
    wanted = judged(rows, lambda t: (dog | shadow | bag | cart) & (t >= 4))
    assert (wanted == wanted[0]).all()
    assert dict(zip(things, wanted[0, 1:], strict=False)) == {n: t[2] for n, t in things.items()}


@pytest.mark.parametrize("cut_at", [None, 10])
def test_a_later_object_with_the_same_id_is_judged_by_itself(cut_at):
    car = square(5, 5, 6)
    things = [(1, "car", car, range(10)), (1, "car", car, range(10, 20))]
    for first in True, False:
        wanted = judged(things, lambda t, first=first: car & ((t < 10) == first), cut_at=cut_at)
        assert wanted[:, 1].tolist() == [first] * 10 + [not first] * 10


@pytest.mark.parametrize(("own", "camera", "moves"), [(3, 0, True), (3, 20, False), (0, 0, False)])
def test_a_thing_moves_if_it_is_quicker_than_parallax_explains(own, camera, moves):
    car, nothing = square(10, 10, 6), np.zeros((GRID, GRID), np.uint8)
    flow, pan = np.zeros((2, GRID, GRID, 2), np.int16), np.zeros((2, 6, 2), np.float32)
    flow[..., 0], pan[:, 0, 0] = 32 * (camera + own * car), camera
    assert Signs.of(nothing, nothing, flow, pan, GRID).moves(car) == moves


def test_a_follower_survives_the_end_of_a_clip():
    rng = np.random.default_rng(0)

    def noise(*shape):
        return rng.normal(size=shape).astype(np.float32)

    memories = [Memory(np.s_[1 : 3 + n, 2:5], noise(2 + n, 3, 64), noise(256)) for n in range(2)]
    before, row = (
        Follower(7, noise(24, 24), Crop(-0.25, 0, 0.5, 0.75), 134, 3, 2, 5, 1, memories),
        np.zeros(packed_length(6)),
    )
    before.pack(row)
    after = Follower.unpack(row, 6)
    np.testing.assert_equal(
        *({**vars(each), "memories": list(map(vars, each.memories))} for each in (before, after))
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 32), st.integers(0, 32), st.integers(4, 8), st.integers(100, 2000))
def test_a_crop_holds_its_object_and_gives_it_back(x, y, side, width):
    mask = square(x, y, side)
    crop = WHOLE.around(mask).square((width, 360), 1.5, 0.01)
    assert crop.holds(WHOLE.around(mask))
    assert crop.sides[0] * width == pytest.approx(crop.sides[1] * 360, rel=1e-4)
    close = WHOLE.onto(crop, np.where(mask, np.float32(8), np.float32(-8)), (448, 448))
    assert overlap(crop.onto(WHOLE, close, (GRID, GRID)) > 0, mask) > 0.95
    picture = cv2.resize(mask * np.uint8(255), (width, 360), interpolation=cv2.INTER_NEAREST_EXACT)
    assert overlap(crop.cut(picture, 448) > 127, close > 0) > 0.8


def sight_of_nothing(close_ups):
    sam = SimpleNamespace(grid=GRID, side=64, encode=lambda picture: picture)
    return Sight(
        sam,
        np.ones((1, 1, 1)),
        (400, 400),
        lambda: np.zeros((400, 400, 3), np.uint8),
        CloseUpParams(close_ups=close_ups),
    )


def test_near_objects_share_a_close_up_and_a_large_one_gets_none():
    places = (4, 4, 3), (5, 5, 3), (33, 33, 3), (10, 10, 20)
    for most, count in (5, 3), (1, 2):
        sight = sight_of_nothing(most)
        views = [sight.close(WHOLE.around(square(*each))) for each in places]
        assert [view is not None for view in views] == [True] * count + [False] * (4 - count)
        assert views[0].crop == views[1].crop != (views[2] and views[2].crop)


def test_of_two_objects_that_claim_one_thing_the_one_that_was_there_keeps_it(monkeypatch):
    here, there = (np.where(square(x, 5, 8), np.float32(8), np.float32(-8)) for x in (5, 25))
    sight, owner, stranger = sight_of_nothing(0), Follower(1, here), Follower(2, there)
    answers = {owner: Answer(here, 0.7, 3, None), stranger: Answer(here, 0.9, 3, None)}
    monkeypatch.setattr(Follower, "look", lambda each, _: Sighting(sight.near(), answers[each]))
    Crowd(sight.sam).advance(sight, [stranger, owner])
    assert (owner.missed, stranger.missed) == (0, 1)


@pytest.mark.parametrize("shape", [(1, 1), (7, 9)])
def test_the_votes_equal_a_plain_sum(shape):
    rng = np.random.default_rng(1)
    here, there = rng.integers(0, 60, (*shape, 3), "u1"), rng.integers(0, 60, (2, *shape, 5), "u1")
    there[..., 3], there[..., 4] = (
        rng.integers(1, 4, (2, *shape)),
        rng.integers(0, 256, (2, *shape)),
    )
    towards, weights = rng.normal(0, 2, (2, *shape, 2)).astype("f4"), np.array([1, 0.3], "f4")
    wanted = np.isin(np.arange(256), [1, 2])
    ids, chances = votes(here, there, towards, weights, wanted, np.ones(shape, bool), 2, 25)
    offsets, nearness = spiral(2)
    for y, x in np.ndindex(shape):
        tally, total = np.zeros(256), 0
        for key in range(2):
            places = np.rint(towards[key, y, x]).astype(int) + offsets + (x, y)
            voters = there[key][*places[:, ::-1].clip(0, np.subtract(shape, 1)).T].astype(int)
            alike = np.exp(np.abs(voters[:, :3] - here[y, x]).sum(axis=1) / -25) + UNLIKE
            weight = weights[key] * nearness * alike
            np.add.at(tally, voters[:, 3], weight * voters[:, 4] / 255)
            total += weight.sum()
        assert chances[y, x] == pytest.approx(tally[wanted].sum() / total, abs=1e-4)
        eligible = wanted == (chances[y, x] > 0.5)
        assert ids[y, x] == (tally * eligible).argmax() * (tally.sum() > total / 2)


def test_objects_spread_by_their_colours_and_not_across_a_cut():
    ids = np.stack([1 * square(2 + t, 4, 12) + 2 * square(24 - t, 22, 12) for t in range(8)])
    frames = np.array([[20, 20, 20], [200, 30, 30], [30, 30, 200]], np.uint8)[ids]
    keys, shots = np.isin(np.arange(8), [0, 4, 7]), np.arange(8) == 6
    drawn = (ids * keys[:, None, None]).astype(np.uint8)
    drawn[7] = 0
    no_flow, wanted = np.zeros((8, 2, 20, 20, 2), np.int16), np.tile(np.arange(256) == 1, (8, 1))
    chances = (drawn > 0) * np.uint8(255)
    found = spread(drawn, chances, keys, frames, no_flow, shots, clip_of(8), SpreadParams(), wanted)
    assert np.array_equal(found["data"][:6], ids[:6])
    assert np.array_equal(found["chances"][:6] > 127, ids[:6] == 1)
    assert not found["data"][6:].any()
