"""Run a Dask graph on a `dask.distributed` cluster whose workers share the cache folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from c2f.pipeline.errors import CacheError
from c2f.pipeline.execute import OnToken, Scheduler
from c2f.pipeline.tasks import TaskKey

CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str, caches: set[Path], code: Callable[[], object]) -> Iterator[Scheduler]:
    """Connect, and refuse workers that cannot see the `caches` or whose `code()` differs."""
    from distributed import Client, as_completed

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CacheError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error

    def schedule(tasks: dict[Any, Any], keys: list[TaskKey], on_token: OnToken) -> None:
        futures = client.get(tasks, keys, sync=False)
        for future, token in as_completed(futures, with_results=True, loop=client.loop):
            on_token(future.key, token)

    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise CacheError(f"{address} has no workers. Start some with `dask worker`.") from error
        own = code()
        for worker, theirs in client.run(code, on_error="return").items():
            if theirs != own:
                raise CacheError(
                    f"The worker {worker} has other code than this machine. "
                    "Install the same c2f, libraries and stages on every machine."
                )
        for cache in caches:
            for worker, is_there in client.run(cache.is_dir).items():
                if not is_there:
                    raise CacheError(
                        f"The worker {worker} cannot see {cache}. "
                        "Give --cache a folder that all machines share."
                    )
        yield schedule
