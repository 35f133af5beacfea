"""Full-covariance Gaussian mixtures of colours, as GrabCut uses them."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from c2f.stages.contract.types import Bools, Bytes, Floats, Indices

UPPER = np.triu_indices(4)
"""The ten pairs that can be made from 1, r, g and b."""
VARIANCE_FLOOR = 4 / 128**2
"""Added to each channel's variance, so that a flat colour still has a Gaussian."""
TERMS = 10


def samples(picture: Bytes, where: Bools, count: int | None = None) -> Floats:
    """Some of a picture's colours: all in `where`, or about `count` of them.

    Returns (10, N): for each colour, the products of all pairs from 1, r, g and b. A Gaussian's
    log-density is a weighted sum of these terms, so one matrix product evaluates a mixture.
    """
    at = np.flatnonzero(where)
    if count:
        colours = picture[np.divmod(at[:: len(at) // count + 1], where.shape[1])]
    else:
        colours = picture.reshape(-1, 3).take(at, axis=0)
    terms = np.empty((TERMS, len(colours)), np.float32)
    terms[0] = 1
    np.multiply(colours.T, np.float32(1 / 128), out=terms[1:4])
    terms[1:4] -= 1
    for row in range(4, TERMS):
        np.multiply(terms[UPPER[0][row]], terms[UPPER[1][row]], out=terms[row])
    return terms


@dataclass(frozen=True)
class Mixture:
    coefficients: Floats
    """(K, 10): for each Gaussian, the factors of the terms in its weighted log-density."""

    @classmethod
    def start(cls, terms: Floats, components: int) -> Self:
        """Begin with the clusters that k-means finds."""
        cv2.setRNGSeed(0)
        colours, rounds = terms[1:4].T.copy(), (cv2.TERM_CRITERIA_COUNT, 5, 0)
        count = min(components, len(colours))
        _, labels, _ = cv2.kmeans(colours, count, None, rounds, 1, cv2.KMEANS_PP_CENTERS)
        return cls.fit(terms, labels.ravel().astype(np.intp))

    @classmethod
    def fit(cls, terms: Floats, labels: Indices) -> Self:
        """Estimate one Gaussian from the samples of each label."""
        sums = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32) @ terms.T
        sums = sums[sums[:, 0] > 0].astype(np.float64)
        moments = np.empty((len(sums), 4, 4))
        moments[:, *UPPER] = moments[:, *UPPER[::-1]] = sums / sums[:, :1]
        moments[:, [1, 2, 3], [1, 2, 3]] += VARIANCE_FLOOR
        # With v = (1, r, g, b), the Mahalanobis distance is v'·inverse(moments)·v - 1.
        quadratic = -np.linalg.inv(moments) * (1 - np.eye(4) / 2)
        weights = sums[:, 0] / len(labels)
        quadratic[:, 0, 0] += 0.5 + np.log(weights) - np.linalg.slogdet(moments)[1] / 2
        return cls(quadratic[:, *UPPER].astype(np.float32))

    def refit(self, terms: Floats) -> Self:
        """Give each sample to its likeliest component, and estimate them again."""
        return self.fit(terms, (self.coefficients @ terms).argmax(axis=0))

    def padded(self, components: int) -> Floats:
        """The coefficients of the same mixture with components of no weight added."""
        unused = np.zeros((components - len(self.coefficients), TERMS), np.float32)
        unused[:, 0] = -1e9
        return np.vstack([self.coefficients, unused])

    def log_density(self, terms: Floats) -> Floats:
        """The logarithm of the mixture's density at each sample, plus a constant."""
        each = self.coefficients @ terms
        largest = each.max(axis=0)
        each -= largest
        return np.asarray(largest + np.log(np.exp(np.maximum(each, -30, out=each)).sum(axis=0)))
