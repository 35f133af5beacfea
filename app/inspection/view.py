"""What a painter is given: one stage's product on one frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from c2f.results.result import Result
from c2f.stages.contract.products import MAIN
from c2f.stages.contract.types import Bytes, Size

type Painter = Callable[[View], Bytes]


@dataclass(frozen=True)
class View:
    """One stage's product on one frame."""

    result: Result
    stage: str
    frame: int
    screen: Size | None = None
    """The size at which the picture will be seen, if that is known."""

    def values(self, array: str = MAIN) -> NDArray[Any]:
        return self.result.at(self.stage, self.frame, array)

    def backdrop(self) -> Bytes:
        """The frame, to draw on."""
        return self.result.at("frames", self.frame).copy()

    def full_size(self) -> Bytes:
        """The frame at the displayed size."""
        [full] = self.result.video.read(range(self.frame, self.frame + 1))
        return full

    def upstream(self, product: str) -> View | None:
        """The same frame of whichever of the stage's inputs is this kind of product, if one is."""
        inputs = self.result.stage(self.stage).inputs
        name = next((each for each in inputs if self.result.stage(each).product == product), None)
        return View(self.result, name, self.frame) if name else None
