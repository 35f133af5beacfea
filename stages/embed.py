"""Encode the keyframes with SAM. Every later use of the model starts from these features."""

from c2f.stages.contract.clip import Clip, Pictures
from c2f.stages.contract.needs import stage
from c2f.stages.contract.products import MAIN, Product
from c2f.stages.contract.types import Bools
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.segmenter import FEATURES, Features, Segmenter


@stage(Product("features", {MAIN: FEATURES}))
def embed(keyframes: Bools, video: Pictures, clip: Clip, params: SamParams) -> Features:
    """Returns the features of each keyframe, and zeros for the other frames."""
    sam = Segmenter.load(params)
    features = sam.no_features(len(clip.indices))
    pictures = zip(keyframes[clip.own], video((params.side, params.side)), strict=True)
    for row, (is_key, picture) in enumerate(pictures):
        if is_key:
            features[row] = sam.encode(picture)
    return features
