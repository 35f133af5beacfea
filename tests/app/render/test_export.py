from fractions import Fraction

import numpy as np
import pytest
from oracle import decode, encode, ffmpeg, frame_times, needs_ffmpeg, probe
from PIL import Image
from staged import chart_error, film, pictures, stage, true_mask

from c2f.media.writing.retime import later_timecode
from c2f.render.compose import compose
from c2f.render.export import cutout_frame, export
from c2f.render.settings import Cutout, Edge

pytestmark = needs_ffmpeg

BEEP_AT = 0.4
BEEP = f"-f lavfi -i aevalsrc=sin(6000*t)*gte(t\\,{BEEP_AT})/2:d=0.7:s=44100"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    tags = "-metadata location=+48.8577+002.2950/ -metadata title=Private -timecode 01:00:00:20"
    return film(tmp_path_factory.mktemp("source") / "a.mov", tags, inputs=BEEP)


def read_back(path):
    if path.is_dir():
        return np.array([Image.open(file) for file in sorted(path.iterdir())])
    return decode(path, alpha=True, before="-c:v libvpx-vp9" if path.suffix == ".webm" else "")


def duration(path):
    return float(probe(path)["format"]["duration"])


def beep(path):
    """When the beep starts after the first frame, and how long the sound lasts."""
    mono = "-vn -af aresample=48000:async=1:first_pts=0 -ac 1 -f f32le -"
    samples = np.frombuffer(ffmpeg("-copyts -i", path, mono), np.float32)
    return np.argmax(abs(samples) > 0.1) / 48000 - frame_times(path)[0], len(samples) / 48000


@pytest.mark.parametrize("name", ["a.mov", "a.webm", "a.gif", "frames", "é 100%d.MOV"])
def test_each_format_keeps_alpha_colours_and_length(tmp_path, source, name):
    export(stage(source), tmp_path / name)
    back = read_back(tmp_path / name)
    assert len(back) == 20
    for frame, picture in enumerate(back):
        assert np.abs(picture[..., 3] - true_mask(frame).astype(int)).mean() < 0.5
        assert chart_error(picture, frame) <= 3
    if "." in name:
        assert duration(tmp_path / name) == pytest.approx(0.8, abs=0.02)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("write", "name"), [(export, "a.mov"), (export, "a.webm"), (compose, "a.mp4")]
)
def test_a_range_keeps_its_sound_and_colour_tags_but_no_metadata(tmp_path, source, write, name):
    write(stage(source, start=5), path := tmp_path / name)
    start, length = beep(path)
    assert start == pytest.approx(BEEP_AT - 0.2, abs=0.003)
    assert length == pytest.approx(0.6, abs=0.025)
    assert chart_error(decode(path)[0], 5) <= 3
    stream = probe(path)["streams"][0]
    assert {stream[f"color_{tag}"] for tag in ("space", "transfer", "primaries")} == {"bt709"}
    assert not any(secret in path.read_bytes() for secret in (b"Private", b"48.8577"))


@pytest.mark.parametrize(
    ("name", "options", "delay"),
    [("late.mkv", "-c:a flac", 0.1), ("a.ts", "-c:a ac3 -ac 6", 0), ("a.avi", "-c:a pcm_u8", 0)],
)
def test_sound_of_any_kind_stays_in_sync(tmp_path, name, options, delay):
    source = film(tmp_path / name, options, inputs=f"-itsoffset {delay} {BEEP}")
    export(stage(source), tmp_path / "a.webm")
    assert beep(tmp_path / "a.webm")[0] == pytest.approx(BEEP_AT + delay, abs=0.01)


@pytest.mark.parametrize(
    ("write", "name"),
    [(export, "a.mov"), (export, "a.webm"), (export, "a.gif"), (compose, "a.mp4")],
)
def test_variable_times_are_kept(tmp_path, write, name):
    uneven = "settb=1/1000,setpts=N*40+N*N*10,"
    source = film(
        tmp_path / "in.mp4", "-fps_mode passthrough -enc_time_base 1:1000", filters=uneven
    )
    write(stage(source), tmp_path / name)
    assert frame_times(tmp_path / name) == pytest.approx(frame_times(source), abs=1e-3)


