import numpy as np
import pytest
from oracle import EXACT, encode, ffmpeg, needs_ffmpeg

from c2f.media.colour.spaces import STANDARD
from c2f.media.timeline import Timeline
from c2f.media.video import open_video
from c2f.media.writing import formats
from c2f.media.writing.encoding import to_frame
from c2f.media.writing.writer import write_video

pytestmark = needs_ffmpeg


def first(path):
    with open_video(path) as video:
        return next(video.read(range(1)))


def middle_of_blue(picture):
    """The column around which the picture is bluer than grey."""
    weights = picture[8, :, 2].astype(float) - picture[8, :, 0]
    return np.average(np.arange(len(weights)), weights=weights)


@pytest.mark.parametrize(("siting", "column"), [(0, 20), (1, 20.5)], ids=["left", "centre"])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
def test_colour_samples_lie_where_the_file_says(tmp_path, siting, column, layout):
    y, u, v = (np.full(shape, 128, np.uint8) for shape in [(16, 48), (8, 24), (8, 24)])
    u[:, 10] = 176
    raw = b"".join(plane.tobytes() for plane in (y, u, v))
    options = f"-pix_fmt {layout} -c:v libx264 -qp 0 -x264-params chromaloc={siting}"
    ffmpeg("-f rawvideo -s 48x16 -i -", options, tmp_path / "a.mp4", stdin=raw)
    assert middle_of_blue(first(tmp_path / "a.mp4")) == pytest.approx(column, abs=0.05)


@pytest.mark.parametrize("siting", range(6))
@pytest.mark.parametrize("rotation", [0, 90, 270])
def test_8_and_16_bits_agree_on_every_place_of_colour_samples(tmp_path, siting, rotation):
    blocks = np.random.default_rng(0).integers(80, 176, (1, 8, 8, 3), np.uint8)
    options = f"-vf scale=16:16 -pix_fmt yuv420p -qp 0 -x264-params chromaloc={siting}"
    source = encode(tmp_path / "a.mp4", blocks, options)
    ffmpeg("-i", source, f"-c copy -metadata:s:v rotate={rotation}", tmp_path / "b.mp4")
    with open_video(tmp_path / "b.mp4") as video:
        (deep,), (plain,) = (video.source.read_whole(range(1), deep=deep) for deep in (True, False))
    assert np.abs(deep / 257 - plain)[1:-1, 1:-1].max() < 2


@pytest.mark.parametrize("kind", [formats.MP4, formats.WEBM], ids=["mp4", "webm"])
def test_written_colours_stay_in_place(tmp_path, kind):
    picture = np.full((16, 48, 3), 100, np.uint8)
    picture[:, 19:25, 2] = 240
    write_video(tmp_path / "a", kind, [to_frame(picture, kind, STANDARD)], Timeline.constant(1, 25))
    assert middle_of_blue(first(tmp_path / "a")) == pytest.approx(21.5, abs=0.2)


@pytest.mark.parametrize(
    ("size", "matrix", "tag"),
    [
        ("960:720", "bt709", "unknown"),
        ("1280:536", "bt709", "unknown"),
        ("720:576", "bt601", "unknown"),
        ("960:720", "bt601", "smpte170m"),
    ],
)
def test_untagged_video_has_the_matrix_that_players_assume(tmp_path, size, matrix, tag):
    green = np.full((1, 16, 16, 3), (40, 180, 60), np.uint8)
    scale = f"-vf scale={size}:{EXACT}:out_color_matrix={matrix},setsar=1"
    options = f"{scale} -colorspace {tag} -pix_fmt yuv420p -preset ultrafast"
    picture = first(encode(tmp_path / "a.mp4", green, options))
    assert picture[8, 8].tolist() == pytest.approx([40, 180, 60], abs=2)
