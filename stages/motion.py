"""Soft evidence, frame by frame, that a pixel belongs to something that moves by itself."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from c2f.stages.arrays import Bools, Box, Bytes, Floats, Flow, size_of, texture, to_bytes
from c2f.stages.bars import picture_box
from c2f.stages.clip import Clip
from c2f.stages.fields import (
    NEXT,
    PREVIOUS,
    camera_field,
    fetched,
    field,
    halved,
    length,
    quadratic_terms,
    resized,
)
from c2f.stages.parameters import Parameters
from c2f.stages.shots import spans

BORDER_HANDICAP = 0.3
"""Share of its own motion that a border pixel keeps: the subject may touch the border."""
LEAST_CONTRAST = 8
LEAST_SPEED = 0.03
"""Below this many half-size pixels a frame, the flow is noise however clean the video."""
STEPS = {NEXT: 1, PREVIOUS: -1}


class MotionParams(Parameters):
    memory: float = Field(
        default=0.75,
        ge=0,
        le=0.9,
        description="Weight of each further frame when motion is summed along the flow; "
        "higher finds slower subjects and blurs quick limbs.",
    )
    contrast: float = Field(
        default=0.9,
        ge=0,
        le=5,
        description="Weight of standing out in colour from the frame's border.",
    )
    solidity: float = Field(
        default=0.5,
        ge=0,
        le=5,
        description="Weight of looking the same along the flow, which water and smoke do not.",
    )
    centre: float = Field(default=0.6, ge=0, le=5, description="Weight of being near the middle.")
    clear: float = Field(
        default=20,
        ge=1,
        le=1e6,
        description="What moves this many times as much as the background is a subject, even "
        "beside a faster one; lower keeps more.",
    )
    gain: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="Nothing moves in a frame unless the flow explains its best candidate "
        "better than the camera does, by this share.",
    )


def motion(
    frames: Bytes, flow: Flow, camera: Floats, shots: Bools, clip: Clip, params: MotionParams
) -> Bytes:
    """Return (own, h/2, w/2) probabilities. Reads further frames as far as the margin allows."""
    width, height = halved(size_of(frames[0]))
    found = np.zeros((len(frames), height, width), np.uint8)
    for span in spans(shots):
        own = [t for t in range(span.start, span.stop) if t in clip.indices]
        if own and span.stop - span.start > 1:
            shot = Shot.of(frames[span], flow[span], camera[span], params.memory)
            for t in own:
                box, odds = _odds(shot, t - span.start, params)
                found[t][box] = to_bytes(odds / (1 + odds))
    return found[clip.own]


@dataclass(frozen=True)
class Shot:
    """A stretch without cuts, at half size. Each dict holds a way's frames that have a neighbour."""

    pictures: list[Bytes]
    flows: dict[tuple[int, int], Floats]
    cameras: dict[tuple[int, int], Floats]
    residuals: dict[tuple[int, int], Floats]
    """The flow less the camera's, averaged along the flow."""

    @classmethod
    def of(cls, frames: Bytes, flow: Flow, camera: Floats, memory: float) -> Shot:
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
        """Two ways to look, which are the same at either end."""
        ways = [way for way in STEPS if (t, way) in self.flows]
        return [ways[0], ways[-1]]

    def mismatch(self, t: int, fields: dict[tuple[int, int], Floats]) -> Floats:
        """How a frame differs from that two steps along `fields`, the way where it differs less."""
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


def _odds(shot: Shot, t: int, params: MotionParams) -> tuple[Box, Floats]:
    from c2f.stages.kernels.barrier import barrier_distance

    grey = np.asarray(cv2.cvtColor(shot.pictures[t], cv2.COLOR_RGB2GRAY))
    box = picture_box(grey)
    residuals = [shot.residuals[t, way][box] for way in shot.ways(t)]
    speeds = [length(residual) for residual in residuals]
    colour = cv2.blur(cv2.cvtColor(shot.pictures[t][box], cv2.COLOR_RGB2Lab), (3, 3))
    ahead, behind = (
        cv2.magnitude(*(barrier_distance(axis, BORDER_HANDICAP * speed) for axis in cv2.split(r)))
        for r, speed in zip(residuals, speeds, strict=True)
    )
    # An occlusion's halo shows one way only, and the subject both ways.
    least = np.minimum(ahead, behind)
    moves = (least + np.sqrt(ahead * behind)) / 2 + np.float32(1e-3)
    contrast = sum(map(barrier_distance, cv2.split(colour)), np.float32(LEAST_CONTRAST))
    unexplained = shot.mismatch(t, shot.flows)[box]
    by_camera = shot.mismatch(t, shot.cameras)[box]
    gain = (by_camera - unexplained) / (by_camera + unexplained + 1)
    terms = quadratic_terms(size_of(moves))
    score = moves * np.exp(
        params.contrast * np.log(contrast)
        - params.solidity * np.log1p(unexplained / (1 + 0.3 * texture(grey)[box]))
        - params.centre * (terms[..., 3] + terms[..., 5])
    )
    odds = score / _otsu(score)
    is_best = odds > 1

    noise = np.exp(np.log(moves[::2, ::2]).mean())
    clearly = np.minimum(least, np.minimum(*speeds)) / (params.clear * noise + LEAST_SPEED)
    odds = np.maximum(odds, np.minimum(clearly, 2))
    return box, odds * np.clip(2 * gain[is_best].mean() / (params.gain + 1e-9) - 1, 0, 1)


def _otsu(values: Floats) -> np.float32:
    top = values.max()
    level, _ = cv2.threshold(cv2.convertScaleAbs(values, alpha=255 / top), 0, 1, cv2.THRESH_OTSU)
    return np.float32((min(level, 254) + 0.5) * top / 255)
