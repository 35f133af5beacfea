"""What the user chooses for a cut-out or a composite. Distances are pixels of the video."""

import re
from typing import Annotated

from pydantic import Field, field_validator
from pydantic_core import PydanticCustomError

from c2f.stages.contract.parameters import Parameters

type Offset = Annotated[float, Field(ge=-100_000, le=100_000)]

_SIDE = r"([1-9]\d{0,4}(\.\d+)?)"


class Edge(Parameters):
    grow: int = Field(
        default=0, ge=-200, le=200, description="Moves the edge out, or in if negative."
    )
    feather: float = Field(default=0, ge=0, le=200, description="Blurs the edge this far each way.")


class Layer(Parameters):
    brightness: float = Field(default=1, ge=0, le=10, description="Multiplies the colours.")
    size: float = Field(default=1, ge=0.01, le=20, description="Scales about the frame's centre.")
    opacity: float = Field(default=1, ge=0, le=1, description="0 is invisible.")
    position: tuple[Offset, Offset] = Field(default=(0, 0), description="Moves right and down.")


class Cutout(Parameters):
    edge: Edge = Edge()
    invert: bool = Field(default=False, description="Keeps the background instead of the subject.")
    matte: bool = Field(default=False, description="Gives the alpha alone, as grey.")


class Composite(Parameters):
    edge: Edge = Edge()
    subject: Layer = Layer()
    background: Layer = Layer()
    behind: Layer = Layer()
    """For the title or video between the background and the subject."""
    blur: float | None = Field(
        default=None, ge=0, le=1000, description="Blurs the background: a Gaussian's deviation."
    )
    follow: str | None = Field(
        default=None, description="Crops to this shape, such as 9:16, and follows the subject."
    )

    @field_validator("follow")
    @classmethod
    def _is_a_shape(cls, shape: str | None) -> str | None:
        if shape is not None and not re.fullmatch(f"{_SIDE}:{_SIDE}", shape):
            raise PydanticCustomError("shape", "Give WIDTH:HEIGHT, such as 9:16 or 2.39:1")
        return shape
