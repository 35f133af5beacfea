import numpy as np
import pytest
from PIL import Image

from c2f.media.errors import MediaError
from c2f.media.video import open_video


def save(path, level, size=(8, 6)):
    Image.new("RGB", size, (level,) * 3).save(path, "PNG")


def levels(video):
    return [picture[0, 0, 0] for picture in video.read(video.frames)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    for number in range(150):
        save(folder / f"{number}.png", number)
    return folder


def test_images_come_in_natural_order_without_stray_files(tmp_path):
    for name, level in ("Shot10.PNG", 3), ("shot2.png", 2), ("SHOT1.bmp", 1), ("._shot1.png", 9):
        save(tmp_path / name, level)
    for stray in ".DS_Store", "Thumbs.db", "notes.txt":
        (tmp_path / stray).write_bytes(b"stray")
    video = open_video(tmp_path, fps=29.97)
    assert levels(video) == [1, 2, 3]
    assert video.rate == 30000 / 1001


def test_photos_are_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8, 6)).save(tmp_path / "1.jpg", exif=exif)
    assert open_video(tmp_path).size == (6, 8)


def test_16_bit_grey_is_not_clipped(tmp_path):
    Image.fromarray(np.full((6, 8), 100 * 257, np.uint16)).save(tmp_path / "1.png")
    assert levels(open_video(tmp_path)) == [100]


def test_bad_folders_name_the_cause(tmp_path):
    with pytest.raises(MediaError, match="holds no"):
        open_video(tmp_path)
    save(tmp_path / "1.png", 0)
    save(tmp_path / "2.png", 0, (9, 6))
    with pytest.raises(MediaError, match=r"2\.png is 9x6"):
        levels(open_video(tmp_path))
    (tmp_path / "2.png").write_bytes((tmp_path / "1.png").read_bytes()[:45])
    with pytest.raises(MediaError, match=r"2\.png is not a whole"):
        levels(open_video(tmp_path))


@pytest.mark.parametrize(
    ("start", "end", "frames"),
    [
        ("120", "121", range(120, 122)),
        ("4.0s", "1:05", range(8, 131)),
        (None, "0:00:01.4", range(3)),
        (149, 9999, range(149, 150)),
    ],
)
def test_ranges_include_their_end_and_keep_frame_numbers(folder, start, end, frames):
    video = open_video(folder, start=start, end=end, fps=2)
    assert video.frames == frames
    assert levels(video) == list(frames)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": "150"}, "outside frames 0 to 149"),
        ({"start": "-1"}, "Cannot read --start"),
        ({"end": "4.0"}, "Cannot read --end"),
        ({"start": 5, "end": 4}, "before the start"),
        ({"fps": 0}, "out of range"),
        ({"fps": float("nan")}, "out of range"),
    ],
)
def test_bad_ranges_name_the_cause(folder, options, cause):
    with pytest.raises(MediaError, match=cause):
        open_video(folder, **options)
