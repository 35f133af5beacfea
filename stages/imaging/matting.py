"""Soften a hard mask at full size, and take the old background's colour out of its edge."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bools, Bytes, Floats, Indices
from c2f.stages.imaging.arrays import around, from_bytes, to_bytes
from c2f.stages.kernels.matting import colour_moments, sample, solve_alpha

type Channels = NDArray[np.uint8] | NDArray[np.uint16]

# The band along the mask's edge in which alpha may change.
_LEAST_RADIUS = 5  # In pixels.
_RADII_A_SIDE = 120  # In a larger picture, the shorter side is this many radii.

# The guess by colour. Contrast is how far the subject's colour lies from the background's, in
# squared standard deviations.
_NOISE = 9.0  # The least variance of a colour, in levels squared.
_CLEAR = 200.0  # Contrast levels off at this value.
_SCATTER = 0.7  # A guess within about half this many deviations of 0 or 1 counts as 0 or 1.
_COLOUR_TRUST = 0.05  # The guess's weight for each unit of contrast. Smoothness weighs 1.

# The guess by distance from the edge, from how this frame's edges fade on average.
_MOST_VOTE = 30  # The most contrast that one pixel weighs in that average.
_PROFILE_BOOST = 1.03  # Makes an average that is nearly pure wholly pure.
_PROFILE_TRUST = 0.06  # The guess's weight, before dividing by how far from pure the average is.
_BEYOND_PURE = 1.007  # That distance is measured from here, which keeps the weight finite.

# Smoothing the guesses.
_RIDGE = 25.0  # Colours that vary less than this within 3x3 pixels do not make alpha vary.
_STEPS = 3  # Of conjugate gradients.
_STEEPNESS = 1.01  # Alpha is stretched away from one half by this factor at high contrast,
_HAZE, _HAZE_CONTRAST = 2.4, 4  # and by HAZE / (contrast + HAZE_CONTRAST) more at low contrast.

# Colours of the cut-out.
_BLEED = 4  # Pixels of colour around the subject, for encoders and scalers that mix neighbours.
_FAR = 2  # A depth that `colour_moments` skips.
_PURITY = np.asarray(np.linspace(-1, 1, 256) ** 5, np.float32)  # The depth for each alpha.
_COARSER = 0.02  # The weight of each coarser level of the pyramid that fills holes.
_WINDOW, _SIGMA = (7, 7), 0.8  # Of the blur that pools neighbouring cells' colours.

_PRODUCTS = [[4, 5, 6], [5, 7, 8], [6, 8, 9]]  # Where `colour_moments` has rr, rg, ... bb.
_SQUARE_SHARE = 0.41  # Squares and crosses in this proportion add up to a nearly round octagon.


def matte(picture: Channels, mask: Bytes) -> Bytes:
    """Alpha for (H, W, 3) RGB, from a mask of 0 and 255. Only a band along its edge changes."""
    if picture.shape != (*mask.shape, 3):
        raise ValueError(f"Need (H, W, 3) and (H, W), got {picture.shape} and {mask.shape}")
    alpha, radius = mask.copy(), _band_radius(mask)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    edge = np.asarray(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, cross), np.uint8)
    if box := around(edge, 2 * radius):
        alpha[box] = _matte(_eight_bits(picture[box]), mask[box], edge[box], radius)
    return alpha


def grow(alpha: Bytes, pixels: int) -> Bytes:
    """Move the edge outwards, or inwards if `pixels` is negative."""
    squares = round(abs(pixels) * _SQUARE_SHARE)
    operation = cv2.MORPH_DILATE if pixels > 0 else cv2.MORPH_ERODE
    for shape, times in (cv2.MORPH_RECT, squares), (cv2.MORPH_CROSS, abs(pixels) - squares):
        element = cv2.getStructuringElement(shape, (3, 3))
        alpha = np.asarray(cv2.morphologyEx(alpha, operation, element, iterations=times), np.uint8)
    return alpha


def feather(alpha: Bytes, pixels: float) -> Bytes:
    """Blur the edge over about `pixels` each way."""
    return np.asarray(cv2.GaussianBlur(alpha, (0, 0), pixels / 2), np.uint8) if pixels else alpha


def cut_out(picture: Channels, alpha: Bytes, soft: Bytes) -> Channels:
    """Return (H, W, 4) RGBA that is not premultiplied, with `soft` as its alpha.

    `alpha` is the subject's share of each pixel, and `soft` is the same after any feathering.

    Partly clear pixels get the subject's own colour. Wholly clear ones are black, apart from a
    thin rim, so that the background cannot be recovered from the result.
    """
    white = np.iinfo(picture.dtype).max
    result: NDArray[Any] = np.zeros((*alpha.shape, 4), picture.dtype)
    cell = _band_radius(alpha)
    if box := around(soft, cell):
        shown = cv2.dilate(soft[box], np.ones((2 * _BLEED + 1,) * 2, np.uint8))
        rgba = cv2.copyTo(cv2.cvtColor(picture[box], cv2.COLOR_RGB2RGBA), shown)
        mixed = (shown > 0) & (alpha[box] < 255)
        if mixed.any():
            y, x = (points := _points(mixed)).T
            colours = _unmix(picture[box], alpha[box], mixed, points, cell)
            rgba[y, x, :3] = np.clip(colours + 0.5, 0, white)
        rgba[..., 3] = soft[box] * picture.dtype.type(white // 255)
        result[box] = rgba
    return result


def local_colours(sums: Floats) -> Floats:
    """Mean colours from (H, W, 4) sums of weight and weighted RGB. Holes fill from their rims."""
    spread = _spread(sums)
    return np.asarray(spread[..., 1:] / (spread[..., :1] + np.float32(1e-30)), np.float32)


def _spread(sums: Floats) -> Floats:
    height, width, _ = sums.shape
    if height == width == 1:
        return sums
    coarse = _spread(np.asarray(cv2.pyrDown(sums), np.float32))
    return np.asarray(sums + _COARSER * cv2.pyrUp(coarse)[:height, :width], np.float32)


def _band_radius(plane: Bytes) -> int:
    return max(_LEAST_RADIUS, round(min(plane.shape) / _RADII_A_SIDE))


def _matte(picture: Bytes, mask: Bytes, edge: Bytes, radius: int) -> Bytes:
    """Guess each pixel from its colour and its distance, then smooth by closed-form matting."""
    distance = cv2.distanceTransform(~edge, cv2.DIST_L2, 3) + np.float32(0.5)
    depth = np.asarray(distance * (mask * np.float32(2 / 255) - 1) / radius, np.float32)
    y, x = (points := _points(distance < radius)).T
    depths = depth[y, x]

    by_colour, contrast = _guess_by_colour(picture, depth, points, radius)
    # Learn how this frame's edges fade with distance, so that sharp ones stay sharp on any texture.
    rings, weights = distance[y, x].astype(np.intp), np.minimum(contrast, _MOST_VOTE)
    purity = np.clip(0.5 + np.sign(depths) * (by_colour - 0.5), -0.5, 1.5)
    profile = (np.bincount(rings, weights * purity) + 1) / (np.bincount(rings, weights) + 1)
    expected = np.clip(profile * _PROFILE_BOOST, 0.5, 1).astype(np.float32)[rings]
    by_distance = 0.5 + np.sign(depths) * (expected - 0.5)

    by_colour = np.clip(0.5 + (by_colour - 0.5) * (1 + _SCATTER / np.sqrt(contrast)), 0, 1)
    colour_trust = _COLOUR_TRUST * contrast
    trust = colour_trust + _PROFILE_TRUST / (_BEYOND_PURE - expected) + depths**2
    guess = by_distance + (by_colour - by_distance) * colour_trust / trust

    alpha = from_bytes(mask)
    windows = _points(distance[1:-1, 1:-1] < radius + 1) + 1
    solve_alpha(picture, alpha, points, guess, trust, windows, _RIDGE, _STEPS)
    # At low contrast, an alpha near one half mostly means "unknown", and would show as a haze.
    steepness = _STEEPNESS + _HAZE / (contrast + _HAZE_CONTRAST)
    result = mask.copy()
    result[y, x] = to_bytes(0.5 + (alpha[y, x] - 0.5) * steepness)
    return result


def _guess_by_colour(
    picture: Bytes, depth: Floats, points: Indices, cell: int
) -> tuple[Floats, Floats]:
    """Place each colour between the local background's and subject's, by Fisher's discriminant.

    Also returns the contrast between those two: the inverse of the guess's variance.
    """
    sums = _blur(colour_moments(picture, depth, cell))
    both = sums[..., 0].min(axis=2) > 1e-6
    moments = sums[both].astype(np.float64)
    moments /= moments[..., :1]
    means = moments[..., 1:4]
    covariance = (moments[..., _PRODUCTS] - means[..., None] * means[..., None, :]).mean(axis=1)
    gap = means[:, 1] - means[:, 0]
    axis = np.linalg.solve(covariance + _NOISE * np.eye(3), gap[..., None])[..., 0]
    contrast = np.vecdot(axis, gap)
    models = np.zeros((*both.shape, 5), np.float32)
    models[both] = np.column_stack([axis, -np.vecdot(axis, means[:, 0]), contrast])
    models /= 1 + models[..., 4:] / _CLEAR

    local = sample(models, cell, points)
    projection = np.einsum("nc,nc->n", local[:, :3], picture[*points.T]) + local[:, 3]
    contrast = local[:, 4] + np.float32(1e-6)
    return projection / contrast, contrast


def _unmix(picture: Channels, alpha: Bytes, mixed: Bools, points: Indices, cell: int) -> Floats:
    """The subject's colour at `points`, by Forte and Pitié's blur fusion."""
    near = cv2.dilate(mixed.view(np.uint8), np.ones((2 * cell + 1,) * 2, np.uint8))
    purity = np.full(alpha.shape, _FAR, np.float32)
    cv2.copyTo(cv2.LUT(alpha, _PURITY), near, purity)
    sums = _blur(colour_moments(_eight_bits(picture), purity, cell)[..., :4])
    means = np.dstack([local_colours(sums[:, :, side]) for side in (0, 1)])
    local = sample(means * np.float32(np.iinfo(picture.dtype).max / 255), cell, points)
    behind, own = local[:, :3], local[:, 3:]
    share = from_bytes(alpha[*points.T])[:, None]
    unexplained = picture[*points.T] - behind - share * (own - behind)
    return np.asarray(own + share * unexplained, np.float32)


def _blur(sums: Floats) -> Floats:
    flat = sums.reshape(*sums.shape[:2], -1)
    return np.asarray(cv2.GaussianBlur(flat, _WINDOW, _SIGMA), np.float32).reshape(sums.shape)


def _points(where: Bools) -> Indices:
    """The (N, 2) positions of the true pixels, each y then x."""
    return np.column_stack(np.divmod(np.flatnonzero(where), max(1, where.shape[1])))


def _eight_bits(picture: Channels) -> Bytes:
    return np.asarray(cv2.convertScaleAbs(picture, alpha=255 / np.iinfo(picture.dtype).max))
