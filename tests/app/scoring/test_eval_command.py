"""`c2f eval` on tiny benchmarks, and the reading of their truth."""

import shutil
import tempfile

import numpy as np
import pytest
from footage import moving_disc, snapshot, write_images
from PIL import Image

from c2f.scoring import datasets
from c2f.scoring.evaluation import evaluate
from c2f.scoring.scores import Score, rank_correlation
from c2f.scoring.truth import read_mask

PICTURES, TRUTH = moving_disc(6)
HALF = TRUTH & (np.arange(6) < 3)[:, None, None]


@pytest.fixture
def davis(tmp_path):
    root = tmp_path / "davis"
    (root / "ImageSets" / "480p").mkdir(parents=True)
    for split, name in ("val", "[red]disc"), ("train", "other"):
        write_images(root / "JPEGImages" / "480p" / name, PICTURES)
        write_images(root / "Annotations" / "480p" / name, TRUTH)
        row = f"/JPEGImages/480p/{name}/00000.jpg /Annotations/480p/{name}/00000.png\n"
        (root / "ImageSets" / "480p" / f"{split}.txt").write_text(row, encoding="utf-8")
    return root


def paletted(indices, palette=(0, 0, 0, 128, 0, 0, 0, 64, 0)):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette([*palette, *[224, 224, 192] * (256 - len(palette) // 3)])
    return image


@pytest.mark.parametrize(
    "encode",
    [
        Image.fromarray,
        lambda mask: paletted(mask * 2),
        lambda mask: paletted(mask * 255, palette=(0, 0, 0)),
        lambda mask: Image.fromarray(mask.astype(np.uint8)),
        lambda mask: Image.fromarray(mask + np.uint8(127)),
        lambda mask: Image.fromarray(mask + np.uint8(127)).convert("LA"),
        lambda mask: Image.fromarray(mask + np.uint8(127)).convert("P"),
        lambda mask: Image.fromarray(mask[..., None] * np.array([128, 0, 0], np.uint8)),
        lambda mask: Image.fromarray(mask * np.uint16(65535)),
    ],
)
def test_truth_of_every_kind_under_a_wrong_suffix(tmp_path, encode):
    encode(TRUTH[0]).save(tmp_path / "mask.bmp", "PNG")
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.bmp"), TRUTH[0], strict=True)


def test_saved_masks_score_as_they_did_and_nothing_else_stays(cli, davis, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    ours = cli("eval davis", davis, "--to saved --json").json
    assert sorted(path.name for path in tmp_path.iterdir()) == ["davis", "saved"]
    again = cli("eval davis", davis, "--masks saved --json").json
    assert list(ours["sequences"]) == ["[red]disc"]
    assert (again["mean"], again["sequences"]) == (ours["means"]["J"], ours["sequences"])


def test_the_table_of_a_split(cli, davis, tmp_path):
    write_images(tmp_path / "theirs" / "[red]disc", HALF)
    _, row, mean = cli("eval davis", davis, "--masks theirs").out.splitlines()
    assert row.split()[:5] == ["[red]disc", "4", "0.500", "0.500", "1.000"]
    assert mean.split()[:2] == ["mean", "0.500"]
    (davis / "ImageSets" / "480p" / "val.txt").unlink()
    assert [each.name for each in datasets.davis(davis)] == ["other"]


def test_the_simulated_user_corrects_the_worst_frame(davis, tmp_path):
    cropped = [
        mask & (mask.any(axis=1).cumsum() > 8 + 3 * (at == 4))[:, None]
        for at, mask in enumerate(TRUTH)
    ]
    write_images(davis / "Annotations" / "480p" / "other", cropped)
    sequences, cache = datasets.davis(davis, "train"), tmp_path / "cache"
    [before], [after] = (evaluate(sequences, cache=cache, corrections=n) for n in (0, 1))
    worst = before.j.argmin()
    acts = [*after.corrections, *(pick for step in after.steps for pick in step.picks)]
    assert [each.frame for each in acts] == [before.frames[worst]]
    assert after.wrong_pixels[worst] < before.wrong_pixels[worst]
    assert after.confidence.shape == after.j.shape


@pytest.mark.parametrize("answer", [False, True])
def test_void_pixels_are_neither_subject_nor_background(cli, davis, tmp_path, answer):
    truth, void = TRUTH.copy(), np.zeros_like(TRUTH)
    truth[2], void[:, -20:] = False, True
    for frame, indices in enumerate(np.where(void, 255, truth)):
        paletted(indices).save(davis / "Annotations" / "480p" / "other" / f"{frame:05}.png")
    write_images(tmp_path / "theirs" / "other", np.where(void, answer, truth))
    means = cli("eval davis", davis, "--split train --masks theirs --json").json["means"]
    assert (means["J"], means["F"]) == (1, 1)


def test_the_simulated_user_leaves_void_pixels_alone(davis):
    for frame in range(6):
        indices = np.full(TRUTH[0].shape, 255)
        paletted(indices).save(davis / "Annotations" / "480p" / "other" / f"{frame:05}.png")
    [scored] = evaluate(datasets.davis(davis, "train"), corrections=1)
    assert (scored.corrections, scored.j.min()) == ((), 1)


def test_segtrack_scores_the_papers_five_of_the_second_versions_sequences(cli, tmp_path):
    five, more = ["birdfall", "cheetah", "girl", "monkeydog", "parachute"], ["bmx", "penguin"]
    for name in five + more:
        write_images(tmp_path / "JPEGImages" / name, PICTURES[:2])
        write_images(tmp_path / "GroundTruth" / name, TRUTH[:2])
        write_images(tmp_path / "theirs" / name, TRUTH[:2] if name in five else ~TRUTH[:2])

    def scored(options=""):
        return cli("eval segtrack . --masks theirs --json", options).json

    assert (list(scored()["sequences"]), scored()["mean"]) == (five, 0)
    assert list(scored("--split all")["sequences"]) == sorted(five + more)
    assert list(scored("--sequences bmx,girl")["sequences"]) == ["bmx", "girl"]
    assert "all" in cli("eval segtrack . --split v3", status=2).err
    shutil.rmtree(tmp_path / "JPEGImages" / "girl")
    assert "lacks girl" in cli("eval segtrack . --split v1", status=2).err


def test_segtrack_counts_frames_and_takes_the_first_versions_object(cli, tmp_path):
    for name, frames in ("cheetah", 6), ("drift", 2):
        write_images(tmp_path / "JPEGImages" / name, PICTURES[:frames])
        write_images(tmp_path / "theirs" / name, TRUTH[:frames])
        for number, truth in ("1", TRUTH), ("2", ~TRUTH):
            write_images(tmp_path / "GroundTruth" / name / number, truth[:frames])
    reply = cli("eval segtrack . --masks theirs --json").json
    assert reply["sequences"]["cheetah"] == {"frames": 6, "wrong_pixels": 0, "J": 1}
    assert reply["mean"] == np.count_nonzero(~TRUTH[:2]) / 8


@pytest.mark.parametrize(
    ("frames", "truth", "arguments"),
    [
        ("set/frames/one", "set/truth/one", "set"),
        ("set/one/frames", "set/one/truth", "set"),
        ("set/one", "set/one/GroundTruth", "set"),
        ("one/images", "one/masks", "one"),
        ("set/one", "elsewhere/one", "set --truth elsewhere"),
        ("one", "elsewhere", "one --truth elsewhere"),
    ],
)
def test_folders_score_only_the_annotated_frames(cli, tmp_path, frames, truth, arguments):
    write_images(tmp_path / frames, PICTURES)
    write_images(tmp_path / "theirs" / "one", HALF)
    folder = write_images(tmp_path / truth, TRUTH)
    for frame in 0, 3, 5:
        (folder / f"{frame:05}.png").unlink()
    (folder / "00001.png").rename(folder / "00001_gt.png")
    reply = cli("eval folders", arguments, "--masks theirs --json").json
    assert (reply["sequences"]["one"]["frames"], reply["mean"]) == (3, 2 / 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("davis nowhere", "no sequences"),
        ("segtrack davis", "no sequences"),
        ("folders davis/ImageSets", "no frames with truth"),
        ("hopkins155 davis", "Hopkins155"),
        ("hopkins155 davis --set ssc.rigde=1", "ssc.ridge"),
        ("hopkins155 davis --set ssc.ridge=-1", "cannot be"),
        ("davis davis --split test", "val"),
        ("davis davis --sequences bear", "bear"),
        ("davis davis --corrections -1", "0 or more"),
        ("davis davis --masks few --corrections 1", "does nothing"),
        ("davis davis --masks few", "no mask 00003.png"),
        ("davis davis --masks small", "32x32"),
        ("davis davis --to davis/Annotations/480p --overwrite", "truth"),
        ("davis davis --split train --to davis/JPEGImages/480p --overwrite", "frames"),
        ("davis davis --split train --to taken", "--overwrite"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, davis, tmp_path, arguments, cause):
    write_images(tmp_path / "few", TRUTH[:3])
    write_images(tmp_path / "small", TRUTH[:, :32, :32])
    shutil.copytree(tmp_path / "few", tmp_path / "taken" / "other")
    before = snapshot(tmp_path)
    [line] = cli("eval", arguments, status=2).err.splitlines()
    assert cause in line
    assert snapshot(tmp_path) == before


def test_confidence_is_ranked_over_all_frames():
    def scored(j, confidence):
        return Score("", (), np.array(j), np.array(j), np.array(j), confidence)

    assert rank_correlation([scored([0.1, 0.2], [1, 0.9]), scored([0.9], [0])]) == -1
    assert rank_correlation([scored([0.1, 0.2], [1, 1])]) is None
    assert rank_correlation([scored([0.1, 0.2], None)]) is None
