"""The errors that mean bad input. Each message is one line that names the cause and the fix."""

from c2f.media.errors import MediaError
from c2f.pipeline.errors import CacheError
from c2f.workflows.errors import WorkflowError


class InputError(ValueError):
    """An argument, a result folder or a file in it cannot be used."""


BAD_INPUT = (InputError, MediaError, CacheError, WorkflowError)
