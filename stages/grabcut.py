"""GrabCut (Rother et al. 2004): alternate between colour models and a minimum cut."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.arrays import Bools, Bytes, Floats
from c2f.stages.clip import Clip
from c2f.stages.mixtures import Mixture, monomials
from c2f.stages.parameters import Parameters
from c2f.stages.trimap import BACKGROUND, FOREGROUND, UNDETERMINED

SAMPLES = 2000
UNITS = 256
CERTAIN = 1e5


class GrabcutParams(Parameters):
    smoothness: float = Field(
        default=50, ge=0, le=1000, description="The cost of an edge; higher gives simpler shapes."
    )
    components: int = Field(default=5, ge=1, le=20, description="K, Gaussians in a colour model.")
    iterations: int = Field(
        default=5, ge=1, le=20, description="Most rounds of fitting and cutting."
    )


def grabcut(
    frames: Bytes, trimap: Bytes, clip: Clip, params: GrabcutParams
) -> dict[str, NDArray[Any]]:
    masks = np.array([_one(frames[t], trimap[t], params) for t in clip.indices])
    return {"data": masks * np.uint8(255), "confidence": np.ones(len(masks), np.float32)}


def _one(frame: Bytes, trimap: Bytes, params: GrabcutParams) -> Bools:
    from c2f.stages.kernels.maxflow import minimum_cut

    mask = trimap != BACKGROUND
    x, y, w, h = cv2.boundingRect((trimap == UNDETERMINED).view(np.uint8))
    if not w:
        return mask
    box = np.s_[max(y - 1, 0) : y + h + 1, max(x - 1, 0) : x + w + 1]
    is_open = trimap[box] == UNDETERMINED
    terms = monomials(frame[box][is_open])
    links = _links(frame[box], params.smoothness)
    pull = np.where(trimap[box] == FOREGROUND, 1, -1).astype(np.int32) * int(CERTAIN * UNITS)
    models = None
    for _ in range(params.iterations):
        if mask.all() or not mask.any():
            break
        samples = [_sample(frame, side) for side in (mask, ~mask)]
        models = [
            m.refit(s)
            for m, s in zip(
                models or [Mixture.start(s, params.components) for s in samples], samples
            )
        ]
        pull[is_open] = (
            np.clip(models[0].log_density(terms) - models[1].log_density(terms), -1e4, 1e4) * UNITS
        )
        cut = minimum_cut(pull, links)
        changed = (cut != mask[box]).sum()
        mask[box] = cut
        if changed < 0.002 * cut.sum():
            break
    return mask


def _sample(frame: Bytes, where: Bools) -> Floats:
    at = np.flatnonzero(where)
    return monomials(frame.reshape(-1, 3)[at[:: len(at) // SAMPLES + 1]])


def _links(picture: Bytes, smoothness: float) -> NDArray[np.int32]:
    from c2f.stages.kernels.maxflow import DIRECTIONS

    height, width, _ = picture.shape
    padded = cv2.copyMakeBorder(picture, 0, 1, 1, 1, cv2.BORDER_REPLICATE)
    squares = np.empty((4, height, width), np.float32)
    for square, (dx, dy) in zip(squares, DIRECTIONS, strict=True):
        step = cv2.absdiff(picture, padded[dy : dy + height, 1 + dx : 1 + dx + width]).astype(
            np.float32
        )
        square[:] = cv2.transform(step * step, np.ones((1, 3)))
    reach = np.hypot(*np.array(DIRECTIONS, np.float32).T)[:, None, None]
    return (np.exp(squares / -(2 * squares.mean() + 1e-6)) * (smoothness * UNITS / reach)).astype(
        np.int32
    )
