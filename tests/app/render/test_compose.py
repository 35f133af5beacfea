import numpy as np
import pytest
from oracle import decode, encode, needs_ffmpeg
from PIL import Image
from staged import chart_error, film, pictures, stage, true_mask

from c2f.media.errors import MediaError
from c2f.render.compose import compose, composite_frame
from c2f.render.settings import Composite, Layer

pytestmark = needs_ffmpeg


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return stage(film(tmp_path_factory.mktemp("source") / "a.mp4"))


@pytest.mark.parametrize("colour", ["teal", "#008080", "008080", "0,128,128"])
def test_a_colour_fills_the_background(result, colour):
    picture = composite_frame(result, 3, colour)
    assert np.abs(picture[true_mask(3) == 0] - (0, 128, 128)).mean() < 0.1
    assert chart_error(picture, 3) <= 2


def test_an_image_is_cropped_to_fill_the_frame(tmp_path, result):
    tall = np.zeros((300, 50, 3), np.uint8)
    tall[130:170] = 200
    Image.fromarray(tall).save(tmp_path / "tall.PNG")
    compose(result, tmp_path / "still.png", tmp_path / "tall.PNG", frame=0)
    assert (np.array(Image.open(tmp_path / "still.png"))[:, 120:] == 200).all()


def test_an_image_with_several_pages_gives_its_first(tmp_path, result):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    assert composite_frame(result, 0, tmp_path / "a.tif")[0, 0].tolist() == [255, 0, 0]


def test_a_video_loops_at_its_own_speed(tmp_path, result):
    levels = np.array([30, 130, 230], np.uint8)
    greys = np.broadcast_to(levels[:, None, None, None], (3, 300, 400, 3))
    behind = encode(tmp_path / "behind.mp4", greys, rate="12.5")
    compose(result, tmp_path / "a.mp4", behind)
    corners = decode(tmp_path / "a.mp4")[:, 4, 4, 1]
    assert corners.tolist() == pytest.approx(levels[np.arange(20) // 2 % 3].tolist(), abs=3)


def test_the_blurred_original_has_no_ghost_of_the_subject(result):
    picture = composite_frame(result, 0, "blur", Composite(subject=Layer(opacity=0)))
    assert np.abs(picture - pictures()[0, 0, 0].astype(int)).max() <= 3


@pytest.mark.parametrize(
    ("layer", "box"),
    [
        (Layer(position=(10, -6)), (10, 74, 34, 130)),
        (Layer(size=0.5), (32, 64, 52, 100)),
        (Layer(size=1.25, position=(-5, 0)), (8, 88, 5, 125)),
    ],
)
def test_the_subject_is_scaled_and_moved(result, layer, box):
    picture = composite_frame(result, 8, "magenta", Composite(subject=layer))
    y, x = np.nonzero(np.abs(picture - np.array((255, 0, 255))).max(axis=2) > 110)
    assert (y.min(), y.max() + 1, x.min(), x.max() + 1) == pytest.approx(box, abs=1)


def test_brightness_and_opacity_apply_to_each_layer(result):
    settings = Composite(
        subject=Layer(brightness=0.5, opacity=0.5),
        background=Layer(brightness=2, opacity=0.5, position=(0, 4)),
    )
    picture = composite_frame(result, 0, "100,100,200", settings)
    assert picture[2, 150].tolist() == [0, 0, 0]
    assert picture[50, 150].tolist() == [100, 100, 128]
    assert picture[30, 24].tolist() == pytest.approx([100, 57, 74], abs=2)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.mp4", {"background": "missing.jpg"}, "neither a file nor a colour"),
        ("a.mp4", {"background": "0,300,0"}, "neither a file nor a colour"),
        ("a.mp4", {"frame": 0}, "writes a still"),
        ("a.png", {"frame": 20}, "no frame 20"),
        ("a.png", {}, "add --frame"),
        ("a.avi", {}, "Cannot write this as .avi"),
        ("a.mp4", {"fps": -1}, "out of range"),
    ],
)
def test_bad_requests_name_the_cause_and_write_nothing(tmp_path, result, name, options, cause):
    with pytest.raises(MediaError, match=cause):
        compose(result, tmp_path / name, **options)
    assert not any(tmp_path.iterdir())


def test_only_a_few_frames_are_in_flight(tmp_path, result):
    asked, ahead = [], []
    spy = stage(result.video.path)
    spy.mask = lambda frame: asked.append(frame) or true_mask(frame)
    compose(spy, tmp_path / "a.mp4", on_progress=lambda done, _: ahead.append(len(asked) - done))
    assert len(ahead) == 20
    assert max(ahead) <= 10
