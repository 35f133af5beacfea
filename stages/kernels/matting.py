"""Per-pixel loops of matting. Pictures are (H, W, 3), and a grid's cells are `cell` pixels wide."""

import numpy as np
from numba import njit

from c2f.stages.contract.types import Bytes, Floats, Indices

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def colour_moments(picture: Bytes, depth: Floats, cell: int) -> Floats:
    """Sums of 1, the colour and its products for each cell: (rows, columns, 2, 10).

    `depth` is positive in the subject, and is 1 or -1 at the rim of the band. The background comes
    first. Pixels near the edge may be mixed, so they count only where there are no others.
    """
    height, width = depth.shape
    moments = np.zeros((-(-height // cell), -(-width // cell), 2, 10), np.float32)
    _add_moments(picture, depth, cell, moments)
    return moments


def sample(grid: Floats, cell: int, points: Indices) -> Floats:
    """Interpolate (rows, columns, C) at (N, 2) pixels, each y then x. Returns (N, C)."""
    values = np.empty((len(points), grid.shape[2]), np.float32)
    _sample(grid, cell, points, values)
    return values


def solve_alpha(
    picture: Bytes,
    alpha: Floats,
    points: Indices,
    guess: Floats,
    trust: Floats,
    windows: Indices,
    ridge: float,
    steps: int,
) -> None:
    """Change `alpha` at `points` to minimise a'La + sum(trust * (a - guess)²).

    L is Levin's matting Laplacian over the 3x3 `windows`, given by their centres, none of which
    may lie on the border. Takes `steps` of conjugate gradients from the guess.
    """
    width = alpha.shape[1]
    unknown, centres = (each[:, 0] * width + each[:, 1] for each in (points, windows))
    around = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()
    colours = np.empty((len(centres), 3, 9), np.float32)
    _whiten(picture.reshape(-1, 3), centres, around, ridge, colours)
    _conjugate_gradients(alpha.reshape(-1), unknown, guess, trust, centres, around, colours, steps)


@kernel
def _add_moments(picture: Bytes, depth: Floats, cell: int, moments: Floats) -> None:
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            distance = abs(depth[y, x])
            if distance > 1.5:
                continue
            weight = min(distance, np.float32(1)) ** 4
            r, g, b = (
                np.float32(picture[y, x, 0]),
                np.float32(picture[y, x, 1]),
                np.float32(picture[y, x, 2]),
            )
            row, column, side = y // cell, x // cell, int(depth[y, x] > 0)
            terms = (np.float32(1), r, g, b, r * r, r * g, r * b, g * g, g * b, b * b)
            for term in range(10):
                moments[row, column, side, term] += weight * terms[term]


@kernel
def _sample(grid: Floats, cell: int, points: Indices, values: Floats) -> None:
    rows, columns, channels = grid.shape
    for n in range(len(points)):
        y = min(max((points[n, 0] + 0.5) / cell - 0.5, 0), rows - 1)
        x = min(max((points[n, 1] + 0.5) / cell - 0.5, 0), columns - 1)
        top, left = int(y), int(x)
        bottom, right = min(top + 1, rows - 1), min(left + 1, columns - 1)
        down, across = y - top, x - left
        for c in range(channels):
            upper = grid[top, left, c] * (1 - across) + grid[top, right, c] * across
            lower = grid[bottom, left, c] * (1 - across) + grid[bottom, right, c] * across
            values[n, c] = upper * (1 - down) + lower * down


@kernel
def _whiten(pixels: Bytes, centres: Indices, around: Indices, ridge: float, out: Floats) -> None:
    """Each window's colours, centred and whitened, so that its Laplacian is I - 1/9 - Z'Z."""
    for k in range(len(centres)):
        for c in range(3):
            mean = np.float32(0)
            for i in range(9):
                out[k, c, i] = pixels[centres[k] + around[i], c]
                mean += out[k, c, i]
            for i in range(9):
                out[k, c, i] -= mean / np.float32(9)
        rr = gg = bb = np.float32(ridge)
        rg = rb = gb = np.float32(0)
        for i in range(9):
            r, g, b = out[k, 0, i], out[k, 1, i], out[k, 2, i]
            rr, rg, rb = rr + r * r, rg + r * g, rb + r * b
            gg, gb, bb = gg + g * g, gb + g * b, bb + b * b
        # Solve by the Cholesky factor of the covariance.
        first = np.float32(1) / np.sqrt(rr)
        rg, rb = rg * first, rb * first
        second = np.float32(1) / np.sqrt(gg - rg * rg)
        gb = (gb - rg * rb) * second
        third = np.float32(1) / np.sqrt(bb - rb * rb - gb * gb)
        for i in range(9):
            r = out[k, 0, i] * first
            g = (out[k, 1, i] - rg * r) * second
            out[k, 0, i], out[k, 1, i] = r, g
            out[k, 2, i] = (out[k, 2, i] - rb * r - gb * g) * third


@kernel
def _laplacian(
    values: Floats, centres: Indices, around: Indices, colours: Floats, out: Floats
) -> None:
    """Add L @ values to `out`."""
    for k in range(len(centres)):
        mean = r = g = b = np.float32(0)
        for i in range(9):
            value = values[np.uintp(centres[k] + around[i])]
            mean += value
            r += value * colours[k, 0, i]
            g += value * colours[k, 1, i]
            b += value * colours[k, 2, i]
        mean /= np.float32(9)
        for i in range(9):
            at = np.uintp(centres[k] + around[i])
            fitted = mean + r * colours[k, 0, i] + g * colours[k, 1, i] + b * colours[k, 2, i]
            out[at] += values[at] - fitted


@kernel
def _conjugate_gradients(
    alpha: Floats,
    unknown: Indices,
    guess: Floats,
    trust: Floats,
    centres: Indices,
    around: Indices,
    colours: Floats,
    steps: int,
) -> None:
    count = len(unknown)
    direction, product = np.zeros_like(alpha), np.zeros_like(alpha)
    residual, scale = np.empty_like(guess), np.empty_like(guess)
    for n in range(count):
        alpha[unknown[n]] = guess[n]
    _laplacian(alpha, centres, around, colours, product)
    for n in range(count):
        residual[n] = -product[unknown[n]]
        scale[n] = 1 / (trust[n] + 6)  # L's diagonal lies between 5 and 8.
    previous = 1.0
    for _ in range(steps):
        size = 0.0
        for n in range(count):
            size += residual[n] * scale[n] * residual[n]
        if size < 1e-12:
            return
        for n in range(count):
            at = unknown[n]
            direction[at] = residual[n] * scale[n] + size / previous * direction[at]
            product[at] = trust[n] * direction[at]
        _laplacian(direction, centres, around, colours, product)
        curvature = 0.0
        for n in range(count):
            curvature += direction[unknown[n]] * product[unknown[n]]
        for n in range(count):
            alpha[unknown[n]] += size / curvature * direction[unknown[n]]
            residual[n] -= size / curvature * product[unknown[n]]
        previous = size
