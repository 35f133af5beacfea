"""Tiny videos in which a textured disc moves against a panning camera."""

import cv2
import numpy as np

from c2f.media.writing.preview import write_preview


def texture(rng, width, height, colour):
    noise = cv2.GaussianBlur(rng.normal(size=(height, width, 3)), (0, 0), 1.5)
    grey = noise[..., :1] / noise.std()
    return np.clip(np.array(colour) + 35 * grey + 40 * noise, 0, 255).astype(np.uint8)


def moving_disc(frames=35, size=(96, 64), seed=0, speed=1):
    """(T, H, W, 3) RGB and its (T, H, W) boolean truth. With `speed` 0 nothing moves."""
    rng, (width, height) = np.random.default_rng(seed), size
    scenery = texture(rng, width + frames, height, (70, 120, 150))
    coat = texture(rng, width, height, (200, 90, 50))
    y, x = np.mgrid[:height, :width]
    disc = np.hypot(x - width // 2, y - height // 2) < height / 4
    pictures, truth = [], []
    for t in range(frames):
        angle = speed * t / 5
        shift = round(height / 5 * np.sin(angle)), round(width / 5 * np.cos(angle))
        truth.append(np.roll(disc, shift, (0, 1)))
        behind = scenery[:, speed * t // 2 :][:, :width]
        pictures.append(np.where(truth[-1][..., None], np.roll(coat, shift, (0, 1)), behind))
    return np.array(pictures), np.array(truth)


def write_video(path, frames=35, **scene):
    """`moving_disc` as H.264 at 30 frames a second. Needs no ffmpeg command."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_preview(path, moving_disc(frames, **scene)[0], (np.arange(frames) / 30).tolist())
    return path


def write_images(folder, images):
    """RGB pictures or boolean masks, as 00000.png and so on."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images):
        pixels = image * np.uint8(255) if image.dtype == bool else image[..., ::-1]
        cv2.imencode(".png", pixels)[1].tofile(folder / f"{number:05}.png")
    return folder


def snapshot(folder):
    """Every path below a folder, with each file's bytes."""
    paths = sorted(folder.rglob("*"))
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in paths}
