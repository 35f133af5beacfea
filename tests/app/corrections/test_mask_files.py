"""Masks as image editors and data sets save them."""

import cv2
import numpy as np
import pytest
from PIL import Image

from c2f.media.errors import MediaError
from c2f.media.reading.masks import binarise, read_mask

y, x = np.mgrid[:60, :80]
MASK = np.hypot(x - 30, y - 25) < 18
PHOTO = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)


def painted(subject, rest, dtype=np.uint8):
    where = MASK[..., None] if np.ndim(subject) in (1, 3) else MASK
    return Image.fromarray(np.where(where, subject, rest).astype(dtype))


def indexed(subject, rest, palette):
    image = painted(subject, rest).convert("P")
    image.putpalette(palette)
    return image


def partly_clear():
    pixels = np.array(painted([255] * 4, [0, 0, 0, 255]))
    pixels[:, 60:] = 255, 255, 255, 0
    return Image.fromarray(pixels)


IMAGES = {
    "grey.png": painted(255, 0),
    "one bit.png": Image.fromarray(MASK),
    "ones.png": painted(1, 0),
    "labels.png": painted(1 + (x > 30), 0),
    "grey labels.png": painted(np.where(x > 30, 38, 113), 0),
    "video levels.bmp": painted(235, 16),
    "sixteen bits.png": painted(65535, 0, np.uint16),
    "sixteen bit ones.tif": painted(1, 0, np.uint16),
    "fractions.tif": painted(0.9, 0.1, np.float32),
    "dark red.png": painted([128, 0, 0], [0, 0, 0]),
    "blue.png": painted([0, 0, 255], [0, 0, 0]),
    "davis.png": indexed(1, 0, [0, 0, 0, 128, 0, 0]),
    "white first.png": indexed(0, 1, [255, 255, 255, 0, 0, 0]),
    "no black.png": indexed(1, 0, [68, 1, 84, 253, 231, 37]),
    "opaque alpha.png": painted([255] * 4, [0, 0, 0, 255]),
    "black on clear.png": painted([0, 0, 0, 255], [0] * 4),
    "cut-out.png": Image.fromarray(np.dstack([PHOTO, MASK * np.uint8(255)])),
    "partly clear.png": partly_clear(),
    "lossy.jpg": painted(255, 0),
    "lossy.webp": painted([255] * 3, [0] * 3),
}


@pytest.mark.parametrize("name", IMAGES)
def test_each_encoding_gives_the_same_mask(name, tmp_path):
    IMAGES[name].save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name), MASK)


def test_a_soft_edge_is_cut_at_its_middle():
    soft = cv2.GaussianBlur(MASK * np.uint8(255), (0, 0), 2)
    assert np.array_equal(binarise(soft, "soft"), soft > 127)


@pytest.mark.parametrize("level", [0, 1, 255])
def test_a_plain_image_is_all_or_nothing(level):
    assert (binarise(np.full((4, 4), level, np.uint8), "plain") == bool(level)).all()


def test_a_photo_is_refused(tmp_path):
    Image.fromarray(PHOTO[..., 0]).save(tmp_path / "frame.png")
    with pytest.raises(MediaError, match="looks like a photo"):
        read_mask(tmp_path / "frame.png")
