"""Low-rank adapters (Hu et al. 2022) on a transformer's linear layers.

All of a model's adapters are one flat tensor. Each layer, in the order of the layers' names, has a
(rank, inputs) matrix that goes down and then an (outputs, rank) one that goes up.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .int8 import Int8Linear


class _Int8Product(torch.autograd.Function):
    """A frozen layer needs no gradient of its own, so both ways can run in 8-bit integers."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: nn.Module, transposed: nn.Module) -> Tensor:
        ctx.transposed = transposed
        return layer(rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed(gradients[0]), None, None


class Adapted(nn.Module):
    """A frozen linear layer beside its adapter, for training."""

    down: Tensor
    up: Tensor

    def __init__(self, linear: nn.Linear, *, int8: bool) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.frozen = Int8Linear(linear.weight, linear.bias) if int8 else linear
        self.transposed = Int8Linear(linear.weight.T.contiguous(), None) if int8 else None

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        if self.transposed is None:
            outputs = self.frozen(rows)
        else:
            outputs = _Int8Product.apply(rows, self.frozen, self.transposed)
        return outputs.addmm(rows @ self.down.T, self.up.T).view(*inputs.shape[:-1], -1)


def _layers(model: nn.Module) -> dict[str, nn.Linear | Adapted]:
    return {
        name: module
        for name, module in sorted(model.named_modules())
        if isinstance(module, nn.Linear | Adapted)
        and not name.startswith("pooler")
        and not name.endswith(".frozen")
    }


def _factors(model: nn.Module, adapters: Tensor) -> Iterator[tuple[Any, Tensor, Tensor]]:
    """Each layer with its down and up matrices, which are views of `adapters`."""
    layers = _layers(model).values()
    widths = [width for layer in layers for width in (layer.in_features, layer.out_features)]
    rank = len(adapters) // sum(widths)
    parts = adapters.split([rank * width for width in widths])
    for layer, down, up in zip(layers, parts[::2], parts[1::2], strict=True):
        yield layer, down.view(rank, -1), up.view(-1, rank)


def initial(model: nn.Module, rank: int) -> Tensor:
    """Adapters that change nothing yet."""
    sizes = (layer.in_features + layer.out_features for layer in _layers(model).values())
    adapters = torch.zeros(rank * sum(sizes))
    for layer, down, _ in _factors(model, adapters):
        down.uniform_(-(layer.in_features**-0.5), layer.in_features**-0.5)
    return adapters


def merge(model: nn.Module, adapters: Tensor) -> None:
    """Add adapters into the weights, after which they cost nothing."""
    for layer, down, up in _factors(model, adapters):
        layer.weight.data = layer.weight.data.addmm(up, down)


def make_trainable(model: nn.Module, *, int8: bool) -> None:
    """Make room for `attach`, and turn on dropout, but for attention's, which is slow on a CPU."""
    for name, layer in _layers(model).items():
        assert isinstance(layer, nn.Linear)
        model.set_submodule(name, Adapted(layer, int8=int8))
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.train()


def attach(model: nn.Module, adapters: Tensor) -> None:
    """Use these adapters in the next passes, so that the gradient reaches them."""
    for layer, down, up in _factors(model, adapters):
        layer.down, layer.up = down, up
