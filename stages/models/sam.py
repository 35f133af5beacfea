"""SAM 2.1's image model (Ravi et al. 2024): masks for clicks and boxes on one picture."""

import atexit
import gc
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator

from c2f.stages.contract.parameters import Parameters
from c2f.stages.contract.types import Bytes, Floats

FILES = "config.json", "model.safetensors"
INSIDE, TOP_LEFT, BOTTOM_RIGHT = 1, 2, 3
MEAN, DEVIATION = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)

type Prompt = Sequence[tuple[float, float, int]]
"""Points as x, y and one of the labels above. A box is its two corners."""

_loading = threading.Lock()


class SamParams(Parameters):
    weights: Path | str = Field(
        default="facebook/sam2.1-hiera-tiny",
        description="A SAM 2.1 model: its name on the Hugging Face hub, or a folder as in ./sam.",
    )
    side: int = Field(
        default=448,
        ge=320,
        le=1024,
        multiple_of=32,
        description="Pixels across the crop that the model sees; more is finer and slower. "
        "Multiples of 224 fill its windows, and so waste nothing.",
    )

    @field_validator("weights")
    @classmethod
    def _name_or_folder(cls, given: Path | str) -> Path | str:
        is_name = isinstance(given, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", given)
        return given if is_name and not Path(given).is_dir() else Path(given)


@dataclass(frozen=True)
class Encoded:
    """A picture that is ready for prompts, which cost a small part of what encoding it did."""

    model: Any
    embeddings: Any

    @classmethod
    def of(cls, picture: Bytes, weights: Path) -> Self:
        """picture: square RGB, with a side that 32 divides."""
        with _loading:
            import torch

            written = tuple((weights / file).stat().st_mtime_ns for file in FILES)
            model = _load(weights, written, len(picture))
        torch.set_num_threads(1)  # Clips run side by side, and sums must not depend on how many.
        pixels = normalised(picture).to(model.device, model.dtype)
        with torch.inference_mode():
            return cls(model, model.get_image_embeddings(pixels))

    def masks(self, prompts: Sequence[Prompt]) -> tuple[Floats, Floats]:
        """Three masks a prompt, as log-odds at a quarter of the side, and their predicted IoU."""
        import torch

        logits, quality = [], []
        for _, batch in groupby(prompts, len):
            points = torch.tensor([list(batch)], dtype=torch.float32, device=self.model.device)
            with torch.inference_mode():
                found = self.model(
                    image_embeddings=self.embeddings,
                    input_points=points[..., :2],
                    input_labels=points[..., 2].int(),
                )
            logits.append(found.pred_masks.flatten(0, 2))
            quality.append(found.iou_scores.flatten())
        return torch.cat(logits).float().cpu().numpy(), torch.cat(quality).float().cpu().numpy()


@lru_cache(maxsize=1)
def _load(weights: Path, written: tuple[int, ...], side: int) -> Any:
    """`written` makes it load again once the files change."""
    from transformers import Sam2Config, Sam2Model, logging

    # The command line freezes all objects before it exits. Triton would list its own as leaks.
    atexit.register(gc.unfreeze)
    logging.set_verbosity_error()  # It would list the video model's weights as unused.
    logging.disable_progress_bar()
    config = Sam2Config.from_pretrained(weights)
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // step] * 2 for step in (4, 8, 16)]
    device, dtype = hardware()
    model: Any = Sam2Model.from_pretrained(weights, config=config, dtype=dtype)
    return model.to(device).eval()


def normalised(picture: Bytes) -> Any:
    """The (1, 3, H, W) tensor that the model takes."""
    import torch

    return torch.from_numpy((picture - MEAN) / DEVIATION).permute(2, 0, 1)[None]


def hardware() -> tuple[Any, Any]:
    """The device, and bfloat16 if it has instructions for that: emulating them is slow."""
    import torch

    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return device, torch.bfloat16 if is_native else torch.float32
