"""Linear layers in 8-bit integers, for x86 CPUs."""

import functools
import sys

import torch
from torch import Tensor, nn


@functools.cache
def is_supported() -> bool:
    """The oneDNN operations are private to PyTorch, so they are tried before they are trusted."""
    has_vectors = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (has_vectors and torch.backends.mkldnn.is_available()):
        return False
    weight = torch.arange(16.0 * 64).view(16, 64).sin()
    try:
        products = Int8Linear(weight, None)(weight)
        torch.testing.assert_close(products, weight @ weight.T, atol=1.0, rtol=0.0)
    except (AssertionError, AttributeError, RuntimeError, TypeError):
        print(
            f"spacy-rst: the 8-bit operations of PyTorch {torch.__version__} do not work here, so "
            "the encoder runs in full precision, which is slower. Set precision='full' to hide "
            "this.",
            file=sys.stderr,
        )
        return False
    return True


def quantized(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A factor for each input, the integer weights, and a scale for each output."""
    # A few inputs of a transformer are many times larger than the rest, and would leave those
    # no precision. Training has shrunk their weights to match, which gives them away.
    evening = weight.detach().square().mean(0).clamp(min=1e-12) ** 0.5
    weight = weight.detach() / evening
    # Weights take 7 bits: without VNNI, a CPU adds pairs of products in 16 bits.
    scales = weight.abs().amax(1).clamp(min=1e-12) / 63
    return evening, (weight / scales[:, None]).round().to(torch.int8), scales


class Int8Linear(nn.Module):
    """Scales each row of its input by itself, so that no row depends on the rest of the batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.evening, rounded, self.scales = quantized(weight)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.bias = torch.zeros(len(weight)) if bias is None else bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2) * self.evening
        low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)
        scales = torch.maximum(-low, high).clamp(min=1e-12) / 127
        # By way of 16 bits, since PyTorch's direct conversion goes by way of 64.
        rounded = rows.mul_(1 / scales).add_(128.5).to(torch.int16).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            rounded,
            1.0,  # The input's scale,
            128,  # and its zero.
            self.packed,
            self.scales,
            self.zero_points,
            None,  # No bias.
            1.0,  # The output's scale,
            0,  # and its zero.
            torch.float32,
            "none",  # No activation follows, so it has no arguments and no algorithm.
            [],
            "",
        )
        torch.addcmul(self.bias, products, scales, out=products)
        return products.view(*inputs.shape[:-1], -1)


def quantize(model: nn.Module) -> None:
    """Replace a model's linear layers."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, Int8Linear(child.weight, child.bias))
