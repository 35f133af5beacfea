import struct
from fractions import Fraction

import numpy as np
import pytest
from crafting import add_to_sample_entry, separate_fields
from footage import moving_disc
from oracle import decode, difference, encode, ffmpeg, needs_ffmpeg, scene

from c2f.media.errors import MediaError
from c2f.media.video import open_video

pytestmark = needs_ffmpeg

H264 = "-c:v libx264 -pix_fmt yuv420p -crf 10 -g 5"


def read_all(path):
    with open_video(path) as video:
        return np.array(list(video.read(video.frames)))


def read_from_any_start(path):
    """All the frames, after checking that each is the same when it is read alone."""
    pictures = read_all(path)
    with open_video(path) as video:
        for frame in video.frames:
            video.close()
            assert np.array_equal(next(video.read(range(frame, frame + 1))), pictures[frame]), frame
    return pictures


def joined(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-c:v libx264 -intra-refresh 1 -g 6 -bf 0"),
        ("a.ts", "-c:v libx264 -intra-refresh 1 -g 6 -bf 2"),
        ("a.mkv", "-c:v libx265 -x265-params log-level=none:intra-refresh=1:keyint=6:pools=none"),
    ],
)
def test_a_picture_refreshed_bit_by_bit_is_read_from_any_start(tmp_path, name, options):
    path = encode(tmp_path / name, moving_disc(26, (160, 64))[0], f"-pix_fmt yuv420p {options}")
    assert difference(read_from_any_start(path), decode(path)) < 2


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_two_fields_in_two_packets_are_one_frame(tmp_path, name):
    levels = np.arange(30, 210, 18)
    path = separate_fields(tmp_path / name, levels.repeat(2).tolist())
    assert read_from_any_start(path)[:, 9, 9, 0].tolist() == pytest.approx(
        (levels - 16) * 255 / 219, abs=1
    )
    timeline = open_video(path).source.timeline
    assert (timeline.rate, timeline.duration) == (25, pytest.approx(0.4))


@pytest.mark.parametrize(
    ("name", "order", "options"),
    [
        ("a.mp4", "tff", f"{H264} -flags +ildct+ilme"),
        ("a.ts", "bff", "-c:v mpeg2video -q:v 2 -g 3 -flags +ildct+ilme -top 0"),
        ("a.mov", "tff", "-c:v prores_ks -flags +ildct"),
    ],
)
def test_interlaced_video_shows_each_frame_s_first_moment(tmp_path, name, order, options):
    moments = np.full((16, 48, 128, 3), 30, np.uint8)
    for number, moment in enumerate(moments):
        moment[:, 6 * number : 6 * number + 20] = 220
    path = encode(tmp_path / name, moments, f"-vf interlace={order}:lowpass=0 {options}", rate="50")
    assert difference(decode(path), moments[::2]) > 8
    assert difference(read_from_any_start(path), moments[::2]) < 2


@pytest.mark.parametrize(("name", "codec"), [("a.ts", H264), ("a.mpg", "-c:v mpeg2video")])
def test_a_jump_of_a_broadcast_s_clock_takes_no_time(tmp_path, name, codec):
    before = encode(tmp_path / f"1{name}", scene(10), codec)
    after = encode(tmp_path / f"2{name}", scene(10), f"{codec} -output_ts_offset 600")
    video = open_video(joined(tmp_path / name, before, after))
    assert video.times(video.frames) == pytest.approx(np.arange(20) / 25)


@pytest.mark.parametrize(
    ("name", "inputs"), [("a.mkv", ""), ("a.ts", "-f lavfi -t 12 -i sine=r=16000")]
)
def test_a_real_pause_is_kept(tmp_path, name, inputs):
    pause = "-vf setpts=PTS+gte(N\\,5)*11/TB -fps_mode passthrough -bf 0"
    video = open_video(encode(tmp_path / name, scene(10), f"{H264} {pause}", inputs=inputs))
    assert video.source.timeline.duration == pytest.approx(11.4)


@pytest.mark.parametrize("rate", ["30000/1001", "24000/1001", "60000/1001", "30"])
def test_times_rounded_to_milliseconds_are_a_constant_rate(tmp_path, rate):
    video = open_video(encode(tmp_path / "a.mkv", scene(), H264, rate=rate))
    assert video.times(video.frames) == pytest.approx(np.arange(12) / float(Fraction(rate)))


@pytest.mark.parametrize("layout", ["yuv420p", "yuv444p"])
@pytest.mark.parametrize("turns", [0, 1])
def test_the_clean_aperture_is_what_is_shown(tmp_path, layout, turns):
    path = encode(tmp_path / "a.mov", scene(3), f"{H264} -pix_fmt {layout}")
    expected = np.rot90(decode(path)[:, 4:36, 12:60], turns, (1, 2))
    ffmpeg("-i", path, f"-c copy -metadata:s:v rotate={90 * turns}", path := tmp_path / "b.mov")
    add_to_sample_entry(path, b"clap", struct.pack(">8i", 48, 1, 32, 1, 4, 1, -4, 1))
    assert difference(read_all(path), expected) < 2


@pytest.mark.parametrize(
    ("later", "rows", "columns"),
    [
        ("24:48,setsar=1", 48, 24),
        ("128:48,setsar=1", 24, 64),
        ("128:96,setsar=1", 48, 64),
        ("32:48,setsar=2", 48, 64),
    ],
)
def test_frames_of_another_shape_are_fitted_with_bars(tmp_path, later, rows, columns):
    white = np.full((3, 48, 64, 3), 255, np.uint8)
    before = encode(tmp_path / "1.ts", white, H264)
    after = encode(tmp_path / "2.ts", white, f"{H264} -vf scale={later}")
    lit = read_from_any_start(joined(tmp_path / "a.ts", before, after))[..., 0] > 127
    expected = np.pad(np.ones((rows, columns)), [[(48 - rows) // 2], [(64 - columns) // 2]])
    assert lit[:3].all()
    assert np.array_equal(lit[3:], [expected] * 3)


@pytest.mark.parametrize(("profile", "base_layer"), [(5, 0), (8, 4)])
def test_dolby_vision_needs_a_base_layer(tmp_path, profile, base_layer):
    path = encode(
        tmp_path / "a.mp4", scene(2), "-c:v libx265 -x265-params log-level=none:pools=none"
    )
    record = struct.pack(">2BHB19x", 1, 0, profile << 9 | 1 << 3 | 0b101, base_layer << 4)
    add_to_sample_entry(path, b"dvvC" if base_layer else b"dvcC", record)
    if base_layer:
        assert difference(read_all(path), scene(2)) < 5
    else:
        with pytest.raises(MediaError, match="Dolby Vision profile 5"):
            open_video(path)
