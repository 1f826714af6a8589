"""Low-rank adapters (Hu et al. 2022) on a transformer's linear layers.

A layer called NAME has two matrices: NAME.down, (rank, inputs), and NAME.up, (outputs, rank).
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from .int8 import Int8Linear

Adapters = Mapping[str, Tensor]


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


def _layers(model: nn.Module) -> dict[str, Any]:
    return {
        name: module
        for name, module in sorted(model.named_modules())
        if isinstance(module, nn.Linear | Adapted)
        and not name.startswith("pooler")
        and not name.endswith(".frozen")
    }


def shapes(model: nn.Module, rank: int) -> dict[str, tuple[int, int]]:
    """The matrices that a model takes, in the order of their layers' names."""
    found = {}
    for name, layer in _layers(model).items():
        found[f"{name}.down"] = (rank, layer.in_features)
        found[f"{name}.up"] = (layer.out_features, rank)
    return found


def initial(model: nn.Module, rank: int) -> Adapters:
    """Adapters that change nothing yet."""
    adapters = {name: torch.zeros(shape) for name, shape in shapes(model, rank).items()}
    for name, layer in _layers(model).items():
        adapters[f"{name}.down"].uniform_(-(layer.in_features**-0.5), layer.in_features**-0.5)
    return adapters


def check(model: nn.Module, adapters: Adapters, rank: int) -> None:
    needed, saved = shapes(model, rank), {name: tuple(m.shape) for name, m in adapters.items()}
    for name in sorted(needed | saved):
        if needed.get(name) != saved.get(name):
            raise ValueError(
                f"The model's adapters do not fit its encoder: {name} is "
                f"{saved.get(name, 'absent')} in the model, and {needed.get(name, 'absent')} in "
                "the encoder. Use the encoder, and the version of transformers, that it was "
                "trained with."
            )


def merger(model: nn.Module, adapters: Adapters) -> Callable[[nn.Linear], Tensor]:
    """A function for a linear layer's weights with its adapter added, which then costs nothing."""
    names = {layer: name for name, layer in _layers(model).items()}

    def merged(layer: nn.Linear) -> Tensor:
        if not adapters:
            return layer.weight.data
        up, down = (adapters[f"{names[layer]}.{part}"].cpu() for part in ("up", "down"))
        return layer.weight.data.addmm(up, down)

    return merged


def merge(model: nn.Module, adapters: Adapters) -> None:
    merged = merger(model, adapters)
    for layer in _layers(model).values():
        layer.weight.data = merged(layer)


def make_trainable(model: nn.Module, *, int8: bool) -> None:
    """Make room for `attach`, and turn on dropout, but for attention's, which is slow on a CPU."""
    for name, layer in _layers(model).items():
        model.set_submodule(name, Adapted(layer, int8=int8))
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.train()


def attach(model: nn.Module, adapters: Adapters) -> None:
    """Use these adapters in the next passes, so that the gradient reaches them."""
    for name, layer in _layers(model).items():
        layer.down, layer.up = adapters[f"{name}.down"], adapters[f"{name}.up"]
