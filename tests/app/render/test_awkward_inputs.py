import cv2
import numpy as np
import pytest
from oracle import decode, ffmpeg, needs_ffmpeg, probe
from PIL import Image
from staged import HEIGHT, WIDTH, film, stage

from c2f.render.compose import compose, composite_frame
from c2f.render.export import cutout_frame, export
from c2f.render.settings import Cutout

pytestmark = needs_ffmpeg

WITH_ALPHA = {
    "a.mov": "-c:v prores_ks -pix_fmt yuva444p10le",
    "rgb.mov": "-c:v qtrle",
    "a.webm": "-c:v libvpx-vp9 -pix_fmt yuva420p -lossless 1",
    "a.png": "",
    "deep.png": "-pix_fmt rgba64be",
    "deep.tif": "-pix_fmt rgba64le",
}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return stage(film(tmp_path_factory.mktemp("source") / "a.mp4"), end=5)


@pytest.fixture(scope="module", params=WITH_ALPHA)
def partly_clear(request, tmp_path_factory):
    """From left to right: opaque blue, half clear blue, and red that is wholly clear."""
    picture = np.full((HEIGHT, WIDTH, 4), (255, 0, 0, 0), np.uint8)
    picture[:, :32], picture[:, 32:64] = (0, 0, 200, 255), (0, 0, 200, 128)
    path, raw = tmp_path_factory.mktemp("clear") / request.param, "-f rawvideo -pix_fmt rgba"
    ffmpeg(raw, f"-s {WIDTH}x{HEIGHT} -i -", WITH_ALPHA[path.name], path, stdin=picture.tobytes())
    return path


def thirds(picture, row=48):
    return picture[row, [20, 48, 84]].astype(int)


def test_what_is_clear_in_a_source_stays_clear(tmp_path, partly_clear):
    result = stage(partly_clear)
    export(result, tmp_path / "a.mov")
    for cutout in decode(tmp_path / "a.mov", alpha=True)[0], cutout_frame(result, 0):
        assert abs(thirds(cutout) - [(0, 0, 200, 255), (0, 0, 200, 128), (0, 0, 0, 0)]).max() <= 3
    assert thirds(cutout_frame(result, 0, Cutout(matte=True))) == pytest.approx(
        [255, 128, 0], abs=1
    )
    on_white = thirds(composite_frame(result, 0, "white"))
    assert abs(on_white - [(0, 0, 200), (127, 127, 227), (255, 255, 255)]).max() <= 3
    assert next(result.video.read(range(1), (25, 15)))[..., 0].max() < 40


def test_what_is_clear_in_a_background_shows_the_black_behind(result, partly_clear):
    above_the_subject = thirds(composite_frame(result, 0, partly_clear), row=2)
    assert abs(above_the_subject - [(0, 0, 200), (0, 0, 100), (0, 0, 0)]).max() <= 3


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animated_background_plays(tmp_path, result, name):
    first, second = (Image.new("RGB", (16, 16), (level,) * 3) for level in (50, 200))
    first.save(tmp_path / name, append_images=[second], duration=80, lossless=True)
    compose(result, tmp_path / "a.mp4", tmp_path / name)
    assert decode(tmp_path / "a.mp4")[:, 4, 4, 1].tolist() == pytest.approx(
        [50, 50, 200, 200, 50, 50], abs=3
    )


@pytest.mark.parametrize("name", ["a.jfif", "a", "a.mp4"])
def test_a_background_is_an_image_by_its_content(tmp_path, result, name):
    Image.new("RGB", (16, 16), (90, 90, 90)).save(tmp_path / name, "JPEG")
    assert composite_frame(result, 0, tmp_path / name)[4, 4].tolist() == [90, 90, 90]


def test_prores_keeps_the_depth_of_images(tmp_path):
    ramp = np.broadcast_to(np.arange(WIDTH, dtype=np.uint16) * 3 + 2000, (HEIGHT, WIDTH))
    (tmp_path / "frames").mkdir()
    cv2.imencode(".tif", np.dstack([ramp] * 3))[1].tofile(tmp_path / "frames/1.tif")
    export(stage(tmp_path / "frames"), tmp_path / "a.mov")
    back = np.frombuffer(
        ffmpeg("-i", tmp_path / "a.mov", "-f rawvideo -pix_fmt yuv444p10le -"), "<u2"
    )
    luma = back.reshape(3, HEIGHT, WIDTH)[0, 48, 20:90]
    assert luma == pytest.approx(64 + 876 * ramp[0, 20:90].astype(float) / 4095, abs=1.1)


def test_matroska_keeps_its_rate_and_timecode(tmp_path):
    source = film(tmp_path / "in.mkv", "-timecode 01:00:00;02", rate="30000/1001")
    export(stage(source), tmp_path / "a.mov")
    stream = probe(tmp_path / "a.mov")["streams"][0]
    assert stream["tags"]["timecode"] == "01:00:00;02"
    assert stream["r_frame_rate"] == stream["avg_frame_rate"] == "30000/1001"
