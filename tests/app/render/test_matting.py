import cv2
import numpy as np
import pytest

from c2f.stages.imaging.matting import cut_out, matte
from c2f.stages.kernels.matting import colour_moments, sample, solve_alpha

SHAPE = 180, 240
EDGES = {
    "sharp": lambda solid: cv2.GaussianBlur(solid, (0, 0), 0.7),
    "soft": lambda solid: cv2.GaussianBlur(solid, (0, 0), 2),
    "defocused": lambda solid: cv2.GaussianBlur(solid, (0, 0), 4),
    "moving": lambda solid: cv2.blur(solid, (9, 1)),
}


def texture(rng, mean):
    noise = cv2.GaussianBlur(rng.normal(size=(*SHAPE, 3)), (0, 0), 3)
    return np.clip(mean + noise * 25 / noise.std(), 0, 255)


def composite(edge):
    """A textured figure with a thin arm on another texture: picture, alpha, its own colours."""
    rng = np.random.default_rng(0)
    solid = cv2.ellipse(np.zeros(SHAPE, np.float32), (110, 90), (70, 45), 25, 0, 360, 1, -1)
    alpha = EDGES[edge](cv2.line(solid, (110, 90), (215, 25), 1, 7))[..., None]
    front, back = texture(rng, (170, 110, 90)), texture(rng, (70, 140, 110))
    picture = alpha * front + (1 - alpha) * back + rng.normal(0, 2, front.shape)
    return np.clip(picture, 0, 255).round().astype(np.uint8), alpha[..., 0], front


@pytest.mark.parametrize("shift", [0, 2])
@pytest.mark.parametrize("edge", EDGES)
def test_the_matte_beats_the_hard_mask_by_a_quarter(edge, shift):
    picture, alpha, _ = composite(edge)
    mask = np.roll(alpha > 0.5, shift, axis=1).astype(np.uint8) * 255
    soft, hard = (np.abs(each / 255 - alpha).sum() for each in (matte(picture, mask), mask))
    print(f"{edge}, mask off by {shift}: {1 - soft / hard:.0%} less error")
    assert soft < 0.75 * hard


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_the_old_background_leaves_the_edge(scale):
    picture, alpha, front = composite("soft")
    found = matte(picture * scale, (alpha > 0.5).astype(np.uint8) * 255)
    rgba = cut_out(picture * scale, found, found) / scale
    edge = (found > 25) & (found < 230)
    halo, before = (
        abs((each - front)[edge].mean(axis=0)).max() for each in (rgba[..., :3], picture)
    )
    assert halo < before / 4
    assert np.array_equal(rgba[found == 255, :3], picture[found == 255])
    assert np.array_equal(rgba[..., 3], found)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (9, 2), (30, 40)])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_flat_picture_of_any_size_keeps_its_mask_and_colour(shape, share):
    picture, mask = np.full((*shape, 3), 90, np.uint8), np.zeros(shape, np.uint8)
    mask[:, : round(shape[1] * share)] = 255
    alpha = matte(picture, mask)
    assert np.array_equal(alpha > 127, mask > 0)
    assert (cut_out(picture, alpha, alpha)[alpha > 0, :3] == 90).all()


def test_the_solver_matches_a_dense_matting_laplacian():
    rng = np.random.default_rng(0)
    picture = rng.integers(0, 255, (5, 6, 3), np.uint8)
    pixels = np.arange(30).reshape(5, 6)
    windows = np.argwhere(np.ones((3, 4))) + 1
    laplacian = np.zeros((30, 30))
    for y, x in windows:
        ids = pixels[y - 1 : y + 2, x - 1 : x + 2].ravel()
        design = np.column_stack([picture.reshape(30, 3)[ids], np.ones(9)])
        fit = design @ np.linalg.solve(design.T @ design + np.diag([25, 25, 25, 0]), design.T)
        laplacian[np.ix_(ids, ids)] += np.eye(9) - fit
    alpha = rng.random((5, 6), np.float32)
    guess, trust = rng.random((2, 20), np.float32)
    known = laplacian[:20, 20:] @ alpha.ravel()[20:]
    expected = np.linalg.solve(laplacian[:20, :20] + np.diag(trust), trust * guess - known)
    solve_alpha(picture, alpha, np.argwhere(pixels < 20), guess, trust, windows, 25.0, 60)
    assert alpha.ravel()[:20] == pytest.approx(expected, abs=1e-4)


def test_sampling_matches_opencv():
    grid = np.random.default_rng(0).random((3, 4, 2), np.float32)
    values = sample(grid, 5, np.argwhere(np.ones((15, 20))))
    assert values.reshape(15, 20, 2) == pytest.approx(cv2.resize(grid, (20, 15)), abs=1e-5)


def test_moments_weigh_pixels_by_depth():
    picture = np.array([[(1, 2, 3), (4, 5, 6), (7, 8, 9)]], np.uint8)
    [[[behind, subject]]] = colour_moments(picture, np.array([[1.2, -0.5, 2]], np.float32), 3)
    assert subject.tolist() == [1, 1, 2, 3, 1, 2, 3, 4, 6, 9]
    assert (behind * 16).tolist() == [1, 4, 5, 6, 16, 20, 24, 25, 30, 36]
