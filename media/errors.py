"""The error for input that the user can fix."""


class MediaError(ValueError):
    """A bad file, range or destination. The message is one line: the cause, then the fix."""
