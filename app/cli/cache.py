"""`c2f cache list` and `c2f cache prune`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console, output, print_table, size_text

cache_app = typer.Typer(
    help="List or prune a cache. By default, the caches of the result folders in this folder."
)

VideoOption = Annotated[Path | None, typer.Option(help="Use the cache of this video's last run.")]


@cache_app.command("list")
def list_entries(
    video: VideoOption = None,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List what is stored, and which result folders need it."""
    from c2f.results.pruning import find_caches, list_cache

    caches = {root: list_cache(root) for root in find_caches(video, out, cache)}
    if as_json:
        document = {str(root): [*map(asdict, entries)] for root, entries in caches.items()}
        print(json.dumps(document, default=str))
        return
    for root, entries in caches.items():
        total = sum(each.bytes for each in entries)
        spare = sum(each.bytes for each in entries if not each.used_by)
        output.print(f"{options.shortened(root)}: {size_text(total)}, {size_text(spare)} to prune")
        rows = [
            (e.stage, e.key, size_text(e.bytes), ", ".join(user.name for user in e.used_by))
            for e in entries
        ]
        print_table(["stage", "key", "size", "needed by"], rows)


@cache_app.command()
def prune(
    video: VideoOption = None, out: options.OutOption = None, cache: options.CacheOption = None
) -> None:
    """Delete all but each result folder's last run, and runs that can still be resumed."""
    from c2f.pipeline.storage.store import folder_size
    from c2f.results.pruning import find_caches, prune_cache

    for root in find_caches(video, out, cache):
        freed = size_text(sum(each.bytes for each in prune_cache(root)))
        left = size_text(folder_size(root))
        console.print(f"{options.shortened(root)}: freed {freed}, kept {left}.")
