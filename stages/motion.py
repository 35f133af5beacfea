"""Soft evidence, frame by frame, that a pixel belongs to something that moves by itself."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.shots import own_spans
from c2f.stages.contract.types import Bools, Box, Bytes, Floats, Flow
from c2f.stages.imaging.arrays import norm, size_of, texture, to_bytes
from c2f.stages.imaging.bars import picture_box
from c2f.stages.imaging.warping import (
    NEXT,
    PREVIOUS,
    camera_field,
    fetched,
    field,
    grey_at,
    halved,
    length,
    quadratic_terms,
    resized,
)

BORDER_HANDICAP = 0.3
"""This share of a border pixel's own motion still counts, as the subject may touch the border."""
LEAST_CONTRAST = 8
"""Added to every pixel's contrast, so that a subject coloured like the border is not ruled out."""
USUAL_CONTRAST = 40
"""The standard deviation of a well-lit frame's grey levels."""
TINY = np.float32(1e-3)
MOST_CLEARLY = 3
"""The highest odds that a pixel gets just for moving far more than the background."""
LEAST_SPEED = 0.03
"""Below this many half-size pixels a frame, the flow is noise however clean the video."""
STEPS = {NEXT: 1, PREVIOUS: -1}


class MotionParams(Parameters):
    memory: float = Field(
        default=0.75,
        ge=0,
        le=0.9,
        description="Motion is averaged along each pixel's path, and each further frame counts "
        "this much of the one before; "
        "higher finds slower subjects and blurs quick limbs.",
    )
    contrast: float = Field(
        default=0.9,
        ge=0,
        le=5,
        description="How much it counts that a pixel's colour stands out from the frame's border.",
    )
    solidity: float = Field(
        default=0.5,
        ge=0,
        le=5,
        description="How much it counts that a pixel keeps its look as it moves; "
        "higher drops more water and smoke.",
    )
    centre: float = Field(
        default=0.5,
        ge=0,
        le=5,
        description="How much it counts that a pixel is near the middle of the frame.",
    )
    clear: float = Field(
        default=15,
        ge=1,
        le=1e6,
        description="What moves this many times as much as the background is a subject, even "
        "beside a faster one; lower keeps more.",
    )
    gain: float = Field(
        default=1.8,
        ge=0,
        le=255,
        description="How sure it must be that anything moves: the optical flow must predict the "
        "likeliest subject better than the camera's motion does, by this many grey levels. Under "
        "half of that, the frame has no subject. Lower finds slower subjects.",
    )


@stage("motion", margin=6)
def motion(
    frames: Bytes, flow: Flow, camera: Floats, shots: Bools, clip: Clip, params: MotionParams
) -> Bytes:
    """Score each pixel by how it moves against the camera and stands out from the border.

    Returns (own, h/2, w/2) probabilities.
    """
    width, height = halved(size_of(frames[0]))
    found = np.zeros((len(frames), height, width), np.uint8)
    for span, own in own_spans(shots, clip):
        if span.stop - span.start > 1:
            shot = ShotMotion.of(frames[span], flow[span], camera[span], params.memory)
            for t in own:
                box, odds = _odds(shot, t - span.start, params)
                found[t][box] = to_bytes(odds / (1 + odds))
    return found[clip.own]


