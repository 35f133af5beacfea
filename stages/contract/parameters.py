"""The base of every stage's parameter model."""

from pydantic import BaseModel, ConfigDict


class Parameters(BaseModel):
    """Frozen values that reject unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
