import struct

import numpy as np
import pytest
from oracle import ffmpeg, needs_ffmpeg, probe
from staged import film, stage, true_mask

from c2f.media.errors import MediaError
from c2f.render.compose import compose
from c2f.render.export import export

pytestmark = needs_ffmpeg


def samples(path, track=0):
    """The first channel at 48 kHz."""
    options = f"-map 0:a:{track} -af pan=mono|c0=c0 -ar 48000 -f f32le -"
    return np.frombuffer(ffmpeg("-i", path, options), np.float32)


def is_loud(path, track):
    return abs(samples(path, track)).max() > 0.05


@pytest.fixture(scope="module")
def two_tracks(tmp_path_factory):
    inputs = "-f lavfi -t 0.8 -i anullsrc -f lavfi -t 0.8 -i sine"
    options = "-map 0 -map 1 -map 2 -disposition:a:0 0 -disposition:a:1 default"
    path = tmp_path_factory.mktemp("source") / "a.mp4"
    return film(path, f"{options} -metadata:s:a:1 language=fin", inputs=inputs)


@pytest.mark.parametrize(
    ("write", "name"), [(export, "a.mov"), (export, "a.webm"), (compose, "a.mp4")]
)
def test_every_track_is_kept(tmp_path, two_tracks, write, name):
    write(stage(two_tracks, end=4), path := tmp_path / name)
    tracks = probe(path, streams="a")["streams"]
    assert [track["disposition"]["default"] for track in tracks] == [0, 1]
    assert tracks[1]["tags"]["language"] == "fin"
    assert [is_loud(path, 0), is_loud(path, 1)] == [False, True]


@pytest.mark.parametrize("write", [export, compose])
def test_a_mov_keeps_every_language(tmp_path, write):
    languages = ["deu", "ger", "swe", "fre", "yue"]
    tracks = (f"-map 1 -metadata:s:a:{n} language={each}" for n, each in enumerate(languages))
    options = f"-map 0 {' '.join(tracks)} -timecode 01:00:00:00"
    source = film(tmp_path / "in.mp4", options, inputs="-f lavfi -t 0.2 -i sine")
    write(stage(source, end=2), tmp_path / "a.mov")
    streams = probe(tmp_path / "a.mov", streams="a")["streams"]
    assert [each["tags"].get("language") for each in streams] == languages


@pytest.mark.parametrize("write", [export, compose])
@pytest.mark.parametrize("track", [1, 2])
def test_one_track_can_be_chosen(tmp_path, two_tracks, write, track):
    write(stage(two_tracks, end=4), tmp_path / "a.mov", sound_track=track)
    assert len(probe(tmp_path / "a.mov", streams="a")["streams"]) == 1
    assert is_loud(tmp_path / "a.mov", 0) == (track == 2)


@pytest.mark.parametrize(
    ("name", "track", "fix"),
    [("a.mov", 3, "Choose from 1, 2"), ("a.mov", 0, "Choose from 1, 2"), ("a.gif", 1, "Leave out")],
)
def test_a_track_that_cannot_be_kept_is_refused(tmp_path, two_tracks, name, track, fix):
    with pytest.raises(MediaError, match=fix):
        export(stage(two_tracks), tmp_path / name, sound_track=track)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("channels", [3, 8, 16])
def test_a_downmix_does_not_clip(tmp_path, channels):
    loud = f"-f lavfi -i aevalsrc={'|'.join(['0.9*sin(3000*t)'] * channels)}:d=0.3"
    export(
        stage(film(tmp_path / "in.mov", "-c:a pcm_s16le", inputs=loud), end=4), tmp_path / "a.mov"
    )
    assert 0.5 < abs(samples(tmp_path / "a.mov")).max() < 0.95


def with_two_edits(path, resume):
    """Keep the first 0.2 s of each track, then 0.2 s from `resume` seconds on."""
    data = bytearray(path.read_bytes())
    at = movie = data.rindex(b"moov")
    while (at := data.find(b"elst", at + 1)) > 0:
        (scale,) = struct.unpack_from(">I", data, data.index(b"mdhd", at) + 16)
        (start,) = struct.unpack_from(">i", data, at + 16)
        edits = 200, start, 65536, 200, start + round(resume * scale), 65536
        data[at + 8 : at + 24] = struct.pack(">7i", 2, *edits)
        for box in movie, data.rindex(b"trak", 0, at), data.rindex(b"edts", 0, at), at:
            data[box - 4 : box] = (int.from_bytes(data[box - 4 : box]) + 12).to_bytes(4)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("resume", [0.48, 0.52], ids=["at a keyframe", "after one"])
def test_an_edit_list_cuts_sound_and_pictures_alike(tmp_path, resume):
    beep = "-f lavfi -i aevalsrc=sin(6000*t)*gte(t\\,0.62)/2:d=0.8:s=48000"
    result = stage(with_two_edits(film(tmp_path / "in.mp4", "-g 4", inputs=beep), resume))
    assert result.video.times(result.video.frames) == pytest.approx(np.arange(10) / 25)
    export(result, tmp_path / "a.mov")
    heard = samples(tmp_path / "a.mov")
    assert len(heard) / 48000 == pytest.approx(0.4)
    assert np.argmax(abs(heard) > 0.1) / 48000 == pytest.approx(0.82 - resume, abs=0.022)


def test_sound_follows_the_pictures_across_a_jump_of_the_clock(tmp_path):
    beep = "-f lavfi -i aevalsrc=sin(6000*t)*gte(t\\,0.4)/2:d=0.8:s=48000"
    parts = (film(tmp_path / "a.ts", f"-output_ts_offset {at}", inputs=beep) for at in (1, 600))
    (tmp_path / "in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    result = stage(tmp_path / "in.ts", start=19)
    result.mask = lambda frame: true_mask(frame % 20)
    export(result, tmp_path / "a.mov")
    heard = samples(tmp_path / "a.mov")
    assert len(heard) / 48000 == pytest.approx(0.84)
    assert np.argmax(abs(heard[4800:]) > 0.1) / 48000 == pytest.approx(0.34, abs=0.003)
