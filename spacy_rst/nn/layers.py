"""Small layers that the networks share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .threads import spread

#: A long text goes in parts, which bounds the kernel's memory. cuDNN refuses over 65,535 steps.
MAX_LSTM_STEPS = 2048
#: For so few steps, a CPU's kernel spends more time on repacking the weights than on the work.
FEW_LSTM_STEPS = 8
#: So many tokens stay in the cache, and are worth another thread's while.
SLICE = 1024


def take(rows: Tensor, index: Tensor) -> Tensor:
    """From rows, (texts, n, width), pick index, (texts, m): (texts, m, width)."""
    texts, n, width = rows.shape
    flat = index + torch.arange(0, texts * n, n, device=index.device)[:, None]
    return rows.flatten(0, 1).index_select(0, flat.flatten()).view(texts, -1, width)


def stack(tensors: Sequence[Tensor]) -> Tensor:
    """`torch.stack`, which spares a lone tensor the copy."""
    return tensors[0][None] if len(tensors) == 1 else torch.stack(list(tensors))


def in_slices(layer: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """Run a layer that reads each token by itself on rows, (texts, tokens, width)."""
    return torch.cat(spread(layer, rows.split(SLICE, dim=1)), dim=1)


def convolve(layer: nn.Conv1d, rows: Tensor) -> Tensor:
    """A convolution that keeps the length of rows, (n, width). A CPU's own is slow to set up."""
    (size,) = layer.kernel_size
    windows = F.pad(rows, (0, 0, size // 2, size // 2)).unfold(0, size, 1)
    return F.linear(windows.flatten(1), layer.weight.flatten(1), layer.bias)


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

        def read(rows: Tensor, layer: int, is_backward: bool) -> Tensor:
            if is_backward:
                return take(run_lstm(self.backwards[layer], take(rows, mirror)), mirror)
            return run_lstm(self.forwards[layer], rows)

        share = spread if rows.shape[1] > SLICE else map
        for layer in range(len(self.forwards)):
            both = share(partial(read, self.dropout(rows), layer), [False, True])
            rows = torch.cat(list(both), dim=2)
        return rows


def run_lstm(lstm: Any, rows: Tensor) -> Tensor:
    """A one-way LSTM's states over rows, (texts, n, inputs), of any length."""
    state: Any = None
    if rows.shape[1] <= FEW_LSTM_STEPS and rows.is_cpu and not lstm.training:
        outputs = []
        state = [rows.new_zeros((len(rows), lstm.hidden_size))] * 2
        for row in rows.unbind(1):
            state = torch.lstm_cell(row, state, *lstm.all_weights[0])
            outputs.append(state[0])
        return torch.stack(outputs, dim=1)
    if rows.shape[1] <= MAX_LSTM_STEPS:
        return lstm(rows)[0]
    # Parts that waited to be joined would leave holes in the heap, which the process keeps.
    states = rows.new_empty((*rows.shape[:2], lstm.hidden_size))
    for first in range(0, rows.shape[1], MAX_LSTM_STEPS):
        part = slice(first, first + MAX_LSTM_STEPS)
        states[:, part], state = lstm(rows[:, part], state)
    return states
