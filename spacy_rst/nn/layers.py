"""Small layers that the networks share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

#: cuDNN refuses a longer sequence.
MAX_LSTM_STEPS = 65_535


def take(rows: Tensor, index: Tensor) -> Tensor:
    """From rows, (..., texts, n, width), pick index, (texts, m): (..., texts, m, width)."""
    texts, n = rows.shape[-3:-1]
    flat = index + torch.arange(0, texts * n, n, device=index.device)[:, None]
    picked = rows.flatten(-3, -2).index_select(-2, flat.flatten())
    return picked.view(*rows.shape[:-2], -1, rows.shape[-1])


def stack(tensors: Sequence[Tensor]) -> Tensor:
    """`torch.stack`, which spares a lone tensor the copy."""
    return tensors[0][None] if len(tensors) == 1 else torch.stack(list(tensors))


class StackedLinear(nn.Module):
    """Several heads' linear layers in one product. Inputs and outputs are (heads, ..., width)."""

    def __init__(self, weights: Sequence[Tensor], biases: Sequence[Tensor]) -> None:
        super().__init__()
        self.weights, self.biases = stack(weights).mT, stack(biases)[:, None]

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = torch.baddbmm(self.biases, inputs.flatten(1, -2), self.weights)
        return outputs.view(*inputs.shape[:-1], -1)


def stack_layers(layers: Sequence[nn.Module]) -> nn.Module:
    """One layer that does the work of several heads' linear or `feed_forward` layers."""
    if isinstance(layers[0], nn.Sequential):
        parts = zip(*(layer.children() for layer in layers), strict=True)
        return nn.Sequential(*map(stack_layers, parts))
    if linears := [layer for layer in layers if isinstance(layer, nn.Linear)]:
        return StackedLinear([each.weight for each in linears], [each.bias for each in linears])
    return layers[0]


def feed_forward(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Dropout(dropout), nn.Linear(inputs, outputs), nn.GELU(), nn.Dropout(dropout)
    )


def embedding(rows: int, width: int) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=0.1)
    return table


class BiLSTM(nn.Module):
    """A bidirectional LSTM over padded rows. Packed sequences would miss the CPU's fast kernel."""

    def __init__(self, inputs: int, hidden: int, *, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        sizes = [inputs] + [2 * hidden] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(n, hidden, batch_first=True) for n in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(n, hidden, batch_first=True) for n in sizes)
        self.dropout = nn.Dropout(dropout)

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        """rows: (texts, n, inputs). Returns (texts, n, 2 * hidden), the forward states first."""
        steps = torch.arange(rows.shape[1], device=rows.device)
        mirror = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        for forward, backward in zip(self.forwards, self.backwards, strict=True):
            rows = self.dropout(rows)
            backward_states = take(run_lstm(backward, take(rows, mirror)), mirror)
            rows = torch.cat([run_lstm(forward, rows), backward_states], dim=2)
        return rows


def run_lstm(lstm: nn.Module, rows: Tensor) -> Tensor:
    """A one-way LSTM's states over rows, (texts, n, inputs), of any length."""
    state, outputs = None, []
    for part in rows.split(MAX_LSTM_STEPS, dim=1):
        output, state = lstm(part, state)
        outputs.append(output)
    return outputs[0] if len(outputs) == 1 else torch.cat(outputs, dim=1)
