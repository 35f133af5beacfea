import os
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from oracle import EXACT, decode, difference, encode, ffmpeg, frame_times, needs_ffmpeg, scene

from c2f.media.errors import MediaError
from c2f.media.video import open_video

pytestmark = needs_ffmpeg

H264 = "-c:v libx264 -pix_fmt yuv420p -crf 10 -g 5 -bf 2"
HEVC = "-c:v libx265 -x265-params log-level=none:keyint=5:min-keyint=5:pools=none"
SOUND = "-f lavfi -t 0.6 -i sine"
UNEVEN = "-vf settb=1/1000,setpts=N*40+N*N*3 -fps_mode passthrough -enc_time_base 1:1000"
DEINTERLACE = "bwdif=mode=send_frame:deint=interlaced,"

KINDS = {
    "plain.mp4": H264,
    "fragmented.mp4": f"{H264} -movflags frag_keyframe+empty_moov",
    "bt709.mov": f"{H264} -vf scale=out_color_matrix=bt709 -colorspace bt709",
    "full-range.mp4": f"{H264} -pix_fmt yuvj420p",
    "full-range.webm": "-c:v libvpx-vp9 -vf scale=out_range=pc -color_range pc -pix_fmt yuv420p",
    "ten-bits.mp4": f"{HEVC} -pix_fmt yuv420p10le",
    "open-groups.mkv": f"{HEVC} -pix_fmt yuv420p",
    "grey.mkv": "-c:v ffv1 -pix_fmt gray",
    "grey.mp4": f"{H264} -pix_fmt gray",
    "rgb.mov": "-c:v png",
    "prores.mov": "-c:v prores_ks -profile:v 4444 -pix_fmt yuva444p10le",
    "odd.webm": "-c:v libvpx -vf scale=63:47,setsar=1 -pix_fmt yuv420p -g 5",
    "wide-pixels.mp4": f"{H264} -vf setsar=4/3",
    "narrow-pixels.mkv": f"{H264} -vf setsar=3/4",
    "variable.mp4": f"{H264} {UNEVEN}",
    "variable.mkv": f"{H264} {UNEVEN}",
    "mjpeg.avi": "-c:v mjpeg -q:v 2",
    "mpeg4.avi": "-c:v mpeg4 -q:v 2 -bf 2 -g 5",
    "h264.avi": H264,
    "camcorder.MTS": f"{H264} -f mpegts -mpegts_m2ts_mode 1",
    "interlaced.MTS": f"{H264} -flags +ildct+ilme -f mpegts",
    "mpeg2.mpg": "-c:v mpeg2video -q:v 2 -bf 2 -g 5",
    "animation.gif": "",
    "animation.png": "-f apng",
}


def read_all(video):
    return np.array(list(video.read(video.frames)))


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_reads_as_ffmpeg_shows_it(tmp_path, name):
    path = encode(tmp_path / name, scene(), KINDS[name])
    with open_video(path) as video:
        pictures = read_all(video)
        assert difference(pictures, decode(path, filters=DEINTERLACE * ("interlaced" in name))) < 2
        for frame in reversed(video.frames):
            assert np.array_equal(next(video.read(range(frame, frame + 1))), pictures[frame])
        expected = frame_times(path) if "variable" in name else np.arange(12) / 25
        assert video.times(video.frames) == pytest.approx(expected - expected[0], abs=1e-3)


@pytest.mark.parametrize("turn", [(1, 0, 0, 1), (0, 1, 1, 0)])
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_the_display_matrix_turns_and_mirrors(tmp_path, turn, signs):
    path = encode(tmp_path / "turned.mp4", scene(2), H264)
    data = bytearray(path.read_bytes())
    a, b, c, d = (np.array(turn) * np.repeat(signs, 2) * 65536).tolist()
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert difference(read_all(open_video(path)), decode(path)) < 2


def test_an_edit_list_hides_frames(tmp_path):
    whole = encode(tmp_path / "whole.mp4", scene(), H264)
    ffmpeg("-ss 0.12 -i", whole, "-c copy", tmp_path / "cut.mp4")
    video = open_video(tmp_path / "cut.mp4")
    assert difference(read_all(video), decode(whole)[3:]) < 2


def test_the_moving_track_is_chosen_over_sound_and_a_larger_still(tmp_path):
    inputs = f"{SOUND} -f lavfi -i color=s=128x96:d=0.04"
    path = encode(tmp_path / "a.mp4", scene(), f"-map 1 -map 2 -map 0 {H264}", inputs=inputs)
    assert difference(read_all(open_video(path)), scene()) < 3


def test_recordings_joined_end_to_end_play_in_order(tmp_path):
    path = encode(tmp_path / "joined.ts", scene(), H264)
    path.write_bytes(path.read_bytes() * 2)
    video = open_video(path)
    assert difference(read_all(video), np.concatenate([scene()] * 2)) < 3
    assert video.times(video.frames) == pytest.approx(np.arange(24) / 25)


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_made_from_ordinary_video_looks_like_it(tmp_path, transfer):
    pictures = scene(2) // 3 * 2
    to_hdr = f"zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    tags = f"-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc"
    options = f"-vf format=gbrp,{to_hdr},format=yuv444p10le {tags} -c:v ffv1"
    assert (
        difference(read_all(open_video(encode(tmp_path / "a.mkv", pictures, options))), pictures)
        < 5
    )


