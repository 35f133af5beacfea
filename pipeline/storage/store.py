"""Products as Zarr arrays in `<stage>/<key>/<array>`, with one chunk for each clip.

A clip counts as stored only once its marker is written, after all its chunks.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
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
    axes: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """As in `Node.axes`. Only writing needs them."""

    @property
    def path(self) -> Path:
        return self.root / self.stage / self.key

    def create(self, digests: Mapping[int, str]) -> None:
        """Make the entry's group, with its clips' digests. Arrays appear with the first clip."""
        create_group(self.path.parent)
        create_group(self.path, digests=digests)
        self._describe(MARKERS, Grid((len(self.clips),), 1, "bool"))

    def siblings(self) -> Iterator[tuple[Entry, dict[int, str]]]:
        """The stage's other entries, each with its clips' digests."""
        for folder in self.path.parent.glob("*/"):
            if folder.name != self.key and (attributes := group_attributes(folder)):
                digests = {int(clip): value for clip, value in attributes["digests"].items()}
                yield replace(self, key=folder.name), digests

    def _marked(self) -> dict[int, int]:
        """The clips that are marked as done, each with the time of its marker."""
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

    def has(self, array: str) -> bool:
        return (self.path / array).is_dir()

    def open(self, array: str) -> zarr.Array[Any]:
        """The array, read-only. Reading a missing chunk of it raises."""
        import zarr

        opened = zarr.open_array(self.path / array, mode="r")
        return opened.with_config({"read_missing_chunks": False})

    def read(self, array: str, clip: int) -> NDArray[Any]:
        """A clip's frames. An array that is stored once for each clip gives one row."""
        with self._reading(array, clip) as (grid, content):
            return grid.decode(clip, content)

    def write(self, clip: int, product: Mapping[str, NDArray[Any]]) -> None:
        for array, per in self.arrays.items():
            values = product[array] if per == "frame" else product[array][None]
            grid = self._grid_for(array, values.shape[1:], values.dtype.name)
            self._put(array, clip, grid, grid.encode(values))
        self._mark(clip)

    def copy(self, clip: int, sibling: Entry, its_clip: int) -> None:
        """Take a clip from another key, which may cover another range. Raises DamagedClip."""
        for array in self.arrays:
            with sibling._reading(array, its_clip) as (its_grid, content):
                checked(content)
                grid = self._grid_for(array, its_grid.shape[1:], its_grid.dtype)
                if grid.step != its_grid.step:
                    content = grid.encode(its_grid.decode(its_clip, content))
            self._put(array, clip, grid, content)
        self._mark(clip)

    def forget(self, clip: int) -> None:
        """Make a clip count as not stored."""
        self._marker(clip).unlink(missing_ok=True)

    def _marker(self, clip: int) -> Path:
        return self.path / MARKERS / "c" / str(clip)

    def _mark(self, clip: int) -> None:
        write_atomically(self._marker(clip), b"\x01")

    def _grid(self, array: str) -> Grid:
        return Grid.parse((self.path / array / METADATA).read_bytes())

    def _grid_for(self, array: str, row: tuple[int, ...], dtype: str) -> Grid:
        """How to store an array whose rows have this shape and type."""
        if self.arrays[array] == "clip":
            return Grid((len(self.clips), *row), 1, dtype)
        # Zarr pads every chunk to the same length, so a short video gets a short one.
        return Grid((self.clips.frames, *row), len(self.clips.rows(0)), dtype)

    def _describe(self, array: str, grid: Grid) -> Grid:
        """The array's stored grid. If it has none that can be read, this one is written."""
        with suppress(FileNotFoundError, ValueError):
            return self._grid(array)
        names: list[str] = [self.arrays.get(array, "clip")]
        given = dict(enumerate(self.axes.get(array, ()), start=1))
        for axis in range(1, len(grid.shape)):
            name = given.get(axis)
            # xarray needs a name for every axis, and none twice in one array.
            names.append(
                f"{array}_{axis}" if name in (None, "frame", "clip", *names) else str(name)
            )
        metadata = grid.metadata(names, is_compressed=array != MARKERS)
        write_atomically(self.path / array / METADATA, metadata)
        return grid

    @contextmanager
    def _reading(self, array: str, clip: int) -> Iterator[tuple[Grid, bytes]]:
        try:
            grid = self._grid(array)
            yield grid, (self.path / array / grid.file(clip)).read_bytes()
        except (FileNotFoundError, ValueError) as error:
            raise DamagedClip(self.stage, self.key, clip) from error

    def _put(self, array: str, clip: int, grid: Grid, content: bytes) -> None:
        if (known := self._describe(array, grid)) != grid:
            raise CacheError(
                f"{self.stage} gave {known.dtype} {known.shape} for one clip and {grid.dtype} "
                f"{grid.shape} for another. Return one type and shape for all."
            )
        write_atomically(self.path / array / grid.file(clip), content)


def _is_whole(chunk: str, marked_at: int) -> bool:
    """Whether a chunk is there. One that was written after its marker must pass its checksum."""
    try:
        # pathlib would take three times as long, on each chunk of each plan.
        if os.stat(chunk).st_mtime_ns > marked_at:  # noqa: PTH116
            checked(Path(chunk).read_bytes())
    except FileNotFoundError, ValueError:
        return False
    return True
