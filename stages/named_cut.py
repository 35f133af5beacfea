"""Give the pixels of the final cut their objects' ids, beside the things that were left out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.needs import stage
from c2f.stages.contract.objects import CROWDED, FOUND
from c2f.stages.contract.products import MAIN, Layout, Product
from c2f.stages.contract.types import Bools, Bytes
from c2f.stages.labelling.maps import filled, translated

CUT = Layout("h w", "uint8", "255 on the objects that are wanted, else 0.")


@stage(Product(FOUND.name, {**FOUND.arrays, "cut": CUT, "crowded": CROWDED}))
def found(
    spread: Bytes, cut: Bytes, wanted: Bools, kinds: Bytes, crowded: Bools
) -> dict[str, NDArray[Any]]:
    """A pixel of the cut belongs to the nearest subject."""
    for ids, inside, is_wanted in zip(spread, cut, wanted, strict=True):
        subjects = ids * translated(ids, is_wanted)
        inside *= subjects.any()
        ids[subjects > 0] = 0
        if inside.any():
            np.copyto(ids, filled(subjects), where=inside > 0)
    return {MAIN: spread, "kinds": kinds, "wanted": wanted, "cut": cut, "crowded": crowded}
