"""The files of a Zarr array with one chunk along every axis but the first.

They are read and written here because zarr-python added 4% to the CPU time of a cold run (1.9 s to
43 s, for 289 frames of 480p), and takes 0.2 to 0.3 s to import. Tests compare the two.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Grid:
    """An array's shape and type, and how it is cut into chunks."""

    shape: tuple[int, ...]
    step: int
    """A chunk's length along the first axis."""
    dtype: str

    @classmethod
    def parse(cls, metadata: bytes) -> Self:
        """Raises ValueError unless this is an array's `zarr.json`."""
        try:
            array = json.loads(metadata)
            step = array["chunk_grid"]["configuration"]["chunk_shape"][0]
            return cls(tuple(array["shape"]), step, np.dtype(array["data_type"]).name)
        except (LookupError, TypeError) as error:
            raise ValueError("not the metadata of an array") from error

    def metadata(self, axes: Sequence[str], is_compressed: bool) -> bytes:
        """The array's `zarr.json`, with these names for its axes."""
        size = np.dtype(self.dtype).itemsize
        blosc = {
            "cname": "zstd",
            "clevel": 1,
            "shuffle": "noshuffle",
            "typesize": size,
            "blocksize": 0,
        }
        compressors = [{"name": "blosc", "configuration": blosc}, {"name": "crc32c"}]
        chunk = [self.step, *(max(length, 1) for length in self.shape[1:])]
        array = {
            "zarr_format": 3,
            "node_type": "array",
            "shape": self.shape,
            "dimension_names": axes,
            "data_type": self.dtype,
            "fill_value": np.zeros((), self.dtype).item(),
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}},
            "chunk_key_encoding": {"name": "default"},
            "codecs": [
                {"name": "bytes", "configuration": {"endian": "little"}},
                *(compressors if is_compressed else []),
            ],
        }
        return json.dumps(array).encode()

    def file(self, index: int) -> str:
        """A chunk's path below the array's folder."""
        return f"c/{index}" + "/0" * (len(self.shape) - 1)

    def encode(self, values: NDArray[Any]) -> bytes:
        """The bytes of a chunk's file. Fewer rows than a chunk has are padded with zeros."""
        chunk = np.ascontiguousarray(values, self.dtype)
        if len(chunk) < self.step:
            chunk = np.zeros((self.step, *self.shape[1:]), self.dtype)
            chunk[: len(values)] = values
        return bytes(_checksum().encode(_blosc().encode(chunk) if chunk.size else b"\0"))

    def decode(self, index: int, content: bytes) -> NDArray[Any]:
        """A chunk's rows, without padding. Raises ValueError if its file is damaged."""
        chunk = np.empty((self.step, *self.shape[1:]), self.dtype)
        compressed = checked(content)
        if chunk.size:
            # Blosc's header holds the size. A smaller chunk would leave part of ours unwritten.
            if int.from_bytes(content[4:8], "little") != chunk.nbytes:
                raise ValueError("the chunk is another array's")
            _blosc().decode(compressed, chunk)
        rows = self.shape[0] - index * self.step
        return chunk[:rows].copy() if rows < self.step else chunk  # A view would hold the padding.


def checked(content: bytes) -> object:
    """A chunk's file without its checksum. Raises ValueError if that does not match."""
    try:
        if len(content) > _CHECKSUM_BYTES:
            return _checksum().decode(content)
    except RuntimeError as error:
        raise ValueError("the chunk fails its checksum") from error
    raise ValueError("the chunk is cut short")


_CHECKSUM_BYTES = 4


@cache
def _checksum() -> Any:
    from numcodecs.checksum32 import CRC32C

    return CRC32C(location="end")


@cache
def _blosc() -> Any:
    """The compressor. It does not shuffle bytes or bits, which made these arrays no smaller."""
    from numcodecs import blosc

    # Its own threads would write the blocks in any order, so that equal values gave other bytes.
    blosc.use_threads = False
    return blosc.Blosc("zstd", 1, blosc.NOSHUFFLE)
