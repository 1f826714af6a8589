"""The document encoder of both papers: a BiLSTM over the token vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .batch import Batch
from .boundaries import BoundaryScorer
from .layers import BiLSTM


class Reader(nn.Module):
    """Reads a text between start and end tokens, and scores its boundaries on the side.

    The papers are given sentences or EDUs. The boundary scorer supplies them for raw text, and
    passes no gradient back, so that the papers' networks learn from their own losses alone.
    """

    def __init__(self, inputs: int, *, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.start, self.end = (nn.Parameter(torch.randn(inputs) / 10) for _ in range(2))
        self.lstm = BiLSTM(inputs, hidden, layers=layers, dropout=dropout)
        self.boundary_scorer = BoundaryScorer(inputs + 2 * hidden, 100, dropout=0.0)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The states, (texts, 1 + tokens + 1, 2 * hidden), and logits, (texts, boundaries, 3)."""
        rows = F.pad(batch.vectors, (0, 0, 1, 1))
        rows[:, 0] = self.start
        rows[torch.arange(len(rows)), batch.lengths + 1] = self.end
        states = self.lstm(rows, batch.lengths + 2)
        tokens = torch.cat([batch.vectors, states[:, 1:-1]], dim=2)
        return states, self.boundary_scorer(tokens.detach())