def test_4k_is_scaled_by_area(tmp_path):
    scale = f"scale=3840:2160:{EXACT}:out_color_matrix=bt709"
    options = f"-vf {scale},setsar=1 -pix_fmt yuv420p -preset ultrafast"
    video = open_video(encode(tmp_path / "4k.mp4", scene(1), options))
    assert video.size == (3840, 2160)
    assert difference(list(video.read(video.frames, (64, 48))), scene(1)) < 3


@pytest.mark.parametrize("name", ["a b.mp4", "100%d.mp4", "видео 猫.mp4", "concat:a.mp4", "-i.mp4"])
def test_any_file_name_is_read(tmp_path, monkeypatch, name):
    if os.name == "nt" and ":" in name:
        pytest.skip("Windows has no such names")
    encode(tmp_path / "a.mov", scene(3), H264).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(read_all(open_video(Path(name)))) == 3


def test_threads_read_side_by_side(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", scene(24), H264))
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda n: list(video.read(range(n, n + 3))), range(0, 24, 3))
        assert np.array_equal(np.concatenate(list(parts)), read_all(video))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", f"{H264} -movflags +faststart"),
        ("a.mkv", H264),
        ("a.avi", "-c:v mpeg4 -q:v 2"),
        ("a.ts", H264),
        ("a.gif", ""),
        ("a.png", "-f apng"),
        ("a.webp", "-lossless 1"),
    ],
)
def test_a_truncated_file_names_its_good_part(tmp_path, name, options):
    noise = np.random.default_rng(0).integers(0, 255, (20, 48, 64, 3), np.uint8)
    path = encode(tmp_path / name, noise, options)
    whole = read_all(open_video(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 | 1])
    with pytest.raises(MediaError, match=r"truncated.*--end \d+") as caught:
        open_video(path)
    end = int(str(caught.value).split("--end ")[1].split()[0])
    assert 6 <= end < 14
    assert np.array_equal(read_all(open_video(path, end=end)), whole[: end + 1])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", H264),
        ("hevc.mp4", HEVC),
        ("fragments.mp4", f"{H264} -movflags frag_every_frame+empty_moov"),
        ("a.webm", "-deadline realtime -g 5 -cluster_time_limit 100"),
        ("a.avi", "-c:v mjpeg"),
        ("a.ts", H264),
        ("a.gif", ""),
    ],
)
def test_damage_in_the_middle_is_reported(tmp_path, name, options):
    noise = np.random.default_rng(0).integers(0, 255, (30, 48, 64, 3), np.uint8)
    path = encode(tmp_path / name, noise, options)
    whole = read_all(open_video(path))
    data = bytearray(path.read_bytes())
    size = len(data)
    data[size // 2 : size * 6 // 10] = bytes(size * 6 // 10 - size // 2)
    path.write_bytes(data)
    with pytest.raises(MediaError, match=r"damaged.* at frame \d+.*--end \d+") as caught:
        read_all(open_video(path))
    end = int(str(caught.value).split("--end ")[1].split()[0])
    assert np.array_equal(read_all(open_video(path, end=end)), whole[: end + 1])


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
        "just words",
    ],
)
@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
def test_playlists_are_refused(tmp_path, name, text):
    if "real" in text:
        encode(tmp_path / "real.ts", scene(2), H264)
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(MediaError, match="playlists are refused"):
        open_video(tmp_path / name)


@pytest.mark.parametrize("container", ["matroska", "avi"])
def test_a_live_recording_without_lengths_is_whole(tmp_path, container):
    whole = encode(tmp_path / "a.mp4", scene(), H264)
    (tmp_path / "live").write_bytes(ffmpeg("-i", whole, f"-c:v mjpeg -f {container} -"))
    assert len(read_all(open_video(tmp_path / "live"))) == 12


def test_files_without_usable_video_are_refused(tmp_path):
    ffmpeg(SOUND, tmp_path / "sound.mp4")
    ffmpeg("-f lavfi -i color=s=16400x16:d=0.04 -c:v ffv1", tmp_path / "huge.mkv")
    (tmp_path / "empty.mp4").touch()
    causes = {"sound.mp4": "no video", "huge.mkv": "limit", "empty.mp4": "empty", "no": "Cannot"}
    for name, cause in causes.items():
        with pytest.raises(MediaError, match=cause):
            open_video(tmp_path / name)


SHARED = sorted(Path(os.environ.get("C2F_DATA", "absent"), "videos").glob("*"))


@pytest.mark.parametrize("path", SHARED, ids=lambda path: path.name)
def test_real_videos_match_ffmpeg_in_count_size_and_orientation(path):
    with open_video(path) as video:
        first = decode(path, filters="trim=end_frame=1,")[0]
        assert first.shape[1::-1] == video.size
        shown = decode(path, filters="scale=48:48:flags=area,setsar=1,")
        pictures = list(video.read(video.frames, (48, 48)))
    assert len(pictures) == len(shown)
    # Correlation, because ffmpeg does not tone-map.
    assert np.corrcoef(np.ravel(pictures), shown.ravel())[0, 1] > 0.9
