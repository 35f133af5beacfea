"""Settle a model's weights and hardware before a run, so that they are part of the stage's key."""

import json
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from c2f.stages.models.parameters import FILES, ModelParams
from c2f.workflows.errors import WorkflowError
from c2f.workflows.stage import Stage

LIBRARIES = "torch", "transformers", "huggingface_hub", "timm"
LONGEST_WAIT = 24 * 3600
"""In seconds. Users of mirrors set the hub's timeout to years, which crashes a new connection."""


def with_weights(stage: Stage) -> Stage:
    """The stage with a folder in place of a model's name, and with nothing left "auto".

    The first use of a name downloads the model.
    """
    params = stage.params
    if not isinstance(params, ModelParams):
        return stage
    if not all(map(find_spec, LIBRARIES)):
        raise WorkflowError(
            f"The stage {stage.name} needs PyTorch, Transformers and timm. "
            'In a clone of c2f, run: pip install ".[sam]"'
        )
    folder = params.weights if isinstance(params.weights, Path) else _fetched(params.weights)
    if not _holds_model(folder, params.FAMILY):
        raise WorkflowError(
            f"{params.weights} holds no whole {params.FAMILY or 'Transformers'} model as "
            f"{' and '.join(FILES)}. Correct {stage.name}.weights."
        )
    device = _best_device() if params.device == "auto" else params.device
    numbers = _best_numbers(device) if params.numbers == "auto" else params.numbers
    settled = {"weights": folder, "device": device, "numbers": numbers}
    return replace(stage, params=params.model_copy(update=settled))


def _fetched(given: str) -> Path:
    """A copy on this machine is used without asking the hub, so a result never changes unasked."""
    from huggingface_hub import constants, errors, hf_hub_download

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    name, _, revision = given.partition("@")

    def fetch(offline: bool) -> Path:
        download = partial(
            hf_hub_download, name, revision=revision or None, local_files_only=offline
        )
        paths = [download(file) for file in FILES]
        return Path(paths[0]).parent

    try:
        with suppress(errors.LocalEntryNotFoundError):
            return fetch(offline=True)
        return fetch(offline=False)
    except (errors.HTTPError, errors.LocalEntryNotFoundError, errors.HFValidationError) as error:
        raise WorkflowError(
            f"Cannot download {given} from the Hugging Face hub ({type(error).__name__}). "
            "Check the name and the connection, or give a folder, as in ./model."
        ) from error


def _holds_model(folder: Path, family: str) -> bool:
    from safetensors import SafetensorError, safe_open

    config, tensors = (folder / file for file in FILES)
    try:
        with safe_open(tensors, "numpy"):
            return family in ("", json.loads(config.read_bytes())["model_type"])
    except OSError, ValueError, KeyError, TypeError, SafetensorError:
        return False


def _best_device() -> str:
    """PyTorch takes seconds to import, so it is asked only on a machine that may have a GPU."""
    if sys.platform != "darwin" and not shutil.which("nvidia-smi"):
        return "cpu"
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return str(accelerator.type) if accelerator else "cpu"


def _best_numbers(device: str) -> str:
    """bfloat16 only where the device has instructions for it, since emulating them is slow."""
    if device == "cuda":
        import torch

        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        from llvmlite.binding import get_host_cpu_features

        is_native = device == "cpu" and get_host_cpu_features().get("avx512bf16", False)
    return "bfloat16" if is_native else "float32"
