"""Find a model's weights before a run, so that their content is part of the stage's key."""

from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from c2f.stages.models.sam import FILES, SamParams
from c2f.workflows.errors import WorkflowError
from c2f.workflows.stage import Stage

LIBRARIES = "torch", "transformers", "huggingface_hub"


def with_weights(stage: Stage) -> Stage:
    """The stage with a folder in place of a model's name. The first use of a name downloads it."""
    if not isinstance(stage.params, SamParams):
        return stage
    if not all(map(find_spec, LIBRARIES)):
        raise WorkflowError(
            f"The stage {stage.name} needs PyTorch and Transformers. "
            'In a clone of c2f, run: pip install ".[sam]"'
        )
    given = stage.params.weights
    folder = given if isinstance(given, Path) else _fetched(given)
    if not _holds_sam(folder):
        raise WorkflowError(
            f"{given} holds no SAM 2 model as {' and '.join(FILES)}. Correct {stage.name}.weights."
        )
    return replace(stage, params=stage.params.model_copy(update={"weights": folder}))


def _fetched(name: str) -> Path:
    """A copy on this machine is used without asking the hub, so a result never changes unasked."""
    from huggingface_hub import errors, snapshot_download

    try:
        with suppress(errors.LocalEntryNotFoundError):
            folder = Path(snapshot_download(name, allow_patterns=[*FILES], local_files_only=True))
            if all((folder / file).is_file() for file in FILES):
                return folder
        return Path(snapshot_download(name, allow_patterns=[*FILES]))
    except (errors.HTTPError, errors.LocalEntryNotFoundError, errors.HFValidationError) as error:
        raise WorkflowError(
            f"Cannot download {name} from the Hugging Face hub ({type(error).__name__}). "
            "Check the name and the connection, or give a folder, as in ./sam."
        ) from error


def _holds_sam(folder: Path) -> bool:
    config, tensors = (folder / file for file in FILES)
    if not (config.is_file() and tensors.is_file() and b'"sam2' in config.read_bytes()):
        return False
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(tensors, "numpy") as opened:
            return "no_memory_embedding" in opened.keys()  # noqa: SIM118
    except SafetensorError:
        return False