@pytest.mark.parametrize(("fps", "shown"), [(50, np.arange(40) // 2), (5, range(0, 20, 5))])
def test_fps_repeats_and_drops_frames(tmp_path, source, fps, shown):
    export(stage(source), tmp_path / "a.mov", fps=fps)
    assert frame_times(tmp_path / "a.mov") == pytest.approx(np.arange(len(shown)) / fps)
    lefts = (read_back(tmp_path / "a.mov")[:, 40, :, 3] > 127).argmax(axis=1)
    assert lefts.tolist() == [8 + 2 * frame for frame in shown]


def test_a_wandering_rate_becomes_a_standard_one_in_a_sequence(tmp_path, caplog):
    jitter, timing = (
        "settb=1/1000,setpts=N*41+N*N/20,",
        "-fps_mode passthrough -enc_time_base 1:1000",
    )
    with caplog.at_level("INFO"):
        export(stage(film(tmp_path / "in.mp4", timing, filters=jitter)), tmp_path / "frames")
    assert "20 images at 23.976 frames" in caplog.text


def test_sound_runs_on_across_joined_recordings(tmp_path):
    source = film(tmp_path / "a.ts", "-c:a mp2", inputs=BEEP.replace("0.7", "0.8"))
    source.write_bytes(source.read_bytes() * 2)
    result = stage(source, start=20)
    result.mask = lambda frame: true_mask(frame - 20)
    export(result, tmp_path / "a.mov")
    assert beep(tmp_path / "a.mov")[0] == pytest.approx(BEEP_AT, abs=0.04)


def test_a_gif_keeps_flat_colours_among_many(tmp_path):
    busy = pictures(1)
    busy[:, :16] = np.random.default_rng(0).integers(0, 256, (16, 160, 3))
    result = stage(encode(tmp_path / "in.mkv", busy, "-c:v ffv1"))
    result.mask = lambda frame: np.full((96, 160), 255, np.uint8)
    export(result, tmp_path / "a.gif")
    assert chart_error(read_back(tmp_path / "a.gif")[0], 0) <= 3


def test_an_opaque_gif_frame_does_not_show_through_the_next(tmp_path, source):
    result = stage(source, end=1)
    result.mask = lambda frame: true_mask(frame) * frame
    export(result, tmp_path / "a.gif", Cutout(invert=True))
    assert read_back(tmp_path / "a.gif")[:, 48, 50, 3].tolist() == [255, 0]


def test_damaged_sound_is_reported(tmp_path, caplog):
    source = film(tmp_path / "in.mp4", inputs=BEEP)
    packet = probe(source, "packet=pos,size", "a")["packets"][25]
    with source.open("r+b") as file:
        file.seek(int(packet["pos"]))
        file.write(bytes(int(packet["size"])))
    export(stage(source), tmp_path / "a.mov")
    assert "damaged" in caplog.text
    assert beep(tmp_path / "a.mov") == pytest.approx((BEEP_AT, 0.8), abs=0.003)


def test_a_fast_gif_keeps_its_duration(tmp_path):
    export(stage(film(tmp_path / "a.mp4", rate="100")), tmp_path / "a.gif")
    assert frame_times(tmp_path / "a.gif") == pytest.approx(np.arange(10) / 50)


def test_a_sequence_keeps_frame_numbers_and_a_folder_loses_no_frame(tmp_path, source):
    export(stage(source, start=8, end=10), tmp_path / "take.1")
    assert sorted(p.stem for p in (tmp_path / "take.1").iterdir()) == ["00008", "00009", "00010"]
    export(stage(tmp_path / "take.1"), tmp_path / "a.mov", fps=12)
    assert frame_times(tmp_path / "a.mov") == pytest.approx(np.arange(3) / 12, abs=1e-5)


@pytest.mark.parametrize("name", ["a.mov", "a.mp4", "a.webm", "frames"])
def test_an_inverted_matte_is_grey(tmp_path, source, name):
    export(stage(source, end=1), tmp_path / name, Cutout(matte=True, invert=True))
    matte = np.atleast_3d(read_back(tmp_path / name)[1])[..., :3]
    assert np.abs(matte - (255 - true_mask(1)[..., None].astype(int))).mean() < 0.5


def test_invert_keeps_the_background_and_hides_the_subject(source):
    picture = cutout_frame(stage(source), 0, Cutout(invert=True))
    assert picture[2, 150].tolist() == pytest.approx([110, 120, 20, 255], abs=2)
    assert not picture[24:72, 16:96].any()


def test_grow_and_feather_move_and_soften_the_edge(source):
    def row(**edge):
        return cutout_frame(stage(source), 10, Cutout(edge=Edge(**edge)))[30]

    assert [(row(grow=by)[:, 3] > 127).sum() for by in (-4, 0, 3)] == [88, 96, 102]
    soft = row(feather=8)
    assert 14 < ((soft[:60, 3] > 5) & (soft[:60, 3] < 250)).sum() < 20
    assert soft[22, :3].tolist() == pytest.approx([200, 30, 40], abs=12)


def test_prores_keeps_hdr_depth_and_timecode(tmp_path):
    ramp = np.broadcast_to(np.arange(400, 560, dtype="<u2"), (2, 3, 96, 160))
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    raw = "-f rawvideo -pix_fmt yuv444p10le"
    options = f"{tags} -c:v libx264 -qp 0 -timecode 01:00:00:24"
    ffmpeg(raw, "-s 160x96 -i -", options, tmp_path / "in.mov", stdin=ramp.tobytes())
    export(stage(tmp_path / "in.mov", start=1), tmp_path / "a.mov")
    stream = probe(tmp_path / "a.mov")["streams"][0]
    assert (stream["color_transfer"], stream["color_space"]) == ("arib-std-b67", "bt2020nc")
    assert stream["tags"]["timecode"] == "01:00:01:00"
    back = np.frombuffer(ffmpeg("-i", tmp_path / "a.mov", raw, "-"), "<u2").reshape(3, 96, 160)
    assert np.abs(back.astype(int) - ramp[0])[:, 32:64, 32:90].max() <= 1


@pytest.mark.parametrize("name", ["a.mov", "a.webm", "a.gif"])
def test_odd_sizes_are_kept(tmp_path, name):
    result = stage(encode(tmp_path / "in.mkv", pictures(2)[:, :95, :159], "-c:v ffv1"))
    result.mask = lambda frame: true_mask(frame)[:95, :159]
    export(result, tmp_path / name)
    assert read_back(tmp_path / name).shape == (2, 95, 159, 4)


@pytest.mark.parametrize(
    ("timecode", "frames", "expected"),
    [
        ("00:00:59;29", 1, "00:01:00;02"),
        ("00:09:59;29", 1, "00:10:00;00"),
        ("01:23:45;06", 0, "01:23:45;06"),
        ("23:59:59:29", 2, "00:00:00:01"),
        ("soon", 0, None),
    ],
)
def test_timecodes_count_on(timecode, frames, expected):
    rate = Fraction(30000, 1001)
    assert later_timecode(timecode, rate, float(frames / rate), rate) == expected


@pytest.mark.parametrize(("fps", "timecode"), [(255, "01:00:00:204"), (256, None), (0.4, None)])
def test_a_rate_that_no_timecode_can_count_leaves_it_out(tmp_path, source, caplog, fps, timecode):
    export(stage(source, end=0), tmp_path / "a.mov", fps=fps)
    assert probe(tmp_path / "a.mov")["streams"][0]["tags"].get("timecode") == timecode
    assert ("Leaving out the timecode" in caplog.text) == (timecode is None)
