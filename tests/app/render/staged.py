"""A result whose masks are known, so that rendering is tested without a run."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from oracle import EXACT, encode

from c2f.media.video import Video, open_video
from c2f.pipeline.identity.digests import hash_files
from c2f.results.record import Record, VideoRecord

WIDTH, HEIGHT = 160, 96
CHART = np.array(
    [(200, 30, 40), (40, 180, 60), (30, 50, 200), (235, 235, 235), (20, 20, 20), (210, 160, 130)],
    np.uint8,
)
BT709 = f"scale=out_color_matrix=bt709:{EXACT}"
LOSSLESS = "-colorspace bt709 -pix_fmt yuv444p -c:v libx264 -qp 0 -preset ultrafast"


@dataclass
class Staged:
    video: Video
    folder: Path
    cache: Path
    record: Record

    def mask(self, frame):
        return true_mask(frame)


def true_mask(frame):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[16:80, 8 + 2 * frame : 104 + 2 * frame] = 255
    return mask


def pictures(frames=20):
    """A colour chart that slides over olive."""
    video = np.full((frames, HEIGHT, WIDTH, 3), (110, 120, 20), np.uint8)
    chart = CHART.reshape(2, 3, 3).repeat(32, axis=0).repeat(32, axis=1)
    for frame, picture in enumerate(video):
        picture[true_mask(frame) > 0] = chart.reshape(-1, 3)
    return video


def chart_error(picture, frame):
    """The worst channel of the worst patch's middle, in levels."""
    patches = picture[16:80, 8 + 2 * frame : 104 + 2 * frame, :3].reshape(2, 32, 3, 32, 3)
    return np.abs(patches[:, 10:22, :, 10:22].mean(axis=(1, 3)).reshape(6, 3) - CHART).max()


def stage(path, **narrowing):
    video, folder = open_video(path, **narrowing), path.parent / "result"
    record = Record.model_construct(
        video=VideoRecord.model_construct(digest=hash_files(video.files))
    )
    return Staged(video, folder, folder / "store", record)


def film(path, options="", *, filters="", **more):
    return encode(path, pictures(), f"-vf {filters}{BT709} {LOSSLESS} {options}", **more)
