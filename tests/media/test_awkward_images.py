import struct

import cv2
import numpy as np
import pytest
from crafting import display_p3, tiled_heic
from oracle import encode, needs_ffmpeg, scene
from PIL import Image, ImageOps

from c2f.media.errors import MediaError
from c2f.media.reading.images import read_image
from c2f.media.reading.masks import read_mask
from c2f.media.video import open_video


def read_all(path):
    with open_video(path) as video:
        return np.array(list(video.read(video.frames)))


def write(path, pixels):
    """Grey or RGB of any depth."""
    cv2.imencode(path.suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tofile(path)
    return path


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animated_image_plays(tmp_path, name):
    first, *rest = map(Image.fromarray, scene(3))
    first.save(tmp_path / name, append_images=rest, duration=[40, 200, 80], lossless=True)
    assert np.array_equal(read_all(tmp_path / name), scene(3))
    assert open_video(tmp_path / name).times(range(4)) == pytest.approx([0, 0.04, 0.24, 0.32])


@needs_ffmpeg
def test_a_tiled_photograph_is_whole(tmp_path):
    levels, options = [40, 100, 160, 220], "-c:v libx265 -x265-params log-level=none:pools=none"
    tiles = [
        encode(
            tmp_path / f"{n}.mp4",
            np.full((1, 64, 64, 3), n, np.uint8),
            f"{options} -pix_fmt yuvj420p",
        )
        for n in levels
    ]
    (picture,) = read_all(tiled_heic(tmp_path / "a.heic", tiles, (120, 100)))
    assert picture.shape == (100, 120, 3)
    assert picture[10::80, 10::80, 1].ravel().tolist() == pytest.approx(levels, abs=2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_only_the_orientation_of_exif_matters(tmp_path, orientation):
    tags = struct.pack("<HHIIHHI4s", 0x112, 3, 1, orientation, 0x11A, 2, 3, b"72")
    odd, clean = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tags + bytes(4), Image.Exif()
    clean[0x112] = orientation
    mask = np.tri(8, 16, dtype=np.uint8) * 255
    for name, exif in ("odd.jpg", odd), ("clean.jpg", clean), ("a.tif", clean):
        Image.fromarray(mask).save(
            tmp_path / name, exif=exif, **{"quality": 100} if "j" in name else {}
        )
    expected = np.array(ImageOps.exif_transpose(Image.open(tmp_path / "clean.jpg"))) > 127
    for name in "odd.jpg", "a.tif":
        assert np.array_equal(read_image(tmp_path / name)[..., 0] > 127, expected)
        assert np.array_equal(read_mask(tmp_path / name), expected)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp", "a.avif"])
def test_a_colour_profile_is_applied(tmp_path, name):
    Image.new("RGB", (8, 8), (200, 60, 50)).save(tmp_path / name, icc_profile=display_p3())
    assert read_image(tmp_path / name)[4, 4].tolist() == pytest.approx([217, 42, 39], abs=3)


def test_a_broken_colour_profile_is_ignored(tmp_path):
    Image.new("RGB", (8, 8), (200, 60, 50)).save(tmp_path / "a.png", icc_profile=b"broken")
    assert read_image(tmp_path / "a.png")[4, 4].tolist() == [200, 60, 50]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (0.5, [128] * 3),
        ((0.2, 3.0, np.nan), [51, 255, 0]),
        ((200.0, 100.0, 0.0), [200, 100, 0]),
    ],
)
def test_floats_are_read(tmp_path, values, expected):
    pixels = np.full((8, 8, *np.shape(values)), values, np.float32)
    cv2.imencode(".tif", np.flip(pixels, -1), [cv2.IMWRITE_TIFF_COMPRESSION, 1])[1].tofile(
        tmp_path / "1.tif"
    )
    assert read_all(tmp_path)[0, 4, 4].tolist() == expected


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("name", ["grey.tif", "grey.png", "rgb.tif", "rgb.png"])
def test_deep_images_are_read_over_the_range_of_the_whole_sequence(tmp_path, bits, name):
    shares = np.linspace(0, 1, 960).reshape(8, 40, 3) * np.reshape([0.1, 0.9, 0.2], (3, 1, 1, 1))
    shares = shares if "rgb" in name else shares[..., :1].repeat(3, axis=3)
    for number, share in enumerate(shares):
        values = np.rint(share * (2**bits - 1)).astype(np.uint16)
        write(tmp_path / f"{number}{name}", values if "rgb" in name else values[..., 0])
    assert np.abs(read_all(tmp_path) - shares * 255).max() < 0.7


@pytest.mark.parametrize("step", [257, 256, 16])
def test_a_dark_image_that_spans_16_bits_stays_dark(tmp_path, step):
    write(tmp_path / "1.png", np.arange(12, dtype=np.uint16).reshape(3, 4) * step)
    assert read_all(tmp_path).max() == round(11 * step / 257)


def test_a_deep_tiff_is_turned_once(tmp_path):
    path = write(tmp_path / "a.tif", scene(1)[0] * np.uint16(257))
    # Replace the tag that says how samples are laid out, whose value is the default anyway.
    layout, turned = (struct.pack("<HHIH", tag, 3, 1, value) for tag, value in [(284, 1), (274, 6)])
    path.write_bytes(path.read_bytes().replace(layout, turned))
    assert np.array_equal(read_image(path), np.rot90(scene(1)[0], -1))


def test_content_decides_what_is_a_frame(tmp_path):
    frames = ["1.jpg", "2.jfif", "3", "4.dat", "5.avif"]
    for level, name in enumerate([*frames, "1.jpg.bak", "1.avif", "6.dng"]):
        kind = {".avif": "AVIF", ".dng": "TIFF"}.get((tmp_path / name).suffix, "JPEG")
        Image.new("RGB", (8, 8), (level * 20,) * 3).save(tmp_path / name, kind)
    (tmp_path / "7.txt").write_text("BMX, second take")
    assert [file.name for file in open_video(tmp_path).files] == frames
    assert read_all(tmp_path)[:, 0, 0, 0].tolist() == pytest.approx([0, 20, 40, 60, 80], abs=1)


def test_a_stack_of_pages_is_not_taken_for_its_first(tmp_path):
    first, *rest = map(Image.fromarray, scene(3))
    first.save(tmp_path / "a.tif", append_images=rest)
    with pytest.raises(MediaError, match="several pages"):
        open_video(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_deep_image_cut_short_is_refused(tmp_path, name):
    path = write(tmp_path / name, scene(1)[0] * np.uint16(257))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match="not a whole"):
        open_video(tmp_path)
