"""Make and read videos with the `ffmpeg` command, which shares no code with c2f's own reading."""

import json
import shutil
import subprocess

import numpy as np
import pytest

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg command")

EXACT = "flags=accurate_rnd+full_chroma_int+full_chroma_inp+bilinear"


def ffmpeg(*arguments, stdin=b""):
    """Run ffmpeg. Strings are split at spaces, and paths are passed whole."""
    command = ["ffmpeg", "-v", "error", "-y"]
    for argument in arguments:
        command += argument.split() if isinstance(argument, str) else [f"file:{argument}"]
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def encode(path, pictures, options="", *, rate="25", inputs=""):
    """Encode (T, H, W, 3) RGB."""
    _, height, width, _ = pictures.shape
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {rate} -i -"
    ffmpeg(source, inputs, options, path, stdin=pictures.tobytes())
    return path


def decode(path, *, alpha=False, before="", filters=""):
    """What a player shows: (T, H, W, 3) RGB, or RGBA, upright and with square pixels."""
    scale = f"-vf {filters}scale=round(iw*sar):ih:{EXACT} -pix_fmt {'rgba' if alpha else 'rgb24'}"
    output = "-map 0:v:0 -fps_mode passthrough -c:v pam -f image2pipe -"
    data = ffmpeg(before, "-i", path, scale, output)
    header = data[: data.index(b"ENDHDR\n") + 7]
    width, height, depth = (int(word) for word in header.split()[2:7:2])
    rows = np.frombuffer(data, np.uint8).reshape(-1, len(header) + width * height * depth)
    return rows[:, len(header) :].reshape(-1, height, width, depth)


def probe(path, entries="stream:format", streams="v:0"):
    command = ["ffprobe", "-v", "error", "-of", "json", "-select_streams", streams]
    command += ["-show_entries", entries, f"file:{path}"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def frame_times(path):
    frames = probe(path, "frame=best_effort_timestamp_time")["frames"]
    return np.array([float(frame["best_effort_timestamp_time"]) for frame in frames])


def scene(frames=12, width=64, height=48):
    """Smooth colours without symmetry, and a bar that tells the frames apart."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    still = np.dstack([30 + 190 * x, 40 + 160 * y, 200 - 150 * x * y]).astype(np.uint8)
    pictures = np.repeat(still[None], frames, axis=0)
    for number, picture in enumerate(pictures):
        picture[: height // 3] = 20 + number * 37 % 211
    return pictures


def difference(first, second):
    """The mean error of the worst frame, in levels."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    assert first.shape == second.shape
    return np.abs(first - second).reshape(len(first), -1).mean(axis=1).max()
