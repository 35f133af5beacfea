"""Pictures whose fourth channel says how opaque each pixel is. Their colours are straight."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from c2f.media.arrays import AnyPicture


def over_black[T: AnyPicture](picture: T) -> T:
    """RGB as it looks in front of black. A picture without alpha is returned as it is."""
    if picture.shape[2] == 3:
        return picture
    colours, alpha = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), cv2.extractChannel(picture, 3)
    shown = cv2.multiply(colours, cv2.merge([alpha] * 3), scale=1 / np.iinfo(picture.dtype).max)
    return cast(T, shown)


def with_alpha[T: (np.uint8, np.uint16)](colours: NDArray[T], alpha: NDArray[T]) -> NDArray[T]:
    """RGBA that is black where it is clear, so that hidden colours go no further.

    If all is opaque, it stays RGB.
    """
    if alpha.min() == np.iinfo(alpha.dtype).max:
        return np.ascontiguousarray(colours)
    return np.dstack([colours * (alpha > 0)[..., None], alpha])
