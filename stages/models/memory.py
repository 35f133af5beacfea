"""SAM 2's tracker: remember what an object looked like, and find it in another picture.

Transformers has the same steps, but only for whole pictures. These work within windows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2

from c2f.stages.contract.types import Box, Floats
from c2f.stages.imaging.arrays import logistic
from c2f.stages.models.runtime import Tensor, from_model, running, to_model
from c2f.stages.models.segmenter import CELL, FINER, Answer, Features, Segmenter, finer

DEPTH = 64
"""The numbers that a memory holds for each cell."""
POINTER_SPAN = 15
"""The model was trained on pointers of up to this age."""


@dataclass(frozen=True)
class Memory:
    window: Box
    cells: Floats
    """(rows, columns, DEPTH) within the window."""
    pointer: Floats


def remember(
    sam: Segmenter, features: Features, window: Box, logits: Floats, pointer: Floats
) -> Memory:
    """A memory of the mask with these log-odds."""
    model, enlarge = sam.model, CELL // FINER
    mask = logistic(cv2.resize(logits[finer(window)], None, fx=enlarge, fy=enlarge).astype("f4"))
    mask = mask * model.config.sigmoid_scale_for_mem_enc + model.config.sigmoid_bias_for_mem_enc
    with running(model):
        coarse = sam.maps(features[window])[-1]
        cells, _ = model.memory_encoder(coarse, to_model(mask, model)[None, None])
        return Memory(window, from_model(cells[0].permute(1, 2, 0)), pointer)


def follow(
    sam: Segmenter, features: Features, window: Box, seed: Memory, recent: Sequence[Memory]
) -> list[Answer]:
    """Three guesses at where the object is, given its `recent` memories, the latest first."""
    model, cells = sam.model, len(features)
    with running(model):
        *details, coarse = sam.maps(features[window])
        places = _places(model.vision_encoder.neck, model, cells)[window].flatten(0, 1)
        tokens = coarse[0].flatten(1).T + 0.1 * places
        tokens = _attend(model, tokens, _turns(model, cells, window), *_bank(sam, seed, recent))
        return sam.decode([*details, tokens.T.reshape(coarse.shape)], window)


def _bank(sam: Segmenter, seed: Memory, recent: Sequence[Memory]) -> tuple[Tensor, Tensor, Tensor]:
    """The memories' cells and pointers as tokens: their keys, their values, and their turns."""
    import torch
    from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

    model, cells = sam.model, sam.cells
    places = _places(model.memory_encoder, model, cells)
    values, marks, turns = [], [], []
    # The model's last mark of time stands for a prompted frame, and its first for the latest.
    for age, memory in enumerate([seed, *recent], start=-1):
        values.append(to_model(memory.cells, model).flatten(0, 1))
        when = model.memory_temporal_positional_encoding[age, 0]
        marks.append(places[memory.window].flatten(0, 1) + when)
        turns.append(_turns(model, cells, memory.window))
    for age, memory in enumerate([*recent, seed], start=1):
        values.append(to_model(memory.pointer, model).view(-1, DEPTH))
        when = get_1d_sine_pe(values[-1].new_tensor([age / POINTER_SPAN]), model.hidden_dim)
        when = model.temporal_positional_encoding_projection_layer(when.to(model.dtype))
        marks.append(when.expand_as(values[-1]))
        turns.append(turns[0].new_ones(len(values[-1]), turns[0].shape[1]))
    return torch.cat(values) + torch.cat(marks), torch.cat(values), torch.cat(turns)


def _attend(
    model: Any, tokens: Tensor, turns: Tensor, keys: Tensor, values: Tensor, key_turns: Tensor
) -> Tensor:
    """The model's memory attention: each cell looks at the others, and then at the memories."""
    for layer in model.memory_attention.layers:
        own = layer.layer_norm1(tokens)
        tokens = tokens + _attention(layer.self_attn, own, turns, own, turns, own)
        own = layer.layer_norm2(tokens)
        tokens = tokens + _attention(layer.cross_attn_image, own, turns, keys, key_turns, values)
        tokens = tokens + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(tokens))))
    return model.memory_attention.layer_norm(tokens)


def _attention(
    head: Any, queries: Tensor, turns: Tensor, keys: Tensor, key_turns: Tensor, values: Tensor
) -> Tensor:
    queries = _turned(head.q_proj(queries) * head.scaling, turns)
    weights = (queries @ _turned(head.k_proj(keys), key_turns).T).softmax(-1)
    # The weights sum to 1, so the values can be mixed while they are still short.
    return head.o_proj(head.v_proj(weights @ values))


def _turns(model: Any, cells: int, window: Box) -> Tensor:
    """The rotary encoding of each cell's position, as complex numbers of length 1."""
    attention = model.memory_attention
    positions = attention.position_ids.view(cells, cells, 2)[window].flatten(0, 1)
    return (1j * (positions[..., None] * attention.rotary_emb.inv_freq.float()).flatten(1)).exp()


def _turned(tokens: Tensor, turns: Tensor) -> Tensor:
    import torch

    pairs = torch.view_as_complex(tokens.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(1).to(tokens.dtype)


def _places(part: Any, model: Any, cells: int) -> Tensor:
    """(cells, cells, channels): how a part of the model encodes each cell's position."""
    shape = 1, 1, cells, cells
    return part.position_encoding(shape, model.device, model.dtype)[0].permute(1, 2, 0)
