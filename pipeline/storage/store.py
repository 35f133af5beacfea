"""Products in Zarr: `<stage>/<key>/<array>`, a chunk per clip, and a marker written last."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from c2f.pipeline.clips import Clips
from c2f.pipeline.errors import CacheError, DamagedClip
from c2f.pipeline.graph import Per
from c2f.pipeline.storage.chunks import Grid, checked
from c2f.pipeline.storage.files import write_atomically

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
    clips: Clips

    @property
    def path(self) -> Path:
        return self.root / self.stage / self.key

    def create(self, digests: Mapping[int, str]) -> None:
        """Describe the entry. Its arrays appear with the first clip."""
        create_group(self.path.parent)
        create_group(self.path, digests=digests)
        markers = self.path / MARKERS / METADATA
        if not markers.exists():
            grid = Grid((len(self.clips),), 1, "bool")
            write_atomically(markers, grid.metadata(is_compressed=False))

    def siblings(self) -> Iterator[tuple[Entry, dict[int, str]]]:
        """The stage's other entries, each with its clips' digests."""
        for folder in self.path.parent.glob("*/"):
            if folder.name != self.key and (attributes := group_attributes(folder)):
                digests = {int(clip): value for clip, value in attributes["digests"].items()}
                yield Entry(self.root, self.stage, folder.name, self.arrays, self.clips), digests

    def _marked(self) -> dict[int, int]:
        """The clips that are marked as done, each with when."""
        marked = {}
        with suppress(FileNotFoundError), os.scandir(self._marker(0).parent) as markers:
            for marker in markers:
                with suppress(FileNotFoundError, ValueError):
                    marked[int(marker.name)] = marker.stat().st_mtime_ns
        return marked

    def is_marked(self, clip: int) -> bool:
        return self._marker(clip).exists()

    def survey(self) -> tuple[set[int], set[int]]:
        """The clips that are whole, and those that are marked as done but are not."""
        marked = self._marked()
        whole = set(marked)
        for array in self.arrays:
            try:
                grid, folder = self._grid(array), str(self.path / array)
            except OSError, ValueError:
                return set(), set(marked)
            whole = {at for at in whole if _is_whole(f"{folder}/{grid.file(at)}", marked[at])}
        return whole, marked.keys() - whole

    def open(self, array: str) -> zarr.Array[Any]:
        """The array, read-only. Reading a missing chunk of it raises."""
        import zarr

        opened = zarr.open_array(self.path / array, mode="r")
        return opened.with_config({"read_missing_chunks": False})

    def read(self, array: str, clip: int) -> NDArray[Any]:
        """A clip's frames, or its table behind an axis of length one."""
        with self._reading(array, clip) as (grid, content):
            return grid.decode(clip, content)

    def write(self, clip: int, product: Mapping[str, NDArray[Any]]) -> None:
        for array, per in self.arrays.items():
            values = product[array] if per == "frame" else product[array][None]
            length, step = (
                (self.clips.frames, self.clips.length) if per == "frame" else (len(self.clips), 1)
            )
            grid = Grid((length, *values.shape[1:]), step, values.dtype.name)
            self._put(array, clip, grid, grid.encode(values))
        self._mark(clip)

    def copy(self, clip: int, sibling: Entry) -> None:
        """Raises DamagedClip if the sibling's is."""
        for array in self.arrays:
            with sibling._reading(array, clip) as (grid, content):
                checked(content)
            self._put(array, clip, grid, content)
        self._mark(clip)

    def forget(self, clip: int) -> None:
        self._marker(clip).unlink(missing_ok=True)

    def _marker(self, clip: int) -> Path:
        return self.path / MARKERS / "c" / str(clip)

    def _mark(self, clip: int) -> None:
        write_atomically(self._marker(clip), b"\x01")

    def _grid(self, array: str) -> Grid:
        return Grid.parse((self.path / array / METADATA).read_bytes())

    @contextmanager
    def _reading(self, array: str, clip: int) -> Iterator[tuple[Grid, bytes]]:
        try:
            grid = self._grid(array)
            yield grid, (self.path / array / grid.file(clip)).read_bytes()
        except (FileNotFoundError, ValueError) as error:
            raise DamagedClip(self.stage, self.key, clip) from error

    def _put(self, array: str, clip: int, grid: Grid, content: bytes) -> None:
        try:
            known = self._grid(array)
        except FileNotFoundError, ValueError:
            write_atomically(self.path / array / METADATA, grid.metadata())
            known = grid
        if known != grid:
            raise CacheError(
                f"{self.stage} gave {known.dtype} {known.shape} for one clip and {grid.dtype} "
                f"{grid.shape} for another. Return one type and shape for all."
            )
        write_atomically(self.path / array / grid.file(clip), content)


def _is_whole(chunk: str, marked_at: int) -> bool:
    """A chunk that is newer than its marker is read, to have its checksum checked."""
    try:
        # pathlib would take three times as long, on each chunk of each plan.
        if os.stat(chunk).st_mtime_ns > marked_at:  # noqa: PTH116
            checked(Path(chunk).read_bytes())
    except FileNotFoundError, ValueError:
        return False
    return True
