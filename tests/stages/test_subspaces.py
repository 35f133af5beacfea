import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from c2f.scoring.hopkins import misclassified, score_hopkins
from c2f.stages.subspaces import SubspaceParams, _spectral_labels, cluster, self_expression

pytestmark = pytest.mark.filterwarnings("error")

PUBLISHED = {"alpha": 800, "ridge": 0, "dimensions": 0, "sharpness": 0}
BOTH_METHODS = pytest.mark.parametrize(
    "params", [SubspaceParams(), SubspaceParams(**PUBLISHED)], ids=["default", "published"]
)


def scene(groups=2, each=15, frames=6, noise=0.1):
    """Rigid bodies that overlap in the picture, each seen by its own affine camera."""
    rng = np.random.default_rng(0)
    truth = np.arange(groups * each) % groups
    shape = np.column_stack([rng.normal(0, 40, (len(truth), 3)), np.full(len(truth), 100)])
    cameras = np.eye(4, 2) + rng.normal(0, 0.1, (groups, frames, 4, 2)).cumsum(axis=1)
    tracks = np.einsum("nk,nfkd->nfd", shape, cameras[truth]) + 200
    return tracks + rng.normal(0, noise, tracks.shape), truth


def objectives(tracks, coefficients, params):
    """Each point's objective, over the frames in which it was seen, with the best outliers."""
    points = tracks.reshape(len(tracks), -1) / params.noise
    weights = coefficients / coefficients.sum(axis=1, keepdims=True, dtype=float)
    error = np.abs(np.nan_to_num(points - weights @ np.nan_to_num(points)))
    noise = np.minimum(error, params.outliers or np.inf)
    fit = noise**2 / 2 + params.outliers * (error - noise)
    return (np.abs(weights) + params.ridge / 2 * weights**2).sum(axis=1) + fit.sum(axis=1)


@pytest.mark.parametrize("ridge", [0, 5])
@pytest.mark.parametrize("damage", ["none", "outliers", "missing"])
def test_fast_solver_matches_cvxpy(ridge, damage):
    tracks, truth = scene()
    if damage == "outliers":
        tracks[[0, 1, 2], [1, 3, 5], 0] += 60
    if damage == "missing":
        tracks[:4, -2:] = tracks[4:6, 0] = np.nan
    fast = SubspaceParams(noise=2, ridge=ridge, dimensions=0, outliers=damage == "outliers")
    exact = fast.model_copy(update={"solver": "exact"})

    ours, theirs = self_expression(tracks, fast), self_expression(tracks, exact)
    assert not ours.diagonal().any()
    assert ours.sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert objectives(tracks, ours, fast) == pytest.approx(
        objectives(tracks, theirs, fast), rel=1e-5
    )
    if ridge:
        assert ours == pytest.approx(theirs, abs=1e-3)
    labels = cluster(tracks, 2, fast)
    assert misclassified(labels, cluster(tracks, 2, exact)) == 0
    assert misclassified(labels, truth) < 5


@pytest.mark.parametrize("outliers", [0, 1])
def test_coefficients_stay_affine_with_vanishing_noise_and_no_ridge(outliers):
    params = SubspaceParams(noise=1e-30, ridge=0, outliers=outliers)
    assert self_expression(scene()[0], params).sum(axis=1) == pytest.approx(1, abs=0.01)


def test_alpha_has_its_published_scale():
    tracks, _ = scene()
    points = tracks.reshape(len(tracks), -1)
    mu = min(max(abs(a @ b) for b in points if (a != b).any()) for a in points)
    by_alpha = self_expression(tracks, SubspaceParams(alpha=800))
    by_noise = self_expression(tracks, SubspaceParams(noise=np.sqrt(mu / 800)))
    assert by_alpha == pytest.approx(by_noise, abs=1e-4)


@BOTH_METHODS
@pytest.mark.parametrize("groups", [2, 5])
def test_finds_rigid_bodies(params, groups):
    tracks, truth = scene(groups, each=60, frames=10)
    assert misclassified(cluster(tracks, groups, params), truth) <= 2


