"""What can go wrong with a workflow."""

from collections.abc import Iterable
from difflib import get_close_matches


class WorkflowError(ValueError):
    """A workflow, a setting or a stage of the user's is wrong. The message names the fix."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> WorkflowError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = list(valid)
    if nearest := get_close_matches(name, choices, n=1, cutoff=0.7):
        return WorkflowError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")
    fix = f"Choose from {', '.join(choices)}." if choices else "There are none: remove it."
    return WorkflowError(f"Unknown {kind} {name!r}. {fix}")
