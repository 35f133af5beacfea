"""A title behind the subject, the blur's strength, a crop that follows, and proxies."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorTrc
from footage import moving_disc, write_images
from oracle import decode, needs_ffmpeg, probe
from PIL import Image
from staged import chart_error, film, pictures, stage, true_mask

from c2f.media.colour.spaces import Colour
from c2f.media.colour.tonemap import linear_light
from c2f.media.errors import MediaError
from c2f.render.compose import compose, composite_frame
from c2f.render.export import cutout_frame, export
from c2f.render.following import crop_size, following
from c2f.render.settings import Composite, Layer

PINK = 255, 0, 200


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    staged = stage(write_images(tmp_path_factory.mktemp("source") / "frames", pictures()))
    staged.shot = lambda frame: range(20)
    return staged


def test_a_title_lies_between_the_untouched_original_and_the_subject(tmp_path, result):
    title = np.zeros((40, 320, 4), np.uint8)
    title[:, :300] = *PINK, 255
    Image.fromarray(title).save(path := tmp_path / "title.png")
    picture = composite_frame(result, 3, behind=path)
    assert chart_error(picture, 3) == 0
    assert (picture[38:58, :10] == PINK).all() and (picture[38:58, 115:150] == PINK).all()
    picture[38:58, :150] = pictures()[3, 38:58, :150]
    assert np.array_equal(picture, pictures()[3])

    faint = Composite(behind=Layer(opacity=0.5, position=(0, -38)))
    picture = composite_frame(result, 3, "black", faint, behind=path)
    assert picture[5, 5].tolist() == pytest.approx([128, 0, 100], abs=1)
    with pytest.raises(MediaError, match="would change the input"):
        compose(result, path, behind=path, frame=0, overwrite=True)


def test_an_opaque_video_behind_fills_the_frame_and_loops(tmp_path, result):
    greys = np.broadcast_to(np.uint8([30, 130, 230])[:, None, None, None], (3, 50, 20, 3))
    behind = write_images(tmp_path / "greys", greys)
    corners = [composite_frame(result, frame, behind=behind)[0, 0, 0] for frame in range(5)]
    assert corners == [30, 130, 230, 30, 130]


@pytest.mark.parametrize("blur", [0, 1.5, 4, 12])
@pytest.mark.parametrize("background", ["blur", "original", "frames/00000.png"])
def test_the_blur_is_a_gaussian_of_that_many_pixels(tmp_path, monkeypatch, background, blur):
    monkeypatch.chdir(tmp_path)
    step = np.zeros((1, 96, 160, 3), np.uint8)
    step[:, :, 80:] = 200
    result = stage(write_images(tmp_path / "frames", step))
    result.mask = lambda frame: np.zeros((96, 160), np.uint8)
    picture = composite_frame(result, 0, background, Composite(blur=blur))
    slope = np.diff(picture[48, :, 0].astype(float))
    deviation = np.average((np.arange(159) - 79) ** 2, weights=slope) ** 0.5
    assert deviation == pytest.approx(blur, rel=0.15)


@pytest.mark.parametrize(
    ("ratio", "size"), [(9 / 16, (608, 1080)), (16 / 9, (1920, 1080)), (2.39, (1920, 804))]
)
def test_the_crop_is_the_largest_of_its_shape(ratio, size):
    assert crop_size((1920, 1080), ratio) == size


def crops(places, cut=None, upright=False):
    """Where a crop of 100 starts, in a frame of 400, with squares of 30 starting at `places`."""

    def mask(frame):
        drawn = np.zeros((100, 400), np.uint8)
        for left in places[frame]:
            drawn[30:60, left : left + 30] = 255
        return drawn.T.copy() if upright else drawn

    frames = range(len(places))
    result = SimpleNamespace(
        video=SimpleNamespace(frames=frames, rate=30),
        mask=mask,
        shot=lambda frame: frames[:cut] if frame in frames[:cut] else frames[cut:],
    )
    box = following(result, (100, 400) if upright else (400, 100), (100, 100))
    return np.array([box(frame)[0 if upright else 1].start for frame in frames])


@pytest.mark.parametrize("upright", [False, True])
def test_the_crop_keeps_a_quick_subject_without_its_jitter(upright):
    jitter = np.random.default_rng(0).integers(-6, 7, 120)
    lefts = np.interp(range(120), [0, 25, 50, 75], [10, 360, 360, 100]).astype(int) + jitter
    starts = crops(lefts[:, None], upright=upright)
    assert ((starts <= lefts) & (lefts + 30 <= starts + 100)).all()
    assert np.abs(np.diff(starts, 2)).max() <= 3
    assert abs(starts[-1] - 65) <= 5


def test_the_crop_jumps_at_a_cut_and_waits_for_a_hidden_subject():
    places = [[50]] * 5 + [[]] * 10 + [[300]] * 5
    assert crops(places, cut=10).tolist() == pytest.approx([15] * 10 + [265] * 10, abs=1)
    assert crops([[]] * 3).tolist() == [150] * 3


def test_the_crop_stays_on_one_of_two_distant_subjects():
    assert crops([[300]] + [[50, 300, 310]] * 3 + [[50, 60, 300]] * 9).min() > 260


def test_a_followed_composite_is_a_part_of_the_original(tmp_path, result):
    upright = Composite(follow="5:4")
    compose(result, tmp_path / "a", settings=upright)
    for frame in 0, 19:
        picture = np.array(Image.open(tmp_path / "a" / f"{frame:05}.png"))
        whole = pictures()[frame]
        [left] = [x for x in range(41) if np.array_equal(whole[:, x : x + 120], picture)]
        assert true_mask(frame)[:, left : left + 120].sum() == true_mask(frame).sum()
        assert np.array_equal(composite_frame(result, frame, settings=upright), picture)


@pytest.fixture
def proxy(tmp_path):
    staged = stage(write_images(tmp_path / "small", pictures()[:, ::4, ::4]), start=2, end=6)
    staged.mask = lambda frame: np.ascontiguousarray(true_mask(frame)[::4, ::4])
    staged.shot = lambda frame: range(20)
    return staged


def test_a_proxys_mask_is_fitted_to_the_sources_edges(result, proxy):
    rgba = cutout_frame(proxy, 3, source=result.video.path)  # Here the mask is 2 pixels off.
    assert chart_error(rgba, 3) == 0
    assert np.abs(rgba[..., 3] - true_mask(3).astype(int)).mean() < 1


@needs_ffmpeg
def test_an_output_has_the_sources_size_and_sound(tmp_path, proxy):
    full = film(tmp_path / "full.mp4", inputs="-f lavfi -t 0.8 -i sine")
    compose(proxy, tmp_path / "a.mp4", "red", Composite(follow="1:1"), source=full)
    assert decode(tmp_path / "a.mp4").shape[:3] == (5, 96, 96)
    assert len(probe(tmp_path / "a.mp4", streams="a")["streams"]) == 1
    with pytest.raises(MediaError, match="would change the input"):
        compose(proxy, full, source=full, overwrite=True)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (lambda: pictures(19), "has 19 frames, but"),
        (lambda: pictures()[:, :, :96], "not the shape"),
        (lambda: moving_disc(20, (160, 96))[0], "other pictures"),
    ],
)
def test_a_source_of_other_footage_is_refused(tmp_path, proxy, frames, cause):
    with pytest.raises(MediaError, match=cause):
        export(proxy, tmp_path / "a.mov", source=write_images(tmp_path / "other", frames()))
    assert not (tmp_path / "a.mov").exists()


def test_linear_light_keeps_the_highlights_of_hdr():
    codes = np.uint16([[[38055] * 3, [49271] * 3]])  # PQ's for 203 and 1000 nits.
    light = linear_light(codes, Colour.tagged(ColorTrc.SMPTE2084, ColorPrimaries.BT2020))
    assert light[0, :, 1] == pytest.approx([1, 1000 / 203], rel=0.01)


def test_a_graded_source_is_the_same_footage(tmp_path, proxy):
    flat = [cv2.convertScaleAbs(each, alpha=0.4, beta=90) for each in pictures()]
    assert cutout_frame(proxy, 2, source=write_images(tmp_path / "log", flat)).shape == (96, 160, 4)