def test_finds_many_well_separated_groups():
    tracks, truth = scene(12, each=30)
    tracks[:, -1] += 2000 * np.column_stack([np.cos(truth / 2), np.sin(truth / 2)])
    assert misclassified(cluster(tracks, 12, SubspaceParams(noise=1)), truth) < 1


def test_separates_long_chains_whose_eigenvalues_crowd_together():
    ring = np.roll(np.eye(150, dtype=np.float32), 1, axis=0)
    affinity = np.kron(np.eye(3, dtype=np.float32), ring + ring.T)
    assert misclassified(_spectral_labels(affinity, 3), np.arange(450) // 150) == 0


@BOTH_METHODS
@pytest.mark.parametrize(
    "tracks",
    [
        pytest.param(np.empty((0, 5, 2)), id="no points"),
        pytest.param(scene(each=1)[0], id="fewer points than groups"),
        pytest.param(scene(each=2)[0], id="one point more than groups"),
        pytest.param(np.full((40, 5, 2), 7.0), id="identical"),
        pytest.param(np.zeros((40, 5, 2)), id="all at the origin"),
        pytest.param(np.indices((8, 8)).T.reshape(-1, 1, 2).repeat(5, 1) * 10.0, id="still"),
        pytest.param(scene(frames=1)[0], id="one frame"),
        pytest.param(np.full((40, 5, 2), np.nan), id="never seen"),
        pytest.param(np.where(np.eye(6)[..., None], np.nan, scene(each=3)[0]), id="no sources"),
    ],
)
def test_degenerate_input_gives_labels(params, tracks):
    labels = cluster(tracks.astype(np.float32), 3, params)
    assert labels.shape == (len(tracks),)
    assert set(labels) <= {0, 1, 2}


def test_is_deterministic_across_threads_and_leaves_its_input_alone():
    tracks, _ = scene(3, each=100, noise=2)
    tracks[:10, -1] = np.nan
    tracks.flags.writeable = False
    first = cluster(tracks, 8, SubspaceParams()).tolist()
    with ThreadPoolExecutor(2) as pool:
        others = pool.map(lambda _: cluster(tracks, 8, SubspaceParams()).tolist(), range(4))
    assert list(others) == [first] * 4


def test_refuses_wrong_shapes_and_no_groups():
    with pytest.raises(ValueError, match=r"\(N, F, 2\), got \(4, 10\)"):
        cluster(np.zeros((4, 10)), 2, SubspaceParams())
    with pytest.raises(ValueError, match="at least one group"):
        cluster(np.zeros((4, 5, 2)), 0, SubspaceParams())


def test_misclassified_pairs_the_groups_first():
    assert misclassified(np.array([1, 1, 0, 0]), np.array([1, 1, 2, 2])) == 0
    assert misclassified(np.array([0, 0, 0, 1]), np.array([2, 2, 1, 1])) == 25


def test_scores_the_named_sets_and_explains_bad_ones(tmp_path):
    params = SubspaceParams()
    with pytest.raises(ValueError, match="pass the folder of Hopkins155"):
        list(score_hopkins(tmp_path, params))
    for name in ("good", "bad"):
        (tmp_path / name).mkdir()
    tracks, truth = scene()
    x = np.vstack([tracks.transpose(2, 0, 1), np.ones((1, *tracks.shape[:2]))])
    savemat(tmp_path / "good/good_truth.mat", {"x": x, "s": truth[:, None] + 1})
    (tmp_path / "bad/bad_truth.mat").write_bytes(b"not a matrix")

    [score] = score_hopkins(tmp_path, params, ["good"])
    assert (score.name, score.motions, score.misclassified) == ("good", 2, 0)
    with pytest.raises(ValueError, match="has no set other"):
        list(score_hopkins(tmp_path, params, ["other"]))
    with pytest.raises(ValueError, match=r"bad_truth\.mat is not a Hopkins155 set"):
        list(score_hopkins(tmp_path, params))


@pytest.mark.skipif("C2F_DATA" not in os.environ, reason="C2F_DATA names no folder of data")
def test_hopkins155_stays_near_the_published_0_55_percent_misclassified():
    scores = list(score_hopkins(Path(os.environ["C2F_DATA"]) / "hopkins155", SubspaceParams()))
    assert len(scores) == 155
    assert np.mean([score.misclassified for score in scores]) < 0.6
