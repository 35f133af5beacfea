"""How an error becomes a message and an exit status."""

import errno
import re
import traceback

import typer

from c2f.cli.display import console

BAD_INPUT_STATUS, FAILURE_STATUS = 2, 1
NO_MEMORY = re.compile(r"Insufficient memory|can't allocate memory|out of memory|std::bad_alloc")
"""How OpenCV and PyTorch say it, in errors of their own."""
WRONG_PLACE = errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.ENAMETOOLONG


def complain(error: Exception, prefix: str = "") -> int:
    """Print one line, or the traceback of what may be a bug. Return the exit status."""
    line, status = _explain(error)
    console.print(prefix + (" ".join(line.splitlines()) or _traceback(error)))
    return status


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, typer.TyperException):
        stated = error.format_message()
        stated += "" if stated.endswith((".", "?")) else "."
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "c2f"
        return f"{stated} See `{command} --help`.", BAD_INPUT_STATUS
    from c2f.errors import BAD_INPUT
    from c2f.pipeline.errors import DamagedClip

    if shortage := _shortage(error):
        return shortage, FAILURE_STATUS
    if isinstance(error, BAD_INPUT):
        return str(error), BAD_INPUT_STATUS
    if isinstance(error, DamagedClip):
        return f"Cannot go on: {error}. Restore it with `c2f graph run`.", FAILURE_STATUS
    if isinstance(error, RuntimeError) and "no locator available" in str(error):
        fix = "Set NUMBA_CACHE_DIR to a folder that you may write to."
        return f"There is nowhere to keep the compiled code. {fix}", FAILURE_STATUS
    if not isinstance(error, OSError):
        return "", FAILURE_STATUS
    if error.errno in WRONG_PLACE:
        return f"{_cause(error)} Check the path and its permissions.", BAD_INPUT_STATUS
    return _cause(error), FAILURE_STATUS


def _shortage(error: BaseException | None) -> str | None:
    """The line for a lack of space or memory, also if that is the cause of another error."""
    from c2f.errors import BAD_INPUT, is_disk_full

    if isinstance(error, OSError) and is_disk_full(error):
        fix = "Free some space (`c2f cache prune`) or write to another disk, and run again."
        return f"The disk is full. {_cause(error)} {fix}"
    if (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or (not isinstance(error, (*BAD_INPUT, OSError)) and NO_MEMORY.search(str(error)))
    ):
        return "Out of memory. Close other programs, give fewer --workers or use a smaller video."
    return None if error is None else _shortage(error.__cause__)


def _cause(error: OSError) -> str:
    return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."


def _traceback(error: Exception) -> str:
    return "".join(traceback.format_exception(error)).rstrip()
