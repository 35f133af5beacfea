import cv2
import numpy as np
import pytest
from skimage.segmentation import slic as reference
from sklearn.metrics import adjusted_rand_score

from c2f.stages.contract.clip import Clip
from c2f.stages.kernels.slic import slic
from c2f.stages.supervoxels import SupervoxelsParams, supervoxels


def blobs(seed, shape=(16, 48, 64)):
    """(T, 5, H, W) features with smooth colours and no motion."""
    noise = np.random.default_rng(seed).normal(size=(3, 3, 6, 8))
    features = np.zeros((shape[0], 5, *shape[1:]), np.int16)
    for t in range(shape[0]):
        planes = noise[0] + noise[1] * t / 16 + noise[2] * (t / 16) ** 2
        features[t, :3] = [30 * cv2.resize(plane, shape[:0:-1]) for plane in planes]
    return features


def pieces(frame):
    """The area of every connected piece of every label."""
    masks = ((frame == label).view(np.uint8) for label in np.unique(frame))
    stats = (cv2.connectedComponentsWithStats(mask, connectivity=4)[2] for mask in masks)
    return np.concatenate([each[1:, cv2.CC_STAT_AREA] for each in stats])


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_scikit_image_where_their_settings_coincide(seed):
    features, side, regularity = blobs(seed), 8, 40
    colours = np.moveaxis(features[:, :3], 1, -1).astype(float)
    expected = reference(
        colours,
        n_segments=colours[..., 0].size // side**3,
        compactness=regularity / np.ptp(colours),  # It scales colours to a range of 1.
        max_num_iter=10,
        convert2lab=False,
        enforce_connectivity=False,
    )

    found = slic(features, side, side, [1, *[(side / regularity) ** 2] * 3, 0, 0], 10)

    assert len(np.unique(found)) == len(np.unique(expected))
    assert adjusted_rand_score(found.ravel(), expected.ravel()) > 0.8


def test_motion_parts_what_colour_cannot():
    features = np.zeros((4, 5, 16, 32), np.int16)
    features[:, 3, :, :11] = 50
    labels = slic(features, 8, 4, [1, 1, 1, 1, 1, 1], 5)
    assert not set(labels[..., :11].ravel()) & set(labels[..., 11:].ravel())


def test_small_fragments_are_merged():
    features = blobs(0)
    features[:, :3] += np.random.default_rng(0).integers(-25, 25, features[:, :3].shape, np.int16)
    loose, merged = (slic(features, 12, 4, [1] + [0.05] * 5, 5, least)[5] for least in (0, 8))
    assert (pieces(loose) < 8).sum() > 50
    assert (pieces(merged) < 8).sum() <= 1  # The first piece has no settled neighbour.


@pytest.mark.parametrize("cut", [1, 4, 8])
def test_no_supervoxel_crosses_a_cut(cut):
    frames, flow = np.zeros((9, 48, 48, 3), np.uint8), np.zeros((9, 2, 24, 24, 2), np.int16)
    clip = Clip(range(9), slice(0, 9), 0, np.arange(9.0), 30, (48, 48))
    labels = supervoxels(frames, flow, np.arange(9) == cut, clip, SupervoxelsParams(count=9))
    assert labels[:cut].max() < labels[cut:].min()
