"""The paper's pipeline as one would first write it, from stock library calls.

It is what c2f's speed is compared with, and shares no code with it. Run it as
`python -m benchmarks.baseline VIDEO FRAMES`. All values that the paper gives are the paper's.
"""

from collections.abc import Iterator, Sequence
from itertools import batched, islice, pairwise
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import typer
from numpy.typing import NDArray
from skimage.segmentation import slic
from sklearn.cluster import SpectralClustering

type Image = NDArray[Any]
type Floats = NDArray[np.float64]

CLIP_FRAMES, WINDOW_FRAMES = 30, 5
SPACING, ROUND_TRIP = 10, 2
"""Pixels between tracked points, and by which tracking one back may miss its start."""
MOTIONS, ALPHA, ADMM_STEPS = 5, 800, 50
SUBJECT_SHARE = 0.7
"""A group is a subject if it moves this share as far against the camera as the fastest does."""
SUPERVOXELS_A_FRAME, SUPERVOXEL_FRAMES, COMPACTNESS, SLIC_ROUNDS = 100, 5, 22, 5
GRABCUT_ROUNDS = 5
LABELS = np.array([[cv2.GC_PR_BGD, cv2.GC_FGD], [cv2.GC_BGD, cv2.GC_PR_FGD]], np.uint8)
"""A supervoxel's label, by whether it holds a background point, then a subject's point."""


def follow_grid(window: Sequence[Image]) -> Floats:
    """Track a grid by Lucas-Kanade. Returns (frames, points, 2) for the points never lost."""
    greys = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in window]
    size = np.array(greys[0].shape[::-1])
    axes = [np.arange(SPACING // 2, side, SPACING, dtype=np.float32) for side in size]
    paths = np.dstack(np.meshgrid(*axes)).reshape(1, -1, 2)
    is_kept = np.ones(paths.shape[1], bool)
    for earlier, later in pairwise(greys):
        there, status, _ = cv2.calcOpticalFlowPyrLK(earlier, later, paths[-1], paths[-1].copy())
        home, _, _ = cv2.calcOpticalFlowPyrLK(later, earlier, there, there.copy())
        came_home = np.hypot(*(home - paths[-1]).T) < ROUND_TRIP
        is_in_frame = (there == there.clip(0, size - 1)).all(axis=1)
        is_kept &= status.ravel().astype(bool) & came_home & is_in_frame
        paths = np.vstack([paths, there[None]])
    return np.asarray(paths[:, is_kept], np.float64)


def sparse_coefficients(data: Floats) -> Floats:
    """Write each column as a sparse affine combination of the others, by Elhamifar's ADMM."""
    count = data.shape[1]
    products = np.abs(data.T @ data)
    np.fill_diagonal(products, 0)
    # The fit and the constraint that columns sum to 1 are the rows of one least-squares term.
    rows = np.vstack([data / np.sqrt(products.max(axis=0).min()), np.ones(count)])
    # Woodbury's identity leaves only a small system to solve.
    solver = np.linalg.solve(np.eye(len(rows)) + rows @ rows.T, rows).T
    wanted, sparse, gap = rows.copy(), np.zeros((count, count)), np.zeros((count, count))
    for _ in range(ADMM_STEPS):
        dense = sparse - gap
        dense += solver @ (wanted - rows @ dense)
        np.fill_diagonal(dense, 0)
        wanted[-1] += 1 - dense.sum(axis=0)
        dense += gap
        # Soft thresholding: what it takes off is the next scaled multiplier.
        gap = dense.clip(-1 / ALPHA, 1 / ALPHA)
        sparse = dense - gap
    return sparse


def on_subject(paths: Floats) -> NDArray[np.bool_]:
    """Cluster (frames, points, 2) paths, and mark those whose group moves against the camera."""
    weights = np.abs(sparse_coefficients(np.vstack(list(paths.swapaxes(1, 2)))))
    weights /= weights.max(axis=0).clip(1e-12)
    clustering = SpectralClustering(MOTIONS, affinity="precomputed", random_state=0)
    groups = clustering.fit_predict(weights + weights.T + 1e-9)
    homography, _ = cv2.findHomography(paths[0], paths[-1], cv2.LMEDS)
    misses = np.hypot(*(cv2.perspectiveTransform(paths[:1], homography)[0] - paths[-1]).T)
    speeds = {group: misses[groups == group].mean() for group in set(groups)}
    needed = SUBJECT_SHARE * max(speeds.values())
    return np.isin(groups, [group for group, speed in speeds.items() if speed >= needed])


def trimaps(clip: Image) -> Image:
    """Label each supervoxel of a (T, H, W, 3) clip by the tracked points inside it."""
    frames, height, width, _ = clip.shape
    side = (height * width / SUPERVOXELS_A_FRAME) ** 0.5
    supervoxels = slic(
        clip[..., ::-1],
        n_segments=SUPERVOXELS_A_FRAME * max(frames // SUPERVOXEL_FRAMES, 1),
        compactness=COMPACTNESS,
        max_num_iter=SLIC_ROUNDS,
        spacing=(side / SUPERVOXEL_FRAMES, 1, 1),
    )
    holds = np.zeros((2, supervoxels.max() + 1), np.intp)
    for window in batched(range(frames), WINDOW_FRAMES, strict=False):
        paths = follow_grid([clip[t] for t in window])
        if len(window) > 1 and paths.shape[1] > 4 * MOTIONS:
            sides = on_subject(paths).astype(np.intp)
            for t, points in zip(window, paths.round().astype(np.intp), strict=True):
                holds[sides, supervoxels[t, points[:, 1], points[:, 0]]] = 1
    return np.asarray(LABELS[*holds][supervoxels])


def cut(frame: Image, trimap: Image) -> NDArray[np.bool_]:
    """Run GrabCut, which needs some of both labels to start from."""
    subject = cv2.GC_FGD, cv2.GC_PR_FGD
    if len(np.unique(np.isin(trimap, subject))) == 2:
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.grabCut(frame, trimap, (0, 0, 0, 0), *models, GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
    return np.isin(trimap, subject)


def read(video: Path) -> Iterator[Image]:
    capture = cv2.VideoCapture(str(video))
    while capture.grab():
        yield capture.retrieve()[1]


def main(
    video: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    frames: Annotated[int, typer.Argument(min=1)] = CLIP_FRAMES,
) -> None:
    """Segment the video's first frames, and print the share of each that its mask covers."""
    clips = batched(islice(read(video), frames), CLIP_FRAMES, strict=False)
    count = 0
    for clip in map(np.stack, clips):
        for mask in map(cut, clip, trimaps(clip), strict=True):
            print(f"frame {count}: mask {mask.mean():.1%}")
            count += 1
    if not count:
        raise typer.BadParameter(f"OpenCV reads no frame from {video}. Give a video file.")


if __name__ == "__main__":
    typer.run(main)
