import cv2
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from c2f.demo.scenes import Pose, Scene, Subject
from c2f.stages.contract.clip import Clip
from c2f.stages.contract.trimap import BACKGROUND, FOREGROUND, UNDETERMINED
from c2f.stages.cuts.mixtures import VARIANCE_FLOOR, Mixture, samples
from c2f.stages.grabcut import GrabcutParams, grabcut
from c2f.stages.imaging.arrays import distance_to, overlap
from c2f.stages.trimap import TrimapParams, trimap


def cut_one(picture, labels, chances=None, **params):
    clip = Clip(range(1), slice(0, 1), 0, np.zeros(1), 30, picture.shape[1::-1])
    flow, shots = np.zeros((1, 2, 4, 4, 2), np.int16), np.zeros(1, bool)
    found = grabcut(
        picture[None], labels[None], flow, shots, clip, GrabcutParams(**params), chances
    )
    return found["data"][0] > 0


@pytest.mark.parametrize("background", ["grass", "gravel", "rocket", "galaxies"])
def test_it_agrees_with_opencv(background):
    frame = Scene((Subject(lambda _: Pose()),), background=background, size=(200, 140)).frame(0)
    labels = np.where(distance_to(frame.truth) < 12, UNDETERMINED, BACKGROUND).astype(np.uint8)
    labels[distance_to(~frame.truth) > 15] = FOREGROUND
    expected = np.uint8([cv2.GC_BGD, cv2.GC_FGD, cv2.GC_PR_FGD])[labels]
    cv2.setRNGSeed(0)
    cv2.grabCut(frame.picture, expected, None, None, None, 5, cv2.GC_INIT_WITH_MASK)

    assert overlap(cut_one(frame.picture, labels), expected & 1 > 0) > 0.93


@pytest.mark.parametrize("label", [BACKGROUND, FOREGROUND])
def test_a_trimap_with_one_class_is_its_own_answer(label):
    labels = np.full((8, 8), label, np.uint8)
    assert (cut_one(np.zeros((8, 8, 3), np.uint8), labels) == bool(label)).all()


def test_the_prior_does_not_overrule_a_settled_pixel():
    labels = np.uint8([[BACKGROUND, FOREGROUND]])
    found = cut_one(
        np.zeros((1, 2, 3), np.uint8).repeat(2, 0), labels.repeat(2, 0), np.uint8([[[255, 0]] * 2])
    )
    assert found.tolist() == [[False, True]] * 2


def test_the_prior_decides_where_colour_cannot():
    prior = np.full((1, 20, 20), 100, np.uint8)
    prior[0, 5:15, 5:15] = 160
    labels = np.full((20, 20), UNDETERMINED, np.uint8)
    found = cut_one(np.zeros((20, 20, 3), np.uint8), labels, prior, prior=1, smoothness=0.1)
    assert np.array_equal(found, prior[0] > 127)


def test_a_mixtures_density_is_scipys():
    random = np.random.default_rng(0)
    labels = random.integers(0, 3, 600)
    colours = (
        random.normal(size=(600, 3)) @ random.uniform(0, 15, (3, 3)) + 70 + 50 * labels[:, None]
    )
    picture = colours.clip(0, 255).astype(np.uint8)[None]
    terms = samples(picture, np.ones((1, 600), bool))
    points = picture[0] / 128 - 1

    def component(members):
        covariance = np.cov(points[members].T, bias=True) + VARIANCE_FLOOR * np.eye(3)
        gaussian = multivariate_normal(points[members].mean(axis=0), covariance)
        return gaussian.logpdf(points) + np.log(members.mean())

    expected = logsumexp([component(labels == k) for k in range(3)], axis=0)
    found = Mixture.fit(terms, labels).log_density(terms) - 1.5 * np.log(2 * np.pi)
    assert found == pytest.approx(expected, abs=0.02)


def test_the_papers_three_rules_and_ours_for_no_points():
    supervoxels = np.array([[[0, 1, 2, 3, 4, 4]], [[0, 1, 2, 3, 4, 4]]], np.uint16)
    points = np.float32([[[0, 0], [1, 0], [2, 0]]] * 2)
    subject = np.float32([[0, 1, 0], [0, 1, 1]])
    labels = trimap(supervoxels, points, subject, np.zeros((2, 3), np.int8), TrimapParams(reach=1))
    assert labels.tolist() == [[[0, 1, 2, 2, 0, 0]]] * 2
