"""Film a photograph with a moving camera, and move subjects cut from others in front of it.

Lengths are in units of the frame's shorter side, so a scene looks the same at any size.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.media.reading.images import read_image
from c2f.media.writing.preview import write_preview
from c2f.stages.contract.types import Bools, Bytes, Size

PHOTOGRAPHS = {
    "astronaut": "astronaut.png",  # NASA, public domain
    "cat": "chelsea.png",  # Stefan van der Walt, CC0
    "coffee": "coffee.png",  # Rachel Michetti, CC0
    "galaxies": "hubble_deep_field.jpg",  # NASA, public domain
    "grass": "grass.png",  # linolafett, CC0
    "gravel": "gravel.png",  # CC0Textures, CC0
    "rocket": "rocket.jpg",  # SpaceX, public domain
}
TINTS = {"grass": (0.62, 0.95, 0.4)}
"""Factors for R, G and B that give a colour to a photograph that is stored in grey."""
RATE = 30
BACKDROP = 1.35
"""The background is this many times as large as the frame. Beyond its edges it is mirrored."""
NOISE_PATTERNS = 2**16
"""Each frame's noise starts at one of this many places in one long run of random numbers."""


class Pose(NamedTuple):
    """A place in the scene, right of and below its centre, with a scale and a turn in degrees."""

    x: float = 0
    y: float = 0
    scale: float = 1
    angle: float = 0


type Motion = Callable[[int], Pose]


def through(poses: Mapping[int, Pose]) -> Motion:
    """Move steadily from each frame's pose to the next, and rest before and after them."""
    frames = sorted(poses)
    columns = np.array([poses[frame] for frame in frames]).T
    return lambda frame: Pose(*(float(np.interp(frame, frames, column)) for column in columns))


def photograph(name: str) -> Path:
    return Path(str(files("skimage") / "data" / PHOTOGRAPHS[name]))


@dataclass(frozen=True)
class Subject:
    """The middle of a photograph, in a rounded outline. At rest it stays with the background."""

    motion: Motion
    size: tuple[float, float] = (0.45, 0.4)
    photograph: str = "cat"


@dataclass(frozen=True)
class Frame:
    picture: Bytes
    subjects: tuple[Bools, ...]
    """Where each subject is seen. Later ones hide earlier ones."""

    @property
    def truth(self) -> Bools:
        return np.asarray(np.any([np.zeros(self.picture.shape[:2], bool), *self.subjects], axis=0))


@dataclass(frozen=True)
class Scene:
    """One shot. Iterating draws its frames one at a time, the same every time."""

    subjects: tuple[Subject, ...] = ()
    camera: Motion = lambda frame: Pose(0.003 * frame, 0.001 * frame)
    """What the middle of the frame shows. A larger scale takes in more."""
    background: str = "grass"
    frames: int = 60
    size: Size = (426, 240)
    noise: float = 1.5
    """The standard deviation of the sensor's noise, in grey levels."""

    def __iter__(self) -> Iterator[Frame]:
        return map(self.frame, range(self.frames))

    def frame(self, number: int) -> Frame:
        picture = self._seen(self._backdrop, Pose(), number, cv2.BORDER_REFLECT_101)
        masks: list[Bools] = []
        for subject, cutout in zip(self.subjects, self._cutouts, strict=True):
            layer = self._seen(cutout, subject.motion(number), number, cv2.BORDER_REPLICATE)
            alpha = layer[..., 3] / np.float32(255)
            picture = np.asarray(cv2.blendLinear(layer[..., :3], picture, alpha, 1 - alpha))
            masks = [*(mask & (alpha <= 0.5) for mask in masks), alpha > 0.5]
        start = np.random.default_rng(number).integers(NOISE_PATTERNS)
        grain = self._grain[start : start + picture.size].reshape(picture.shape)
        return Frame(np.asarray(cv2.add(picture, grain, dtype=cv2.CV_8U), np.uint8), tuple(masks))

    def write(self, path: Path) -> Path:
        """Save the scene as an H.264 video."""
        times = [number / RATE for number in range(self.frames)]
        write_preview(path, (frame.picture for frame in self), times)
        return path

    @cached_property
    def _backdrop(self) -> Bytes:
        image = _read(self.background)
        return _scaled(image, BACKDROP * np.divide(self.size, image.shape[1::-1]).max())

    @cached_property
    def _cutouts(self) -> list[Bytes]:
        return [_cutout(subject, min(self.size)) for subject in self.subjects]

    @cached_property
    def _grain(self) -> NDArray[np.int8]:
        count = self.size[0] * self.size[1] * 3 + NOISE_PATTERNS
        normal = np.random.default_rng(0).standard_normal(count, np.float32)
        return np.asarray(np.rint(self.noise * normal).clip(-127, 127), np.int8)

    def _seen(self, image: Bytes, pose: Pose, number: int, border: int) -> Bytes:
        """An image that lies at `pose`, as the camera sees it."""
        unit = min(self.size)
        to_scene = _placement(pose, image.shape[1::-1], unit)
        to_frame = np.linalg.inv(_placement(self.camera(number), self.size, unit)) @ to_scene
        return np.asarray(cv2.warpAffine(image, to_frame[:2], self.size, borderMode=border))


def _placement(pose: Pose, size: tuple[int, ...], unit: int) -> NDArray[np.float64]:
    """The 3x3 map from an image's pixels to the scene, with the image's middle at `pose`."""
    middle = (np.array(size) - 1) / 2
    matrix = cv2.getRotationMatrix2D(middle.tolist(), pose.angle, pose.scale)
    matrix[:, 2] += np.array([pose.x, pose.y]) * unit - middle
    return np.vstack([matrix, [0, 0, 1]])


def _read(name: str) -> Bytes:
    return np.asarray(read_image(photograph(name)) * np.array(TINTS.get(name, 1)), np.uint8)


def _scaled(image: Bytes, factor: float) -> Bytes:
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, None, fx=factor, fy=factor, interpolation=method))


def _cutout(subject: Subject, unit: int) -> Bytes:
    """The subject as an RGBA picture, which is transparent all round its edge."""
    width, height = (round(side * unit) + 4 for side in subject.size)
    image = _read(subject.photograph)
    image = _scaled(image, max(width / image.shape[1], height / image.shape[0]))
    colour = cv2.getRectSubPix(image, (width, height), (image.shape[1] / 2, image.shape[0] / 2))
    x, y = np.linspace(-1, 1, width), np.linspace(-1, 1, height)[:, None]
    angle, reach = np.arctan2(y, x), min(width, height) / 2
    outline = 0.93 + 0.04 * np.sin(3 * angle + 1) + 0.03 * np.sin(5 * angle) - 1 / reach
    alpha = np.clip((outline - np.hypot(x, y)) * reach + 0.5, 0, 1)
    return np.dstack([colour, np.rint(255 * alpha).astype(np.uint8)])
