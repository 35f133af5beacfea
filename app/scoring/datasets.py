"""Find the sequences of a benchmark in its folder."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from c2f.errors import InputError
from c2f.scoring.truth import list_images, pair, read_labels, read_mask, read_void
from c2f.stages.contract.types import Bools, Bytes
from c2f.workflows.errors import unknown

FRAME_FOLDERS = ("frames", "images", "jpegimages")
TRUTH_FOLDERS = ("truth", "groundtruth", "annotations", "gt", "masks")
SEGTRACK_V1 = frozenset({"birdfall", "cheetah", "girl", "monkeydog", "parachute"})
"""The sequences of the first version that the paper scores. The second version has 14."""
# SegTrack v2 added a second object to these, which the first version's truth lacks.
SEGTRACK_V1_OBJECTS = {"cheetah": "1", "monkeydog": "1"}


@dataclass(frozen=True)
class Annotated:
    """A folder of frames, with the truth for some or all of them."""

    name: str
    folder: Path
    truth_folder: Path
    """Holds the masks, or a folder of masks for each object."""
    scores_ends: bool = field(default=True, kw_only=True)
    """Whether the first and the last frame count."""

    @cached_property
    def frames(self) -> tuple[Path, ...]:
        if frames := list_images(self.folder):
            return frames
        raise InputError(f"{self.folder} holds no frames. Restore them, or pass --sequences.")

    @cached_property
    def truth_files(self) -> Mapping[int, list[Path]]:
        """The mask files of each annotated frame that counts, by frame number."""
        files: dict[int, list[Path]] = {}
        for folder in self._object_folders or [self.truth_folder]:
            for frame, file in pair(self.frames, folder).items():
                files.setdefault(frame, []).append(file)
        ends = () if self.scores_ends else (0, len(self.frames) - 1)
        counted = files.keys() - ends or files.keys()
        return {frame: files[frame] for frame in sorted(counted)}

    def truth(self, frame: int) -> Bools:
        """The frame's true mask, with all the objects together."""
        return np.asarray(np.any([read_mask(file) for file in self.truth_files[frame]], axis=0))

    def labels(self, frame: int) -> Bytes:
        """The frame's true ids. Objects that have a folder each are numbered in their order."""
        files = self.truth_files[frame]
        if files[0].parent == self.truth_folder:
            return read_labels(files[0])
        numbers = {folder: np.uint8(n) for n, folder in enumerate(self._object_folders, 1)}
        return np.asarray(np.max([read_mask(f) * numbers[f.parent] for f in files], axis=0))

    @cached_property
    def _object_folders(self) -> list[Path]:
        return sorted(self.truth_folder.glob("[0-9]*/"))

    def void(self, frame: int) -> Bools:
        """The pixels that are neither subject nor background, where any answer is right."""
        return np.asarray(np.all([read_void(file) for file in self.truth_files[frame]], axis=0))


def davis(folder: Path, split: str | None = None) -> list[Annotated]:
    """The sequences of a split at 480p: by default val, or the only split that is there."""
    frames, truth = folder / "JPEGImages" / "480p", folder / "Annotations" / "480p"
    _require(folder, "DAVIS", frames, truth)
    # The 2017 release lists both years. Where it does, 2016's list is the one with one subject.
    lists = {
        path.stem: path
        for year in ("2017", "2016", "480p")
        for path in sorted((folder / "ImageSets" / year).glob("[!.]*.txt"))
    }
    if not (lists or split):
        return [replace(each, scores_ends=False) for each in _mirrored(frames, truth)]
    split = split or (next(iter(lists)) if len(lists) == 1 else "val")
    if split not in lists:
        raise unknown("--split", split, lists)
    rows = lists[split].read_text(encoding="utf-8-sig", errors="replace").split()
    names = dict.fromkeys(Path(row).parent.name or row for row in rows)
    return [Annotated(name, frames / name, truth / name, scores_ends=False) for name in names]


def segtrack(folder: Path, split: str | None = None) -> list[Annotated]:
    """The sequences in SegTrack v2's layout, with the first version's truth where it differs.

    The split "v1" is the paper's five, and "all" is every sequence in the folder. The default is
    "v1" if the folder has all five.
    """
    frames, truth = folder / "JPEGImages", folder / "GroundTruth"
    _require(folder, "SegTrack", frames, truth)
    if split not in (None, "v1", "all"):
        raise unknown("--split", str(split), ["v1", "all"])
    sequences = []
    for each in _mirrored(frames, truth):
        first = each.truth_folder / SEGTRACK_V1_OBJECTS.get(each.name, "")
        sequences.append(Annotated(each.name, each.folder, first) if first.is_dir() else each)
    missing = SEGTRACK_V1 - {each.name for each in sequences}
    if missing and split == "v1":
        raise InputError(
            f"{folder} lacks {', '.join(sorted(missing))}. Restore that, or pass --split all."
        )
    return sequences if missing or split == "all" else select(sequences, SEGTRACK_V1)


def folders(folder: Path, truth: Path | None = None) -> list[Annotated]:
    """The sequences whose truth mirrors `folder`, or lies in it under one of TRUTH_FOLDERS."""
    if truth:
        found = _mirrored(folder, truth)
    else:
        found = [
            sequence
            for parent in (folder, *sorted(folder.glob("[!.]*/")))
            if (masks := _child(parent, TRUTH_FOLDERS))
            for sequence in _mirrored(_child(parent, FRAME_FOLDERS) or parent, masks)
        ]
    if not found:
        raise InputError(
            f"{folder} holds no frames with truth. "
            "Put them in frames/ and truth/, or name the truth's folder with --truth."
        )
    return found


def select(sequences: Iterable[Annotated], names: Collection[str]) -> list[Annotated]:
    """The named sequences, or all if none is named."""
    found = list(sequences)
    known = [sequence.name for sequence in found]
    for name in names:
        if name not in known:
            raise unknown("sequence", name, known)
    return [sequence for sequence in found if not names or sequence.name in names]


def _mirrored(frames: Path, truth: Path) -> list[Annotated]:
    """Each folder of images at or below `frames` that has a namesake at or below `truth`."""
    found = []
    for folder in sorted(frames.glob("**/", recurse_symlinks=True)):
        twin = truth / folder.relative_to(frames)
        if twin.is_dir() and not folder.is_relative_to(truth) and list_images(folder):
            whole = folder.resolve()
            owner = whole.parent if whole.name.lower() in FRAME_FOLDERS else whole
            name = owner.name if folder == frames else folder.relative_to(frames).as_posix()
            found.append(Annotated(name, folder, twin))
    return found


def _child(folder: Path, names: Iterable[str]) -> Path | None:
    children = {child.name.lower(): child for child in folder.glob("*/")}
    return next((children[name] for name in names if name in children), None)


def _require(folder: Path, benchmark: str, *parts: Path) -> None:
    for part in parts:
        if not any(part.glob("[!.]*/")):
            raise InputError(
                f"{folder} has no sequences in {part.relative_to(folder).as_posix()}. "
                f"Give the folder that {benchmark} unpacks to."
            )
