"""SAM 2.1 (Ravi et al. 2024): a picture's features, and the masks that they give for a prompt.

The features lie on a grid of cells, each 16 pixels across. Masks are log-odds on a grid that is
four times as fine. All work after the encoding is done within a window of cells, so a small
object costs little.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from c2f.stages.contract.products import Layout
from c2f.stages.contract.types import Box, Bytes, Floats
from c2f.stages.imaging.warping import positions, resized
from c2f.stages.models.encoder import feature_maps
from c2f.stages.models.parameters import SamParams
from c2f.stages.models.runtime import Tensor, from_model, loaded, pixels_for, running, to_model

CELL, FINER = 16, 4
"""A cell's side in the model's pixels, and in a mask's."""
LEVELS = (4, 32), (2, 64), (1, 256)
"""For each of the three maps of features: its points along a cell's side, and its channels."""
OFF, ON, TOP_LEFT, BOTTOM_RIGHT, NO_POINT = 0, 1, 2, 3, -1
SURE = 16
"""The log-odds against the pixels outside a window."""
FEATURES = Layout("cells cells 1024", "float16", "SAM's features of the frame, or zeros.")

type Features = NDArray[np.float16]
"""(cells, cells, 1024): for each cell, its part of the three maps."""
type Prompt = Sequence[tuple[float, float, int]]
"""Points as x and y from 0 to 1, and one of the labels above. A box is two of its corners."""


@dataclass(frozen=True)
class Answer:
    logits: Floats
    """The mask, over the whole picture."""
    quality: float
    """The model's own estimate of the mask's intersection over union with the truth."""
    presence: float
    """The log-odds that the object is in the picture at all."""
    pointer: Floats
    """256 numbers that sum the object up, for the tracker."""


@dataclass(frozen=True)
class Segmenter:
    model: Any
    side: int

    @classmethod
    def load(cls, params: SamParams) -> Self:
        return cls(loaded(_build, params), params.side)

    @property
    def cells(self) -> int:
        """How many cells lie along a side."""
        return self.side // CELL

    @property
    def grid(self) -> int:
        """How many points lie along a side of a mask."""
        return self.cells * FINER

    def encode(self, picture: Bytes, threads: int = 1) -> Features:
        """The features of an RGB picture of any size. This is the costly step."""
        cells, maps = self.cells, []
        with running(self.model, threads):
            square = pixels_for(self.model, resized(picture, (self.side, self.side)))
            found = feature_maps(self.model, square)
            for level, (points, _) in zip(found, LEVELS, strict=True):
                by_cell = from_model(level).reshape(cells, points, cells, -1).swapaxes(1, 2)
                maps.append(by_cell.reshape(cells, cells, -1))
        return np.concatenate(maps, axis=-1, dtype=np.float16)

    def no_features(self, frames: int) -> Features:
        """Zeros in the shape of that many frames' features."""
        depth = sum(n * n * channels for n, channels in LEVELS)
        return np.zeros((frames, self.cells, self.cells, depth), np.float16)

    def outline(
        self, features: Features, window: Box, prompt: Prompt, hint: Floats | None = None
    ) -> list[Answer]:
        """Three readings of a prompt: a whole, a part and a smaller part.

        With the log-odds of a rough mask as a `hint`, there is one answer.
        """
        with running(self.model):
            *details, coarse = self.maps(features[window])
            coarse = coarse + self.model.no_memory_embedding.view(1, -1, 1, 1)
            return self.decode([*details, coarse], window, prompt, hint)

    def maps(self, features: Features) -> list[Tensor]:
        """The three maps of some cells' features, each as (1, channels, rows, columns)."""
        rows, columns, _ = features.shape
        parts = to_model(features, self.model).split([n * n * depth for n, depth in LEVELS], -1)
        return [
            part.reshape(rows, columns, n, n, depth)
            .permute(4, 0, 2, 1, 3)
            .reshape(1, depth, rows * n, columns * n)
            for part, (n, depth) in zip(parts, LEVELS, strict=True)
        ]

    def decode(
        self, maps: list[Tensor], window: Box, prompt: Prompt = (), hint: Floats | None = None
    ) -> list[Answer]:
        """What `outline` does, on maps that the tracker may have changed. Call it in `running`."""
        import torch

        model, encoder = self.model, self.model.prompt_encoder
        points = torch.tensor([[prompt or [(0, 0, NO_POINT)]]], device=model.device).float()
        pixels, labels = points[..., :2] * self.side - 0.5, points[..., 2].int()
        sparse = encoder(pixels, labels, None, None)[0]
        dense = encoder.no_mask_embed.weight.view(1, -1, 1, 1)
        if hint is not None:
            dense = encoder.mask_embed(to_model(hint[finer(window)], model)[None, None])
        middles = to_model((positions((self.cells,) * 2)[window] + 0.5) / self.cells, model)
        places = model.shared_image_embedding(middles).permute(2, 0, 1)[None]
        masks, quality, tokens, presence = model.mask_decoder(
            maps[-1], places, sparse, dense, hint is None, maps[:-1]
        )
        logits = np.full((masks.shape[2], self.grid, self.grid), -SURE, np.float32)
        logits[:, *finer(window)] = from_model(masks[0, 0]).clip(-SURE, SURE)
        pointers = from_model(model.object_pointer_proj(tokens[0, 0]))
        return [
            Answer(mask, float(estimate), float(presence), pointer)
            for mask, estimate, pointer in zip(logits, quality[0, 0], pointers, strict=True)
        ]


def finer(window: Box) -> Box:
    """A window of cells, on the grid of a mask."""
    rows, columns = (slice(each.start * FINER, each.stop * FINER) for each in window)
    return rows, columns


def _build(params: SamParams) -> Any:
    from transformers import Sam2VideoConfig, Sam2VideoModel

    config = Sam2VideoConfig.from_pretrained(params.weights)
    config.image_size = config.prompt_encoder_config.image_size = params.side
    config.vision_config.backbone_feature_sizes = [[params.side // CELL * n] * 2 for n, _ in LEVELS]
    config.memory_attention_rope_feat_sizes = [params.side // CELL] * 2
    return Sam2VideoModel.from_pretrained(params.weights, config=config)
