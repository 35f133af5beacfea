"""Products in Zarr: `<stage>/<key>/<array>`, a chunk per clip, and a marker written last."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from c2f.pipeline.errors import CacheError, DamagedClip
from c2f.pipeline.files import write_atomically
from c2f.pipeline.graph import CLIP, Per, clip_count

if TYPE_CHECKING:
    import zarr

FORMAT = 1
METADATA = "zarr.json"
MARKERS = "done"


def group_attributes(folder: Path) -> dict[str, Any] | None:
    """What c2f recorded on a group, or None if the folder is not a group of c2f's."""
    try:
        return dict(json.loads((folder / METADATA).read_bytes())["attributes"]["c2f"])
    except OSError, ValueError, KeyError, TypeError:
        return None


def create_group(folder: Path, **attributes: object) -> None:
    if group_attributes(folder) is None:
        group = {"zarr_format": 3, "node_type": "group", "attributes": {"c2f": attributes}}
        write_atomically(folder / METADATA, json.dumps(group).encode())


def folder_size(folder: Path) -> int:
    """Bytes in the files below a folder, which others may be changing."""
    size = 0
    for parent, _, names in folder.walk():
        for name in names:
            with suppress(FileNotFoundError):
                size += (parent / name).stat().st_size
    return size


@dataclass(frozen=True)
class Entry:
    """One stage's product under one key."""

    root: Path
    stage: str
    key: str
    arrays: Mapping[str, Per]
    frames: int

    @property
    def path(self) -> Path:
        return self.root / self.stage / self.key

    def create(self, digests: Mapping[int, str]) -> None:
        """Describe the entry. Its arrays appear with the first clip."""
        create_group(self.path.parent)
        create_group(self.path, digests=digests)
        markers = self.path / MARKERS / METADATA
        if not markers.exists():
            write_atomically(markers, _marker_metadata(clip_count(self.frames)))

    def siblings(self) -> Iterator[tuple[Entry, dict[int, str]]]:
        """The stage's other entries, each with its clips' digests."""
        for folder in self.path.parent.glob("*/"):
            if folder.name != self.key and (attributes := group_attributes(folder)):
                digests = {int(clip): value for clip, value in attributes["digests"].items()}
                yield Entry(self.root, self.stage, folder.name, self.arrays, self.frames), digests

    def survey(self) -> tuple[set[int], set[int]]:
        """The clips that are whole, and those that are marked as done but are not."""
        marked = {
            int(at.name): at.stat().st_mtime_ns for at in self._marker(0).parent.glob("[0-9]*")
        }
        try:
            chunks = [self._chunk_pattern(array) for array in self.arrays]
        except OSError, ValueError, KeyError:
            return set(), set(marked)
        whole = {clip for clip, time in marked.items() if self._is_whole(clip, time, chunks)}
        return whole, marked.keys() - whole

    def open(self, array: str) -> zarr.Array[Any]:
        """The array, read-only. Reading a missing chunk of it raises."""
        import zarr

        opened = zarr.open_array(self.path / array, mode="r")
        return opened.with_config({"read_missing_chunks": False})

    def read(self, array: str, clip: int) -> NDArray[Any]:
        """A clip's frames, or its table behind an axis of length one."""
        try:
            return np.asarray(self.open(array).blocks[clip])
        except (FileNotFoundError, ValueError, RuntimeError) as error:
            raise DamagedClip(self.stage, self.key, clip) from error

    def write(self, clip: int, product: Mapping[str, NDArray[Any]]) -> None:
        for array, per in self.arrays.items():
            values = product[array] if per == "frame" else product[array][None]
            length, step = (self.frames, CLIP) if per == "frame" else (clip_count(self.frames), 1)
            files = _encode(values, clip, length, step)
            self._describe(array, files.pop(METADATA))
            for name, content in files.items():
                write_atomically(self.path / array / name, content)
        self._mark(clip)

    def copy(self, clip: int, sibling: Entry) -> None:
        for array in self.arrays:
            self._describe(array, (sibling.path / array / METADATA).read_bytes())
            source, target = (Path(e._chunk_pattern(array) % clip) for e in (sibling, self))
            write_atomically(target, source.read_bytes())
        self._mark(clip)

    def forget(self, clip: int) -> None:
        self._marker(clip).unlink(missing_ok=True)

    def _marker(self, clip: int) -> Path:
        return self.path / MARKERS / "c" / str(clip)

    def _mark(self, clip: int) -> None:
        write_atomically(self._marker(clip), b"\x01")

    def _chunk_pattern(self, array: str) -> str:
        axes = len(json.loads((self.path / array / METADATA).read_bytes())["shape"])
        return str(self.path / array).replace("%", "%%") + "/c/%d" + "/0" * (axes - 1)

    def _is_whole(self, clip: int, marked_at: int, chunks: list[str]) -> bool:
        """A chunk that is newer than its marker is read, to have its checksum checked."""
        try:
            if any(os.stat(chunk % clip).st_mtime_ns > marked_at for chunk in chunks):  # noqa: PTH116
                for array in self.arrays:
                    self.read(array, clip)
        except FileNotFoundError, DamagedClip:
            return False
        return True

    def _describe(self, array: str, metadata: bytes) -> None:
        path = self.path / array / METADATA
        try:
            old, new = (_type_and_shape(text) for text in (path.read_bytes(), metadata))
        except FileNotFoundError, ValueError, KeyError:
            write_atomically(path, metadata)
        else:
            if old != new:
                raise CacheError(f"{self.stage} gave {old} for one clip and {new} for another.")


def _type_and_shape(metadata: bytes) -> str:
    return "{data_type} {shape}".format_map(json.loads(metadata))


def _encode(values: NDArray[Any], clip: int, length: int, step: int) -> dict[str, bytes]:
    """The files of a Zarr array that holds only this clip."""
    import zarr
    from zarr.codecs import BloscCodec, Crc32cCodec

    files: dict[str, Any] = {}
    array = zarr.create_array(
        files,
        shape=(length, *values.shape[1:]),
        chunks=(step, *values.shape[1:]),
        dtype=values.dtype,
        compressors=[BloscCodec(cname="zstd", clevel=1, shuffle="shuffle"), Crc32cCodec()],
        config={"write_empty_chunks": True},
    )
    array.blocks[clip] = values
    return {name: buffer.to_bytes() for name, buffer in files.items()}


def _marker_metadata(clips: int) -> bytes:
    return json.dumps(
        {
            "zarr_format": 3,
            "node_type": "array",
            "shape": [clips],
            "data_type": "bool",
            "fill_value": False,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [1]}},
            "chunk_key_encoding": {"name": "default"},
            "codecs": [{"name": "bytes"}],
        }
    ).encode()
