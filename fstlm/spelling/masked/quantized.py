"""Matrix products in 8-bit integers, which x86 processors do about twice as fast as in floats.

PyTorch's own dynamic quantisation has one scale for a whole batch, so a word's score would depend
on the other texts in the call. Here each piece has its own scale.
"""

import torch

_LARGEST_WEIGHT = 63
"""AVX2 adds pairs of products in 16 bits, which larger weights could overflow."""

_LEVELS = 255


class QuantizedLinear(torch.nn.Module):  # type: ignore[misc]
    """Stands in for a `torch.nn.Linear`."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self.scales = weight.abs().amax(1).clamp(min=1e-9) / _LARGEST_WEIGHT
        rounded = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()
        self.constants = torch.stack([rounded.sum(1) * self.scales, bias])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Each row is taken as `step * (levels - zero)`, whose levels are bytes."""
        rows = inputs.flatten(0, -2)
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp_(min=1e-9) / _LEVELS
        zero = (-low / step).round_()
        levels = torch.addcmul(zero + 0.5, rows, 1 / step).clamp_(max=_LEVELS).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, 0, self.packed, self.scales, self.zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        product.mul_(step).addmm_(
            torch.cat([-zero * step, torch.ones_like(step)], 1), self.constants
        )
        return product.unflatten(0, inputs.shape[:-1])


def quantize(model: torch.nn.Module) -> None:
    """Replace each of its linear layers."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, torch.nn.Linear):
            model.set_submodule(name, QuantizedLinear(layer))
