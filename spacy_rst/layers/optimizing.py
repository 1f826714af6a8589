"""A Thinc optimizer's step on a PyTorch tensor, wherever that lies."""

from typing import Any

import torch
from thinc.api import NumpyOps, Optimizer, get_current_ops, torch2xp, xp2torch
from torch import Tensor

Key = tuple[int, str]


def as_tensor(array: Any) -> Tensor:
    """What an optimizer keeps for a weight: a Thinc array, or a tensor from `step`."""
    return array if isinstance(array, Tensor) else xp2torch(array)


def step(optimizer: Optimizer, key: Key, weight: Tensor, gradient: Tensor) -> None:
    ops = get_current_ops()
    is_adam = type(optimizer) is Optimizer and not optimizer.use_radam and optimizer.b1 > 0
    if is_adam and weight.device.type != "cpu" and isinstance(ops, NumpyOps):
        adam(optimizer, key, weight, gradient)
    else:
        arrays: Any = [torch2xp(tensor, ops=ops) for tensor in (weight, gradient)]
        weight.copy_(xp2torch(optimizer(key, *arrays)[0], device=weight.device))


def adam(optimizer: Optimizer, key: Key, weight: Tensor, gradient: Tensor) -> None:
    """Thinc's Adam in PyTorch. Without CuPy, Thinc's own would run on the host."""

    def kept(states: Any, shape: Any) -> Tensor:
        found = as_tensor(states[key]) if key in states else weight.new_zeros(shape)
        states[key] = found.to(weight.device)
        return states[key].view_as(weight)

    optimizer.nr_update[key] += 1
    updates, rate = optimizer.nr_update[key], optimizer.learn_rate
    if not optimizer.L2_is_weight_decay:
        gradient = gradient + optimizer.L2 * weight
    if optimizer.grad_clip:
        gradient = gradient * (optimizer.grad_clip / gradient.norm()).clamp(max=1)
    first = kept(optimizer.mom1, weight.numel()).lerp_(gradient, 1 - optimizer.b1)
    second = kept(optimizer.mom2, weight.numel()).lerp_(gradient.square(), 1 - optimizer.b2)
    correction = (1 - optimizer.b2**updates) ** 0.5 / (1 - optimizer.b1**updates)
    weight.addcdiv_(first, torch.sqrt(second) + optimizer.eps, value=-rate * correction)
    if optimizer.L2_is_weight_decay:
        weight.mul_(1 - rate * optimizer.L2)
    if optimizer.averages is not None:
        decay = min((1 + updates) / (10 + updates), 0.9999)
        kept(optimizer.averages, weight.shape).lerp_(weight, 1 - decay)
