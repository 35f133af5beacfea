"""The workflow that a command names, or that a result folder stores."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from c2f.errors import InputError
from c2f.results import names
from c2f.results.folder import ResultFolder
from c2f.results.record import Record
from c2f.runs.trust import never_run
from c2f.workflows.loading.document import Document
from c2f.workflows.workflow import Workflow

FORMAT_1_MODEL = {"weights": "facebook/sam2.1-hiera-tiny", "side": 448}
FORMAT_1_BEST = "keyframes.support", "keyframes.scenery", "keyframes.neighbours", "spread.motion"


def named_workflow(source: Workflow | str | PathLike[str]) -> Workflow:
    """Like `Workflow.load`, but a result folder's settings may be from an earlier c2f."""
    if not isinstance(source, Workflow) and _is_stored(Path(source)):
        return _migrated(Document.read(Path(source)))
    return Workflow.load(source)


def stored_workflow(folder: ResultFolder, record: Record) -> Workflow:
    """A run's workflow, which imports no code that this user has not run before.

    It comes from the settings file, which the user may have edited, or else from the record.
    """
    file = folder.file(names.SETTINGS if "masks" in record.stages else names.PARTIAL_SETTINGS)
    document = Document.read(file) if file.exists() else Document.of(record.all_settings(), file)
    if "modules" not in document.header.model_fields_set:  # The default is the result folder.
        document = replace(document, header=document.header.model_copy(update={"modules": []}))
    if unknown := never_run(document.functions, document.modules):
        fix = f'--workflow "{file}"' if file.exists() else "its workflow file as --workflow"
        raise InputError(
            f"{file} names code that you have not run here: {', '.join(map(repr, unknown))}, from "
            f"{', '.join(document.modules) or 'an installed package'}. "
            f"If you trust it, run `c2f graph run` once with {fix}."
        )
    used = [f"{name}.{key}" for name, stage in record.stages.items() for key in stage.params]
    return _migrated(document, used)


def _migrated(document: Document, used: Sequence[str] = ()) -> Workflow:
    """The workflow of stored settings, without the `used` parameters that are gone.

    In format 1, `best` named its model in the stage `candidates`. A user's choice there stays.
    """
    sections, header = dict(document.sections), document.header
    if header.extends == "best" and "candidates" in sections.keys() - header.graph.keys():
        old = FORMAT_1_MODEL | dict(sections.pop("candidates"))
        sections["embed"] = {k: old[k] for k, usual in FORMAT_1_MODEL.items() if old[k] != usual}
        document, used = replace(document, sections=sections), [*used, *FORMAT_1_BEST]
    return Workflow.of(document, once_valid=used, is_stored=True)


def _is_stored(file: Path) -> bool:
    has_run = any((file.parent / name).exists() for name in (names.RECORD, names.PARTIAL_RECORD))
    stored = names.SETTINGS, names.PREVIOUS_SETTINGS, names.PARTIAL_SETTINGS
    return has_run and file.name in stored
