"""Small layers that the networks share."""

import torch
from torch import Tensor, nn


def take(rows: Tensor, index: Tensor) -> Tensor:
    """From rows, (texts, n, width), pick index, (texts, m). Returns (texts, m, width)."""
    texts, n, width = rows.shape
    flat = index + n * torch.arange(texts, device=index.device)[:, None]
    return rows.reshape(-1, width).index_select(0, flat.flatten()).view(texts, -1, width)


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
            backward_states = take(backward(take(rows, mirror))[0], mirror)
            rows = torch.cat([forward(rows)[0], backward_states], dim=2)
        return rows
