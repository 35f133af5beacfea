"""List a cache's entries, and prune those that no result folder needs."""

from dataclasses import dataclass
from pathlib import Path

from c2f.errors import InputError
from c2f.pipeline.storage.books import VIDEOS, Name
from c2f.pipeline.storage.cache import Cache
from c2f.pipeline.storage.store import folder_size
from c2f.results.folder import ResultFolder, default_name
from c2f.results.names import CACHE, RECORD, WORK
from c2f.results.record import Record
from c2f.runs.job import AnyPath


@dataclass(frozen=True)
class Stored:
    """A stage's product under one key, or a video that was copied for a cluster."""

    stage: str
    key: str
    bytes: int
    used_by: tuple[Path, ...]
    """The result folders that need it, for their last run or for one that was interrupted."""


def find_caches(video: Path | None, out: Path | None, cache: Path | None) -> list[Path]:
    """The cache that the arguments name or, with none, those of the result folders here."""
    if cache:
        return [cache.absolute()]
    if out or video:
        paths = [out or Path(default_name(video or Path()))]
    else:
        paths = [Path(), *sorted(Path().glob("*/"))]
    roots = []
    for folder in (ResultFolder(path.absolute()) for path in paths):
        roots += [*map(folder.cache_of, _records(folder.path)), folder.path / CACHE]
    if found := [root for root in dict.fromkeys(roots) if Cache(root).exists()]:
        return found
    raise InputError(f"Found no cache in {paths[0].absolute()}. Give --video, --out or --cache.")


def list_cache(root: AnyPath) -> list[Stored]:
    """All that c2f could delete from a cache."""
    cache = _opened(root)
    users = _users(cache)
    return [
        Stored(*name, folder_size(cache.root.joinpath(*name)), tuple(users.get(name, ())))
        for name in cache.entries()
    ]


def prune_cache(root: AnyPath) -> list[Stored]:
    """Delete what no last run, interrupted run or run in progress needs, and list it."""
    cache, before = _opened(root), list_cache(root)
    deleted = set(cache.prune(lambda: set(_users(cache))))
    return [each for each in before if (each.stage, each.key) in deleted]


def _opened(root: AnyPath) -> Cache:
    cache = Cache(Path(root).absolute())
    if not cache.exists():
        raise InputError(f"{cache.root} is not a c2f cache. Give another --cache.")
    cache.check()
    return cache


def _users(cache: Cache) -> dict[Name, list[Path]]:
    """For each entry that is needed, the result folders that need it."""
    # Unfinished runs first: one that ends in between has by then written its record.
    runs = [(folder.resolve(), names) for folder, names in cache.unfinished if folder.is_dir()]
    runs += [(folder, _recorded(folder, cache)) for folder in _result_folders(cache)]
    users: dict[Name, set[Path]] = {}
    for folder, names in runs:
        for name in names:
            users.setdefault(name, set()).add(folder)
    return {name: sorted(folders) for name, folders in users.items()}


def _result_folders(cache: Cache) -> set[Path]:
    """The known ones and, to find renamed or copied ones, those beside them and those here."""
    known = cache.users()
    parents = {Path.cwd(), cache.root.parent, *(folder.parent for folder in known)}
    nearby = (file.parent for parent in parents for file in parent.glob(f"*/{RECORD}"))
    return {path.resolve() for path in (*known, *nearby)}


def _recorded(folder: Path, cache: Cache) -> set[Name]:
    """The entries of this cache that a folder's records name."""
    names: set[Name] = set()
    for record in _records(folder):
        # A recorded cache that is not there may be this one, since moved.
        recorded = Cache(folder / record.cache)
        if not recorded.exists() or cache.is_at(recorded.root):
            names |= {(name, stage.key) for name, stage in record.stages.items()}
            names.add((VIDEOS, record.video.digest))
    return names


def _records(path: Path) -> list[Record]:
    """A folder's records. One that cannot be read is an error only if the folder is c2f's."""
    try:
        return ResultFolder(path).records()
    except InputError, PermissionError:
        if (path / WORK).is_dir():
            raise
        return []
