"""The errors that mean bad input. Each message is one line that names the cause and the fix."""

import errno

from c2f.media.errors import MediaError
from c2f.pipeline.errors import CacheError
from c2f.workflows.errors import WorkflowError


class InputError(ValueError):
    """An argument, a result folder or a file in it cannot be used."""


BAD_INPUT = (InputError, MediaError, CacheError, WorkflowError)


def is_disk_full(error: OSError) -> bool:
    """That is no fault of the input, wherever it happens."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
