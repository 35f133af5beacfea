"""Load a model once for all threads, and run it so that its results can be repeated."""

import atexit
import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.types import Bytes, Floats
from c2f.stages.models.parameters import FILES, ModelParams

MEAN, DEVIATION = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)
"""ImageNet's colour statistics, which both models were trained with."""

type Tensor = Any
"""One of PyTorch's, which is imported only once a model runs."""

_loading, _apples_gpu = threading.Lock(), threading.Lock()


def loaded[P: ModelParams](build: Callable[[P], Any], params: P) -> Any:
    """The model that `build` makes, on its device. It is built again if its files change."""
    written = tuple(Path(params.weights, file).stat().st_mtime_ns for file in FILES)
    with _loading:
        return _loaded(build, params, written)


@lru_cache(maxsize=2)
def _loaded[P: ModelParams](build: Callable[[P], Any], params: P, written: tuple[int, ...]) -> Any:
    import torch
    from transformers import logging

    # The command line freezes all objects before it exits. Triton would list its own as leaks.
    atexit.register(gc.unfreeze)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with one_at_a_time(params.device):
        return build(params).to(params.device, getattr(torch, params.numbers)).eval()


def one_at_a_time(device: str) -> threading.Lock | nullcontext[None]:
    """PyTorch crashes if two threads use Apple's GPU at once."""
    return _apples_gpu if device == "mps" else nullcontext()


@contextmanager
def running(model: Any, threads: int = 1) -> Iterator[None]:
    """Use a fixed number of threads, since sums must not depend on how many cores there are."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with one_at_a_time(model.device.type), torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(before)


def to_model(array: NDArray[Any], model: Any) -> Tensor:
    import torch

    return torch.tensor(np.ascontiguousarray(array), dtype=model.dtype, device=model.device)


def from_model(tensor: Tensor) -> Floats:
    return np.asarray(tensor.float().cpu().numpy(), np.float32)


def pixels_for(model: Any, picture: Bytes) -> Tensor:
    """An RGB picture as the (1, 3, H, W) values that a model takes."""
    return to_model((picture - MEAN) / DEVIATION, model).permute(2, 0, 1)[None]
