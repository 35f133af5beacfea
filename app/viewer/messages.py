"""Errors in the page's own terms. The same errors in a terminal name commands and options."""

import logging
import re

from c2f.errors import BAD_INPUT
from c2f.pipeline.errors import DamagedClip

log = logging.getLogger(__name__)

_FOR_A_TERMINAL = re.compile(r"`c2f | --[a-z]")
_ADVICE = {
    "with `c2f graph run`": "Update the masks.",
    "`c2f pick`": "Pick one.",
    "`c2f objects": "Choose in the list of objects.",
    " --to": "Check the result folder, where exports are written.",
}
"""What replaces a sentence that holds one of these."""
_SEE_THE_TERMINAL = "The terminal says how to fix this."


def message_for(error: Exception) -> str:
    """One line for the page to show. An unexpected error is also logged in full."""
    if isinstance(error, (*BAD_INPUT, OSError)):
        return _for_the_page(str(error))
    if isinstance(error, MemoryError):
        return "Out of memory. Close other programs, and try again."
    if isinstance(error, DamagedClip):
        return f"Cannot go on: {error}. Update the masks."
    log.error("Unexpected error", exc_info=error)
    return f"{type(error).__name__}: {error}. The terminal has the details."


def _for_the_page(message: str) -> str:
    """The first sentence is the cause, and stays. The others are advice."""
    cause, *advice = re.split(r"(?<=\.) (?=[A-Z])", message)
    sentences = dict.fromkeys(map(_reworded, advice))
    if _SEE_THE_TERMINAL in sentences:
        log.warning("%s", message)
    return " ".join([cause, *sentences])


def _reworded(sentence: str) -> str:
    if not _FOR_A_TERMINAL.search(sentence):
        return sentence
    return next((ours for sign, ours in _ADVICE.items() if sign in sentence), _SEE_THE_TERMINAL)