@dataclass(frozen=True)
class ShotMotion:
    """The motion in one shot, at half size. The keys are a frame and NEXT or PREVIOUS."""

    pictures: list[Bytes]
    flows: dict[tuple[int, int], Floats]
    cameras: dict[tuple[int, int], Floats]
    residuals: dict[tuple[int, int], Floats]
    """The flow minus the camera's flow, averaged along each pixel's path."""

    @classmethod
    def of(cls, frames: Bytes, flow: Flow, camera: Floats, memory: float) -> ShotMotion:
        size = halved(size_of(frames[0]))
        shot = cls([resized(frame, size) for frame in frames], {}, {}, {})
        for way, step in STEPS.items():
            weight = 0.0
            for t in range(len(frames))[::-step][1:]:
                shot.flows[t, way] = moved = field(flow[t, way], size, 0.5)
                shot.cameras[t, way] = panned = camera_field(camera[t, way], size, 0.5)
                residual, weight = moved - panned, 1 + memory * weight
                if (later := shot.residuals.get((t + step, way))) is not None:
                    residual += (fetched(later, moved) - residual) * np.float32(1 - 1 / weight)
                shot.residuals[t, way] = residual
        return shot

    def ways(self, t: int) -> list[int]:
        """NEXT and PREVIOUS. A shot's first or last frame has only one, which is given twice."""
        ways = [way for way in STEPS if (t, way) in self.flows]
        return [ways[0], ways[-1]]

    def mismatch(self, t: int, fields: dict[tuple[int, int], Floats]) -> Floats:
        """How badly `fields` predict a frame from the frames two away, in grey levels.

        Each pixel takes the better of the two directions, since it may be hidden in one.
        """
        errors = []
        for way in self.ways(t):
            towards, other = fields[t, way], t + STEPS[way]
            if (other, way) in fields:
                towards, other = towards + fetched(fields[other, way], towards), other + STEPS[way]
            error = cv2.absdiff(fetched(self.pictures[other], towards), self.pictures[t])
            errors.append(
                cv2.blur(cv2.cvtColor(error, cv2.COLOR_RGB2GRAY).astype(np.float32), (5, 5))
            )
        return np.asarray(np.minimum(*errors), np.float32)


def _odds(shot: ShotMotion, t: int, params: MotionParams) -> tuple[Box, Floats]:
    """The odds that each pixel inside any black bars is on a subject."""
    grey = grey_at(shot.pictures[t], size_of(shot.pictures[t]))
    box = picture_box(grey)
    residuals = [shot.residuals[t, way][box] for way in shot.ways(t)]
    # Background that the subject covers or uncovers seems to move, but in one direction only.
    speed = np.minimum(*map(length, residuals)) + TINY
    ahead, behind = map(_apart_from_border, residuals)
    least = np.minimum(ahead, behind)
    moves = (least + np.sqrt(ahead * behind)) / 2 + TINY
    unexplained = shot.mismatch(t, shot.flows)[box]
    terms = quadratic_terms(size_of(moves))
    score = moves * np.exp(
        params.contrast * np.log(_contrast(shot.pictures[t][box], speed))
        - params.solidity * np.log1p(unexplained / (1 + 0.3 * texture(grey)[box]))
        - params.centre * (terms[..., 3] + terms[..., 5])
    )
    odds = score / _otsu(score)

    gain = shot.mismatch(t, shot.cameras)[box] - unexplained
    needed = params.gain * min(grey[box].std() / USUAL_CONTRAST, 1) + TINY
    noise = np.exp(np.log(moves[::2, ::2]).mean())
    clearly = np.minimum(least, speed) / (params.clear * noise + LEAST_SPEED)
    # Flow spills onto plain surfaces, where it explains no more than the camera does.
    clearly = np.minimum(clearly, MOST_CLEARLY) * np.clip(gain / needed, 0, 1)
    is_anything = np.clip(2 * gain[odds > 1].mean() / needed - 1, 0, 1)
    return box, np.maximum(odds, clearly) * is_anything


def _apart_from_border(residual: Floats) -> Floats:
    """How much the motion changes on the smoothest path from the frame's border to each pixel.

    Parallax changes gradually and mostly reaches the border, so it scores low.
    """
    from c2f.stages.kernels.barrier import barrier_distance

    handicap = BORDER_HANDICAP * length(residual)
    return norm(*(barrier_distance(residual[..., axis], handicap) for axis in (0, 1)))


def _contrast(picture: Bytes, speed: Floats) -> Floats:
    """How much each pixel's colour stands out from the parts of the border that are still."""
    from c2f.stages.kernels.barrier import barrier_distance

    lab = np.asarray(cv2.blur(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab), (3, 3)), np.uint8)
    handicap = 100 * np.clip(speed / _otsu(speed) - 0.5, 0, 1)
    lightness, a, b = (barrier_distance(lab[..., channel], handicap) for channel in range(3))
    return lightness + a + b + LEAST_CONTRAST


def _otsu(values: Floats) -> np.float32:
    """Otsu's threshold, which best splits the values into low and high ones."""
    top = float(values.max())
    level, _ = cv2.threshold(cv2.convertScaleAbs(values, alpha=255 / top), 0, 1, cv2.THRESH_OTSU)
    return np.float32(min(level + 0.5, 254) * top / 255)
