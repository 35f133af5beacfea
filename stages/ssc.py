"""Group each window's trajectories by motion, and say which groups move against the camera."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from c2f.stages.contract.clip import Clip
from c2f.stages.contract.needs import stage
from c2f.stages.contract.types import Bools, Floats, Indices
from c2f.stages.imaging.drift import drift
from c2f.stages.subspaces import SubspaceParams, cluster

POINTS_A_GROUP = 4
"""A window with fewer points than this for each group is not clustered."""
CLEAR = 4
"""A subject must move this many times as fast as the median point, which shows only noise and
parallax."""


class SscParams(SubspaceParams):
    groups: int = Field(
        default=5,
        ge=2,
        le=50,
        description="How many groups the tracked points of each window of frames are split into.",
    )
    least_motion: float = Field(
        default=0.25,
        gt=0,
        le=100,
        description="Pixels a frame that a group must move against the camera to be a subject.",
    )
    share: float = Field(
        default=0.5,
        gt=0,
        le=1,
        description="A group is a subject only if it moves at least this share as fast as the "
        "fastest group; lower keeps slower subjects.",
    )


@stage("ssc", margin=30)
def ssc(tracks: Floats, starts: Bools, clip: Clip, params: SscParams) -> dict[str, NDArray[Any]]:
    """Cluster the tracked points by motion, and score each for moving against the camera.

    tracks: (T, N, 2). starts: (T,). Returns (own, N) groups, and (own, N) scores from 0 to 1.
    """
    groups = np.full(tracks.shape[:2], -1, np.int8)
    subject = np.zeros(tracks.shape[:2], np.float32)
    for start, stop in pairwise([*np.flatnonzero(starts), len(tracks)]):
        whole = np.flatnonzero(np.isfinite(tracks[stop - 1, :, 0]))
        is_own = start < clip.own.stop and stop > clip.own.start
        if is_own and stop - start > 1 and len(whole) >= POINTS_A_GROUP * params.groups:
            groups[start:stop, whole], subject[start:stop, whole] = _group(
                tracks[start:stop, whole], params
            )
    return {"data": groups[clip.own], "subject": subject[clip.own]}


def _group(paths: Floats, params: SscParams) -> tuple[Indices, Floats]:
    labels = np.unique(cluster(paths.swapaxes(0, 1), params.groups, params), return_inverse=True)[1]
    speed = drift(paths[0], paths[-1]) / (len(paths) - 1)
    by_group = np.array([np.median(speed[labels == group]) for group in range(labels.max() + 1)])
    needed = max(params.share * by_group.max(), params.least_motion, CLEAR * np.median(speed))
    # A point that moves with the background is no subject, whatever its group does.
    shown = np.minimum(by_group[labels], 2 * speed)
    return labels, (shown**2 / (shown**2 + needed**2)).astype(np.float32)
