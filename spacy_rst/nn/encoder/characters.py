"""A word's vector from its spelling."""

import torch
from torch import Tensor, nn

from ..layers import BiLSTM


class CharacterLSTM(nn.Module):
    """A BiLSTM over UTF-8 bytes, which need no vocabulary."""

    def __init__(self, embedding: int, width: int) -> None:
        super().__init__()
        self.embed, self.lstm = nn.Embedding(256, embedding), BiLSTM(embedding, width // 2)

    def forward(self, spellings: Tensor) -> Tensor:
        """spellings: (words, bytes), padded with zeros. Returns (words, width)."""
        spellings, words = spellings.long().unique(dim=0, return_inverse=True)
        lengths = spellings.count_nonzero(1).clamp(min=1)
        forward, backward = self.lstm(self.embed(spellings), lengths).chunk(2, dim=2)
        ends = forward[torch.arange(len(lengths)), lengths - 1]
        return torch.cat([ends, backward[:, 0]], dim=1)[words]
