"""Low-rank adapters (Hu et al. 2022) on a transformer's linear layers.

A layer called NAME has two matrices: NAME.down, (rank, inputs), and NAME.up, (outputs, rank).
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .int8 import Int8Linear

Adapters = Mapping[str, Tensor]


class Plan(NamedTuple):
    """Which adapters a model takes."""

    #: With 0 it takes none.
    rank: int
    #: The lowest of its layers that has them, from 1. Training passes no gradient further down.
    lowest: int = 1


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


def shapes(model: nn.Module, plan: Plan) -> dict[str, tuple[int, int]]:
    """The matrices that a model takes, in the order of their layers' names."""
    found = {}
    for name, layer in _layers(model).items():
        number = next((int(part) + 1 for part in name.split(".") if part.isdecimal()), 1)
        if number >= plan.lowest:
            found[f"{name}.down"] = (plan.rank, layer.in_features)
            found[f"{name}.up"] = (layer.out_features, plan.rank)
    return found


def initial(model: nn.Module, plan: Plan) -> Adapters:
    """Adapters that change nothing yet."""
    adapters = {name: torch.zeros(shape) for name, shape in shapes(model, plan).items()}
    for name, matrix in adapters.items():
        if name.endswith(".down"):
            matrix.uniform_(-(matrix.shape[1] ** -0.5), matrix.shape[1] ** -0.5)
    return adapters


def check(model: nn.Module, adapters: Adapters, plan: Plan) -> None:
    needed, saved = shapes(model, plan), {name: tuple(m.shape) for name, m in adapters.items()}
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
        name = names.get(layer)
        if f"{name}.up" not in adapters:
            return layer.weight.data
        up, down = (adapters[f"{name}.{part}"].cpu() for part in ("up", "down"))
        return layer.weight.data.addmm(up, down)

    return merged


def merge(model: nn.Module, adapters: Adapters) -> None:
    merged = merger(model, adapters)
    for layer in _layers(model).values():
        layer.weight.data = merged(layer)


def make_trainable(model: nn.Module, adapters: Adapters, *, int8: bool) -> None:
    """Make room for `attach`, and turn on dropout, but for attention's, which is slow on a CPU."""
    for name, layer in _layers(model).items():
        if f"{name}.up" in adapters:
            model.set_submodule(name, Adapted(layer, int8=int8))
        elif int8:
            model.set_submodule(name, Int8Linear(layer.weight, layer.bias))
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.train()


def attach(model: nn.Module, adapters: Adapters) -> None:
    """Use these adapters in the next passes, so that the gradient reaches them."""
    for name, layer in _layers(model).items():
        if isinstance(layer, Adapted):
            layer.down, layer.up = adapters[f"{name}.down"], adapters[f"{name}.up"]
