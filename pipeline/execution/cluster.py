"""Run a Dask graph on a `dask.distributed` cluster whose workers share the cache folder."""

import asyncio
import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING

from c2f.pipeline.errors import CacheError
from c2f.pipeline.execution.execute import OnToken, Scheduler
from c2f.pipeline.execution.tasks import DaskGraph, TaskKey
from c2f.pipeline.storage.cache import Cache

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 10


def connect(address: str) -> Client:
    """A client of a cluster that has at least one worker."""
    from distributed import Client

    logging.getLogger("distributed.client").addFilter(_is_worth_logging)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CacheError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise CacheError(f"{address} has no workers. Start some with `dask worker`.") from error
    return client


@contextmanager
def cluster(address: str, caches: set[Cache], code: Callable[[], object]) -> Iterator[Scheduler]:
    """Connect, and refuse workers that cannot see the `caches` or whose `code()` differs."""
    from distributed import KilledWorker, as_completed

    def schedule(tasks: DaskGraph, keys: list[TaskKey], on_token: OnToken) -> None:
        # Keys are made unique, or Dask would reuse the result of an earlier try or another run.
        run = uuid.uuid4().hex
        own = {key: (*key, run) for key in keys}
        for key, name in own.items():
            task = tasks.pop(key)
            tasks[name] = task.substitute({k: own[k] for k in task.dependencies if k in own}, name)
        futures = client.get(tasks, list(own.values()), sync=False)
        try:
            for future in as_completed(futures, loop=client.loop):
                on_token(future.key[:2], future.result())
        except KilledWorker as error:
            raise ConnectionError(
                f"Several workers died on {error.task}. Give each more memory, and run again"
            ) from error
        except CancelledError as error:
            raise ConnectionError(
                f"Lost the scheduler at {address}. Run again to resume"
            ) from error

    with connect(address) as client:
        ours = code()
        for worker, theirs in client.run(code, on_error="return").items():
            if theirs != ours:
                raise CacheError(
                    f"The worker {worker} has other code than this machine. "
                    "Install the same c2f, libraries and stages on every machine."
                )
        for cache in caches:
            for worker, is_there in client.run(cache.exists).items():
                if not is_there:
                    raise CacheError(
                        f"The worker {worker} cannot see {cache.root}. "
                        "Give --cache a folder that all machines share."
                    )
        yield schedule


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """False for the traceback of a client that is closed while it looks for a lost scheduler."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))
