"""A cache folder as a whole: who uses it, what it holds, and pruning."""

import errno
import json
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from c2f.pipeline.errors import CacheError, FileChanged
from c2f.pipeline.identity.digests import Content
from c2f.pipeline.storage.books import BOOKS, VIDEOS, Name, Notes, UnfinishedRuns, Users
from c2f.pipeline.storage.files import SCRATCH, atomically, write_atomically
from c2f.pipeline.storage.store import FORMAT, create_group, group_attributes

__all__ = ["BOOKS", "Cache", "is_vacant"]


def is_vacant(folder: Path) -> bool:
    """Whether a folder is absent, or holds only hidden files such as `.DS_Store`."""
    return not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*")))


@dataclass(frozen=True)
class Cache:
    root: Path

    def exists(self) -> bool:
        """Whether c2f has made a cache here."""
        return self._format() is not None or (self.root / BOOKS).is_dir()

    def is_at(self, path: Path) -> bool:
        """Whether a path leads to this cache, perhaps through links."""
        return path.samefile(self.root)

    def check(self) -> None:
        """Refuse a folder that holds other things, or a cache in a newer format."""
        if not (self.exists() or is_vacant(self.root)):
            raise CacheError(f"{self.root} is not a c2f cache. Choose another --cache.")
        if (self._format() or FORMAT) > FORMAT:
            raise CacheError(f"{self.root} was written by a newer c2f. Upgrade c2f to use it.")

    def check_room(self, needed: int) -> None:
        """Raise the error of a full disk unless this many bytes are free."""
        if needed > (free := shutil.disk_usage(self.root).free):
            shortage = (
                f"The cache needs about {needed / 1e6:.0f} MB, and {free / 1e6:.0f} MB are free"
            )
            raise OSError(errno.ENOSPC, shortage, str(self.root))

    @property
    def remembered_digests(self) -> Notes:
        """Of large input files."""
        return Notes(self.root / BOOKS / "digests")

    def salts(self, video: str) -> Notes:
        """By stage, the random value that `--force` last put in its keys for this video's digest.

        Ranges share it, because they share clips.
        """
        return Notes(self.root / BOOKS / "forced" / video)

    @property
    def unfinished(self) -> UnfinishedRuns:
        return UnfinishedRuns(self.root)

    def add_user(self, folder: Path) -> None:
        """Record a result folder whose last run pruning must keep."""
        Users(self.root / BOOKS / "users").add(folder)

    def users(self) -> set[Path]:
        return {self.root.parent, *Users(self.root / BOOKS / "users")}

    @contextmanager
    def lease(self, names: Iterable[Name]) -> Iterator[None]:
        """Create the cache if need be, and keep these entries from being pruned meanwhile."""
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

    def share(self, source: Path, content: Content) -> tuple[Path, Content]:
        """Copy a video, or a folder's images, to where a cluster's workers can read it.

        An earlier copy is used if it is whole. Returns the copy's path and content.
        """
        folder = self.root / VIDEOS / content.digest
        copies = tuple(folder / f"{n:07}{file.suffix}" for n, file in enumerate(content.files))
        is_file = source in content.files
        # Workers would take any other image in the folder for a frame.
        for stray in () if is_file else {*folder.glob("[!.]*")}.difference(copies):
            stray.unlink(missing_ok=True)
        copied = Content(copies) if all(copy.exists() for copy in copies) else None
        if copied is None or copied.digest != content.digest:
            for file, copy in zip(content.files, copies, strict=True):
                with atomically(copy) as scratch:
                    shutil.copyfile(file, scratch)
            copied = Content(copies)
        if copied.digest != content.digest:
            shutil.rmtree(folder)
            raise FileChanged.of(content.files)
        return copies[0] if is_file else folder, copied

    def entries(self) -> list[Name]:
        """All that c2f wrote here and could delete."""
        products = (p for p in self.root.glob("*/*/") if group_attributes(p) is not None)
        videos = ((VIDEOS, folder.name) for folder in (self.root / VIDEOS).glob("*/"))
        return sorted([*((folder.parent.name, folder.name) for folder in products), *videos])

    def prune(self, in_use: Callable[[], set[Name]]) -> list[Name]:
        """Delete the entries that neither `in_use` nor a run in progress names, and list them."""
        self.check()
        with self._lock():
            # Leases first: a run that ends in between has by then recorded its result.
            leased, used = set(self._leased()), in_use()
            idle = [name for name in self.entries() if name not in leased]
            unused = [name for name in idle if name not in used]
            # Each is moved away in one step, so that a crash leaves no half of an entry.
            trash = self.root / BOOKS / "trash"
            trash.mkdir(exist_ok=True)
            for stage, key in unused:
                (self.root / stage / key).rename(trash / uuid.uuid4().hex)
            shutil.rmtree(trash)
            for stage, key in idle:
                for left_by_a_crash in (self.root / stage / key).rglob(SCRATCH):
                    left_by_a_crash.unlink()
        return unused

    def _format(self) -> int | None:
        version = (group_attributes(self.root) or {}).get("format")
        return version if isinstance(version, int) else None

    def _lock(self) -> FileLock:
        return FileLock(self.root / BOOKS / "lock")

    def _leased(self) -> Iterator[Name]:
        """The entries of runs in progress. The leases of runs that have died are deleted."""
        for lease in (self.root / BOOKS / "leases").glob("*.json"):
            try:
                with FileLock(lease.with_suffix(".lock"), blocking=False):
                    lease.unlink(missing_ok=True)
                lease.with_suffix(".lock").unlink(missing_ok=True)
            except Timeout:
                yield from self._names_in(lease)

    def _names_in(self, lease: Path) -> list[Name]:
        try:
            return [(stage, key) for stage, key in json.loads(lease.read_bytes())]
        except FileNotFoundError:
            return []
        except ValueError, TypeError:  # The lease is damaged, so the run may need any entry.
            return self.entries()
