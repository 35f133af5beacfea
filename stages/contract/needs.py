"""What a stage declares about itself, beside its function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from c2f.stages.contract.products import Product

type Scan = Literal["forward", "backward", "either"]


@dataclass(frozen=True)
class Needs:
    product: Product | str | None = None
    margin: int = 0
    scan: Scan | None = None


def stage[F: Callable[..., object]](
    product: Product | str | None = None, *, margin: int = 0, scan: Scan | None = None
) -> Callable[[F], F]:
    """Declare what a function makes and needs, so that no workflow can wire it wrongly.

    product: the name of a built-in kind of product, or a new kind.
    margin: frames of its inputs that it reads on either side of a clip. A workflow may give more.
    scan: the way in which its clips must run in turn. With "either", the workflow chooses.
    """

    def declare(function: F) -> F:
        vars(function)["needs"] = Needs(product, margin, scan)
        return function

    return declare


def needs_of(function: Callable[..., object]) -> Needs:
    declared = getattr(function, "needs", None)
    return declared if isinstance(declared, Needs) else Needs()
