"""The parameters of a stage that runs a downloaded model."""

import re
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from c2f.stages.contract.parameters import Parameters

FILES = "config.json", "model.safetensors"
"""What a model consists of."""
WEIGHTS = "its name on the Hugging Face hub, with @REVISION to pin it, or a folder as in ./model."


class ModelParams(Parameters):
    """Before a run, c2f downloads the weights and settles each "auto".

    The stage then gets a folder, a device and a number format, and all three are in its key.
    """

    FAMILY: ClassVar[str] = ""
    """The `model_type` that the model's config.json must name. Empty allows any."""

    weights: Path | str = Field(description=f"The model: {WEIGHTS}")
    device: Literal["auto", "cpu", "cuda", "mps", "xpu"] = Field(
        default="auto",
        description="Where the model runs; auto takes an NVIDIA or Apple GPU if there is one.",
    )
    numbers: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto",
        description="The number format that the model computes in; "
        "auto takes the quicker bfloat16 where the device has instructions for it.",
    )

    @field_validator("weights")
    @classmethod
    def _name_or_folder(cls, given: Path | str) -> Path | str:
        is_name = isinstance(given, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?", given)
        return given if is_name and not Path(given).is_dir() else Path(given)


class SamParams(ModelParams):
    FAMILY = "sam2_video"

    weights: Path | str = Field(
        default="facebook/sam2.1-hiera-tiny@de431c4043854a71d8101e17995dfe596bf101a5",
        description=f"A SAM 2.1 model: {WEIGHTS}",
    )
    side: int = Field(
        default=448,
        ge=320,
        le=1024,
        multiple_of=32,
        description="Pixels across the square that the model sees a frame as; more is finer and "
        "slower. Multiples of 224 fill the model's windows, and so waste nothing.",
    )
