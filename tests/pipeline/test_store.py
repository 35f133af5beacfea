"""Entries against zarr itself, and the cache's leases and pruning."""

import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from c2f.pipeline.clips import Clips
from c2f.pipeline.errors import CacheError, DamagedClip
from c2f.pipeline.identity import digests
from c2f.pipeline.identity.digests import Content, hash_files
from c2f.pipeline.storage.cache import Cache
from c2f.pipeline.storage.store import Entry

DTYPES = ["bool", "uint8", "int8", "uint16", "int16", "int64", "float16", "float32", "float64"]


def written(root, values, key="key"):
    entry = Entry(root, "stage", key, {"data": "frame", "table": "clip"}, Clips(len(values)))
    entry.create({})
    for clip in Clips(len(values)):
        own = values[clip * 30 :][:30]
        entry.write(clip, {"data": own, "table": own[0, ...]})
    return entry


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.integers(1, 70), array_shapes(min_dims=0, min_side=0, max_side=9), st.sampled_from(DTYPES)
)
def test_plain_zarr_reads_what_an_entry_does(tmp_path_factory, frames, shape, dtype):
    values = np.random.default_rng(0).integers(0, 100, (*shape[::-1], frames)).astype(dtype).T
    entry = written(tmp_path_factory.mktemp("cache"), values)
    group = zarr.open_group(entry.path, mode="r")
    for array, expected in ("data", values), ("table", values[::30]):
        ours = np.concatenate([entry.read(array, clip) for clip in Clips(frames)])
        np.testing.assert_array_equal(ours, expected, strict=True)
        np.testing.assert_array_equal(group[array][:], expected, strict=True)
    assert group["done"][:].all()


@pytest.mark.parametrize(
    "damage", [None, lambda b: b"", lambda b: b[:3], lambda b: b[:-9], lambda b: b"\0" * len(b)]
)
def test_a_damaged_chunk_is_noticed_and_never_read_as_zeros(tmp_path, damage):
    entry = written(tmp_path, np.arange(60))
    chunk = entry.path / "data" / "c" / "1"
    if damage:
        chunk.write_bytes(damage(chunk.read_bytes()))
        os.utime(chunk, ns=(0, chunk.stat().st_mtime_ns + 10**9))
    else:
        chunk.unlink()
    assert entry.survey() == ({0}, {1})
    with pytest.raises(DamagedClip):
        entry.read("data", 1)


def test_a_chunk_without_its_marker_is_not_cached(tmp_path):
    entry = written(tmp_path, np.arange(60))
    entry.forget(0)
    assert entry.survey() == ({1}, set())


def test_damaged_metadata_is_written_again(tmp_path):
    entry = written(tmp_path, np.arange(30))
    (entry.path / "data" / "zarr.json").write_bytes(b"[]")
    assert entry.survey() == (set(), {0})
    assert written(tmp_path, np.arange(30)).survey() == ({0}, set())


def test_clips_of_different_shapes_are_refused(tmp_path):
    entry = written(tmp_path, np.zeros((60, 2)))
    with pytest.raises(CacheError, match=r"\(60, 2\).*\(60, 3\)"):
        entry.write(1, {"data": np.zeros((30, 3)), "table": np.zeros(2)})


def test_pruning_spares_what_is_leased_in_use_or_not_ours(tmp_path):
    cache = Cache(tmp_path)
    with cache.lease([("stage", "leased")]):
        entries = [written(tmp_path, np.arange(5), key) for key in ("leased", "used", "old")]
        for entry in entries:
            (entry.path / ".crashed.partial").touch()
        (tmp_path / "stage" / "notes").mkdir()
        assert cache.prune(lambda: {("stage", "used")}) == [("stage", "old")]
    assert [path.parent.name for path in tmp_path.rglob("*.partial")] == ["leased"]
    assert cache.prune(set) == [("stage", "leased"), ("stage", "used")]
    assert (tmp_path / "stage" / "notes").is_dir()


def test_a_folder_of_other_things_or_a_newer_cache_is_refused(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(CacheError, match="not a c2f cache"):
        Cache(tmp_path).check()
    (tmp_path / "zarr.json").write_bytes(b'{"attributes": {"c2f": {"format": 99}}}')
    with pytest.raises(CacheError, match="newer"):
        Cache(tmp_path).check()


def test_a_video_that_changes_while_it_is_shared_leaves_no_copy(tmp_path):
    video, cache = tmp_path / "video.mp4", Cache(tmp_path / "cache")
    video.write_bytes(b"old")
    content = Content((video,))
    video.write_bytes(b"new")
    with pytest.raises(CacheError, match="changed"):
        cache.share(video, content)
    assert cache.entries() == []


@pytest.fixture
def large(tmp_path, monkeypatch):
    """A file that counts as large, and a function that hashes it and remembers its digest."""
    video, memory = tmp_path / "video.mp4", Cache(tmp_path / "cache").remembered_digests
    monkeypatch.setattr(digests, "ALWAYS_HASHED_BYTES", 2)
    video.write_bytes(b"old")

    def hashed():
        content = Content((video,), memory)
        content.remember()
        return content

    return video, hashed


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no change time to go by")
def test_a_large_file_is_hashed_once_until_it_changes(large, monkeypatch):
    (video, hashed), calls = large, []
    monkeypatch.setattr(digests, "hash_files", lambda paths: calls.append(1) or hash_files(paths))
    first = hashed()
    assert (hashed().digest, len(calls)) == (first.digest, 1)
    video.write_bytes(b"newer")
    assert first.has_changed()
    assert hashed().digest != first.digest


def test_on_windows_a_rewritten_file_with_the_same_times_gets_its_own_digest(large, monkeypatch):
    (video, hashed), stat = large, Path.stat
    unchanging = video.stat()
    monkeypatch.setattr(Path, "stat", lambda p, **k: unchanging if p == video else stat(p, **k))
    monkeypatch.setattr(sys, "platform", "win32")
    hashed()
    video.write_bytes(b"new")
    assert hashed().digest == hash_files((video,))


@pytest.mark.parametrize("left", [b"", b"0123", bytes(32)])
def test_a_damaged_note_of_a_digest_is_not_believed(large, tmp_path, left):
    video, hashed = large
    hashed()
    for note in (tmp_path / "cache").glob("_books/digests/*"):
        note.write_bytes(left)
    assert hashed().digest == hash_files((video,))


def test_a_short_video_is_not_padded_to_a_whole_clip(tmp_path):
    values = np.ones((2, 1000, 1000), np.uint8)
    written(tmp_path, values[:, :1], "first")  # This imports the codecs.
    tracemalloc.start()
    entry = written(tmp_path, values)
    entry.read("data", 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * values.nbytes
    assert entry.open("data").chunks == values.shape
