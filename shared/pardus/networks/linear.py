"""Linear layers that are faster on an x86 CPU than PyTorch's own."""

import torch
from torch import Tensor

# AVX2 adds two products in 16 bits. With weights of 7 bits that sum cannot overflow.
WEIGHT_LIMIT, INPUT_LIMIT, ZERO = 63, 127, 128
USUAL_TOKENS = 256


class PackedLinear:
    """In bfloat16, with the weight laid out for the processor once and not at every call."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16(), USUAL_TOKENS)
        self._bias = bias.bfloat16()

    def __call__(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._packed, self._bias, "none", [], "")
        return y


class IntegerLinear:
    """In 8-bit integers: twice as fast as float32 where there is no bfloat16.

    Each output has its own scale and so has each token, as a few tokens hold huge values.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._scales = weight.abs().amax(1).clamp(min=1e-12) / WEIGHT_LIMIT
        rounded = (weight / self._scales[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = bias

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.flatten(end_dim=-2)
        largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        scale = largest.clamp_(min=1e-12) / INPUT_LIMIT
        rounded = (rows * scale.reciprocal()).add_(ZERO + 0.5).to(torch.uint8)
        weight = self._packed, self._scales, self._zeros
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, ZERO, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scale).add_(self._bias).view(*x.shape[:-1], -1)
