"""Remember which of the user's own stages they have run, so that no result folder can run others.

A stage is known by its function's name and the folders that it is imported from. Its content does
not count, so the user may edit it. The notes lie outside every result folder.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from c2f.pipeline.identity.digests import digest
from c2f.workflows.stage import is_built_in
from c2f.workflows.workflow import Workflow

_run_by_this_process: set[Path] = set()
"""The notes, for a user whose home cannot be written."""


def remember(workflow: Workflow) -> None:
    functions = (stage.wiring.function for stage in workflow.stages.values())
    for note in _notes(functions, workflow.modules).values():
        _run_by_this_process.add(note)
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()


def never_run(functions: Iterable[str], folders: Sequence[str]) -> list[str]:
    """Those of the functions that this user has not run from exactly these folders."""
    notes = _notes(functions, folders).items()
    return [name for name, note in notes if not (note in _run_by_this_process or note.exists())]


def _notes(functions: Iterable[str], folders: Sequence[str]) -> dict[str, Path]:
    """For each function that is not c2f's, the file that exists once it has been run."""
    places = [os.path.realpath(folder) for folder in folders]
    own = (name for name in functions if not is_built_in(name))
    return {name: _state() / "c2f" / "trusted" / digest([name, places]) for name in own}


def _state() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
