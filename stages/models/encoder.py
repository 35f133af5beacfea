"""SAM 2's image encoder (Ryali et al. 2023), without the work whose results nobody reads.

Transformers has the same steps, but also computes a second set of attention weights, encodes
positions anew for every picture, and widens the finest maps only to narrow them again.
"""

from functools import lru_cache
from typing import Any

from c2f.stages.models.runtime import Tensor


def feature_maps(model: Any, pixels: Tensor) -> list[Tensor]:
    """The three maps of a (1, 3, H, W) picture, the finest first, as (rows, columns, channels)."""
    from torch.nn import functional

    trunk, stages = model.vision_encoder.backbone, []
    tokens = trunk.patch_embed(pixels)
    tokens = tokens + _places(trunk, *tokens.shape[1:3])
    for number, block in enumerate(trunk.blocks):
        tokens = _attended(block, tokens)
        tokens += block.mlp(block.layer_norm2(tokens))
        if number in trunk.stage_ends:
            stages.append(tokens[0])
    to_neck, decoder = model.vision_encoder.neck.convs[::-1], model.mask_decoder
    layers = [(each.weight.flatten(1), each.bias) for each in to_neck]
    for level, narrow in enumerate((decoder.conv_s0, decoder.conv_s1)):
        (weight, bias), after = layers[level], narrow.weight.flatten(1)
        layers[level] = after @ weight, after @ bias + narrow.bias
    *fine, coarse, top = (
        functional.linear(each, *layer) for each, layer in zip(stages, layers, strict=True)
    )
    return [*fine, coarse + top.repeat_interleave(2, 0).repeat_interleave(2, 1)]


@lru_cache(maxsize=1)
def _places(trunk: Any, rows: int, columns: int) -> Tensor:
    return trunk._get_pos_embed((rows, columns)).contiguous()


def _attended(block: Any, tokens: Tensor) -> Tensor:
    """A block's attention within windows, added to its input. Some blocks halve the picture."""
    from torch.nn import functional
    from transformers.models.sam2.modeling_sam2 import do_pool, window_partition, window_unpartition

    windows, side, heads = block.layer_norm1(tokens), block.window_size, block.attn
    if block.dim != block.dim_out:
        tokens = do_pool(block.proj(windows), block.query_stride)
    if side:
        windows, _ = window_partition(windows, side)
    queries, keys, values = heads.qkv(windows).chunk(3, -1)
    queries = do_pool(queries, block.query_stride)
    by_head = (
        each.flatten(1, 2).unflatten(-1, (heads.num_attention_heads, -1)).transpose(1, 2)
        for each in (queries, keys, values)
    )
    mixed = functional.scaled_dot_product_attention(*by_head).transpose(1, 2)
    mixed = heads.proj(mixed.reshape(queries.shape))
    if side:
        size, side = tokens.shape[1:3], mixed.shape[1]
        mixed = window_unpartition(mixed, side, [length + -length % side for length in size], size)
    return tokens + mixed
