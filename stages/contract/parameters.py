"""The base of every stage's parameter model."""

from pydantic import BaseModel, ConfigDict


class Parameters(BaseModel):
    """Checked values that cannot be changed. Unknown keys, infinity and NaN are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
