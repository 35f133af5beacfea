"""DETR (Carion et al. 2020): boxes around the things in a picture, and their kinds."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from c2f.stages.contract.kinds import KINDS
from c2f.stages.contract.types import Bytes, Floats
from c2f.stages.models.parameters import WEIGHTS, ModelParams
from c2f.stages.models.runtime import from_model, loaded, pixels_for, running


class DetectorParams(ModelParams):
    FAMILY = "detr"

    weights: Path | str = Field(
        default="facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        description=f"A DETR model that knows COCO's classes: {WEIGHTS}",
    )


def detections(picture: Bytes, params: DetectorParams) -> tuple[Floats, Floats]:
    """The model's guesses, most of which are of nothing.

    Returns their boxes as left, top, right and bottom, from 0 to 1 across the picture, and how
    likely each holds a thing of each of KINDS.
    """
    model = loaded(_build, params)
    with running(model):
        found = model(pixel_values=pixels_for(model, picture))
        chances, boxes = from_model(found.logits[0].softmax(-1)), from_model(found.pred_boxes[0])
    by_kind = np.zeros((len(boxes), len(KINDS)), np.float32)
    for label, name in model.config.id2label.items():
        if name in KINDS:
            by_kind[:, KINDS.index(name)] = chances[:, label]
    middle, half = boxes[:, :2], boxes[:, 2:] / 2
    return np.hstack([middle - half, middle + half]).clip(0, 1), by_kind


def _build(params: DetectorParams) -> Any:
    """The backbone's batch norms are fixed, so each is folded into the convolution before it."""
    import torch
    from transformers import DetrForObjectDetection
    from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

    model = DetrForObjectDetection.from_pretrained(params.weights).requires_grad_(False)
    for parent in list(model.modules()):
        for (_, first), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(first, torch.nn.Conv2d) and isinstance(norm, DetrFrozenBatchNorm2d):
                statistics = norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                folded = torch.nn.utils.fuse_conv_bn_weights(first.weight, first.bias, *statistics)
                first.weight, first.bias = folded
                setattr(parent, name, torch.nn.Identity())
    return model.to(memory_format=torch.channels_last)
