"""A cache folder as a whole: who uses it, what it holds, and pruning."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from c2f.pipeline.errors import CacheError
from c2f.pipeline.identity.digests import digest, hash_files
from c2f.pipeline.storage.files import SCRATCH, atomically, write_atomically
from c2f.pipeline.storage.store import FORMAT, create_group, group_attributes

BOOKS = "_books"
VIDEOS = f"{BOOKS}/videos"

type Name = tuple[str, str]
"""An entry's stage and key, or VIDEOS and the digest of a shared video."""


def is_vacant(folder: Path) -> bool:
    """Whether a folder is absent, or holds only hidden files such as `.DS_Store`."""
    return not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*")))


@dataclass(frozen=True)
class Cache:
    root: Path

    @property
    def remembered_digests(self) -> Path:
        return self.root / BOOKS / "digests"

    def check(self) -> None:
        version = (group_attributes(self.root) or {}).get("format")
        if not isinstance(version, int):
            if not (is_vacant(self.root) or (self.root / BOOKS).is_dir()):
                raise CacheError(f"{self.root} is not a c2f cache. Choose another --cache.")
        elif version > FORMAT:
            raise CacheError(f"{self.root} was written by a newer c2f. Upgrade c2f to use it.")

    @contextmanager
    def lease(self, names: Iterable[Name]) -> Iterator[None]:
        """Create the cache if need be, and keep these entries from pruning meanwhile."""
        self.check()
        lease = self.root / BOOKS / "leases" / f"{uuid.uuid4().hex}.json"
        alive = FileLock(lease.with_suffix(".lock"))
        try:
            with self._lock():
                create_group(self.root, format=FORMAT)
                alive.acquire()
                write_atomically(lease, json.dumps(list(names)).encode())
            yield
        finally:
            lease.unlink(missing_ok=True)
            alive.release()
            lease.with_suffix(".lock").unlink(missing_ok=True)

    def add_user(self, folder: Path) -> None:
        """Record a result folder whose last run pruning must keep."""
        uri = folder.as_uri()  # Unlike the path's text, this is the same in every locale.
        record = self.root / BOOKS / "users" / f"{digest(uri)}.uri"
        if not record.exists():
            write_atomically(record, uri.encode())

    def users(self) -> set[Path]:
        uris = (file.read_bytes().decode() for file in (self.root / BOOKS / "users").glob("*.uri"))
        return {self.root.parent, *map(Path.from_uri, uris)}

    def share(self, source: Path, files: Iterable[Path], content: str) -> Path:
        """Copy a video, or a folder's images, to where a cluster's workers can read it."""
        folder = self.root / VIDEOS / content
        copies = {folder / f"{number:07}{file.suffix}": file for number, file in enumerate(files)}
        absent = [copy for copy in copies if not copy.exists()]
        for copy in absent:
            with atomically(copy) as scratch:
                shutil.copyfile(copies[copy], scratch)
        if absent and hash_files(tuple(copies)) != content:
            shutil.rmtree(folder)
            raise CacheError(f"{source} changed while it was copied. Run it again.")
        return folder if source.is_dir() else next(iter(copies))

    def entries(self) -> list[Name]:
        """All that c2f wrote here and could delete."""
        products = (p for p in self.root.glob("*/*/") if group_attributes(p) is not None)
        videos = ((VIDEOS, folder.name) for folder in (self.root / VIDEOS).glob("*/"))
        return sorted([*((folder.parent.name, folder.name) for folder in products), *videos])

    def prune(self, in_use: Callable[[], set[Name]]) -> list[Name]:
        """Delete the entries that neither `in_use` nor a run in progress names."""
        self.check()
        with self._lock():
            # Leases first: a run that ends in between has by then recorded its result.
            leased, used = set(self._leased()), in_use()
            idle = [name for name in self.entries() if name not in leased]
            doomed = [name for name in idle if name not in used]
            trash = self.root / BOOKS / "trash"
            trash.mkdir(exist_ok=True)
            for stage, key in doomed:
                (self.root / stage / key).rename(trash / uuid.uuid4().hex)
            shutil.rmtree(trash)
            for stage, key in idle:
                for left_by_a_crash in (self.root / stage / key).rglob(SCRATCH):
                    left_by_a_crash.unlink()
        return doomed

    def _lock(self) -> FileLock:
        return FileLock(self.root / BOOKS / "lock")

    def _leased(self) -> Iterator[Name]:
        for lease in (self.root / BOOKS / "leases").glob("*.json"):
            try:
                names = json.loads(lease.read_bytes())
                with FileLock(lease.with_suffix(".lock"), blocking=False):
                    lease.unlink()
                lease.with_suffix(".lock").unlink(missing_ok=True)
            except Timeout:
                yield from ((stage, key) for stage, key in names)
            except FileNotFoundError:
                continue
