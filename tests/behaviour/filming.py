"""Run the default workflow on generated scenes."""

import numpy as np

import c2f
from c2f.media.colour.spaces import STANDARD
from c2f.media.timeline import Timeline
from c2f.media.writing.encoding import to_frame
from c2f.media.writing.formats import MP4
from c2f.media.writing.writer import write_video
from c2f.stages.imaging.arrays import overlap


def film(folder, *scenes, bars=(0, 0)):
    """Run scenes, one after another, as one video. Gives the result, its masks and the truth."""
    frames = [frame for scene in scenes for frame in scene]
    padding = [(0, 0), (bars[0],) * 2, (bars[1],) * 2]
    pictures = np.pad([frame.picture for frame in frames], [*padding, (0, 0)])
    encoded = (to_frame(picture, MP4, STANDARD) for picture in pictures)
    write_video(folder / "scene.mp4", MP4, encoded, Timeline.constant(len(frames), 30))
    result = c2f.run(folder / "scene.mp4", out=folder / "out")
    return result, masks_of(result), np.pad([frame.truth for frame in frames], padding)


def masks_of(result):
    return result.array("masks")[:] > 0


def overlaps(masks, truth):
    """Each frame's intersection over union."""
    return np.array(list(map(overlap, masks, truth, strict=True)))
