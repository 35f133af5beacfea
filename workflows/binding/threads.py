"""Keep BLAS, OpenMP and OpenCV from starting threads of their own while c2f's threads work.

Theirs would compete for the cores, and sums would depend on how many there are.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cv2

VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
"""These reach the libraries that a stage has yet to import."""

_lock = threading.Lock()
_process = ExitStack()
_holders = 0


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Limit the libraries to one thread each. Enter this in every thread that calls them.

    Most limits are the whole process's. They are put back when the last thread leaves.
    """
    from threadpoolctl import get_cached_controller

    global _holders
    with _lock:
        if not _holders:
            _process.enter_context(_limits_of_the_process())
        _holders += 1
    try:
        with get_cached_controller().limit(limits=1):  # OpenMP has a limit for each thread.
            yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _process.close()


@contextmanager
def _limits_of_the_process() -> Iterator[None]:
    from threadpoolctl import get_cached_controller

    variables = {name: os.environ[name] for name in VARIABLES if name in os.environ}
    opencv, libraries = cv2.getNumThreads(), get_cached_controller()
    loaded, blas = libraries.info(), libraries.select(user_api="blas").info()
    os.environ.update(dict.fromkeys(VARIABLES, "1"))
    cv2.setNumThreads(1)
    libraries.limit(limits=1, user_api="blas")
    try:
        yield
    finally:
        for name in VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(variables)
        cv2.setNumThreads(opencv)
        libraries, known = get_cached_controller(), {each["filepath"] for each in loaded}
        limits = {each["filepath"]: each["num_threads"] for each in blas} | {
            each["filepath"]: _usual_threads(each["user_api"])
            for each in libraries.info()
            if each["filepath"] not in known
        }
        libraries.limit(limits=limits)
        with libraries.limit():
            pass  # Leaving such a block lets other threads set OpenBLAS's limit again.


def _usual_threads(api: str) -> int:
    """How many threads a library that was loaded under the limits would otherwise have had."""
    names = ["OMP_NUM_THREADS"] if api == "openmp" else ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"]
    asked = (int(value) for name in names if (value := os.environ.get(name, "")).isdecimal())
    return next(asked, 0) or os.process_cpu_count() or 1
