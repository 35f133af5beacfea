"""Cheap stages for tests of the engine. Each mask depends on the clips on both sides of its own."""

import os
import time
from pathlib import Path

import cv2
import numpy as np

import c2f

GATE = "C2F_TEST_GATE"
"""Names a file. While that exists, `blurred` waits at the last clip, as a long task would."""
FRAMES = 95


def blurred(frames, clip):
    gate = os.environ.get(GATE)
    while gate and Path(gate).exists() and clip.frames[clip.own][-1] == FRAMES - 1:
        Path(f"{gate}.reached").write_text(str(os.getpid()), encoding="utf-8")
        time.sleep(0.02)
    grey = frames[..., 0].astype(np.float32)
    return (grey - grey.mean(axis=0))[clip.own]


def running_total(blurred, carry):
    return np.abs(blurred).mean(axis=(1, 2)).cumsum() + (0 if carry is None else carry[-1])


def masks(blurred, total, clip):
    cuts = (blurred > (total % 20)[:, None, None]) * np.uint8(255)
    data = [cv2.resize(cut, clip.size, interpolation=cv2.INTER_NEAREST) for cut in cuts]
    return {"data": np.stack(data), "confidence": np.ones(len(data), np.float32)}


class LevelParams(c2f.Parameters):
    file: Path


def level(frames, params: LevelParams):
    return np.full(len(frames), int(params.file.read_bytes()))


class SwapParams(c2f.Parameters):
    video: str
    other: str


def swapping_frames(video, clip, params: SwapParams):
    """Once, another file stands in the video's place while the frames are read."""
    path, other, aside = Path(params.video), Path(params.other), Path(f"{params.video}.aside")
    if is_swapped := other.exists():
        path.rename(aside)
        other.rename(path)
    pictures = np.stack(list(video(clip.size)))
    if is_swapped:
        aside.replace(path)
    return {"data": pictures, "times": clip.times[clip.own]}
