"""The boundary scorer, and the stretches between the boundaries where a decoder may split."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .batch import PLAIN, SENTENCE, Batch, Gold, Split
from .layers import SLICE, feed_forward
from .threads import spread


@dataclass
class Boundaries:
    """What was given and what was predicted. Each tensor is (texts, boundaries)."""

    kinds: Tensor
    #: The probability that a boundary ends an EDU: 1 where it must, 0 where it cannot.
    probs: Tensor
    #: The boundaries that must end an EDU.
    certain: Tensor

    @property
    def edus(self) -> Tensor:
        """The segmentation, for a decoder that does not segment by itself."""
        return self.probs > 0.5


class BoundaryScorer(nn.Module):
    """Tells from the tokens on either side whether a boundary is none, an EDU's or a sentence's."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.hidden = feed_forward(2 * inputs, width, dropout)
        self.output = nn.Linear(width, 3)
        # Start near the real rates, or the first steps would make every boundary a candidate.
        self.output.bias.data = torch.tensor([0.0, -3.0, -3.0])

    def forward(self, tokens: Tensor) -> Tensor:
        """tokens: (texts, tokens, inputs). Returns logits, (texts, boundaries, 3)."""

        def score(first: int) -> Tensor:
            rows = tokens[:, first : first + SLICE + 1]
            return self.output(self.hidden(torch.cat([rows[:, :-1], rows[:, 1:]], dim=2)))

        # A long text goes in slices, to bound the memory of the pairs.
        logits = torch.cat(spread(score, range(0, tokens.shape[1], SLICE)), dim=1)
        return F.pad(logits, (0, 0, 1, 1))


def boundary_loss(logits: Tensor, batch: Batch, golds: Sequence[Gold]) -> Tensor:
    targets = batch.mask_of(golds) * (1 + (batch.kinds != PLAIN))
    return F.cross_entropy(logits[batch.inner], targets[batch.inner], reduction="sum")


def read_boundaries(logits: Tensor, batch: Batch) -> Boundaries:
    """Combine the scorer's logits with the given sentences, paragraphs and EDUs."""
    none, _, sentence = logits.detach().softmax(2).unbind(2)
    possible = batch.inner & (batch.edus | ~batch.has_edus)
    predicted = possible & ~batch.has_sentences & (sentence > 0.5) & (batch.kinds == PLAIN)
    kinds = batch.kinds.masked_fill(predicted, SENTENCE)
    certain = possible & ((kinds != PLAIN) | batch.edus)
    return Boundaries(kinds, ((1 - none) * possible).masked_fill(certain, 1.0), certain)


class Stretches:
    """The stretches of tokens between the candidate boundaries of each text.

    Stretch n lies between the edges n and n + 1. Decoders work on edges, and this translates.
    """

    def __init__(self, candidates: Tensor, batch: Batch) -> None:
        """candidates: (texts, boundaries)."""
        candidates = candidates & batch.inner
        #: (texts,)
        self.counts = candidates.sum(1) + 1
        #: (texts, boundaries): the edge at each boundary, or the last one before it.
        boundaries = torch.arange(candidates.shape[1], device=candidates.device)
        is_end = boundaries == batch.lengths[:, None]
        self.edge_of = (candidates | is_end).cumsum(1)
        #: (texts, edges): the boundary at each edge. Padding repeats the text's end.
        edges = torch.arange(int(self.counts.max()) + 1, device=candidates.device)
        found = torch.searchsorted(self.edge_of, edges.repeat(len(candidates), 1))
        self.edges = found.minimum(batch.lengths[:, None])

    def at(self, edges: Tensor) -> Tensor:
        """The boundaries at some edges of each text. Both are (texts, n)."""
        return self.edges.gather(1, edges)

    def at_edges(self, values: Tensor) -> Tensor:
        """values: (texts, boundaries). Returns (texts, edges)."""
        return values.gather(1, self.edges)

    def from_tokens(self, golds: Sequence[Gold]) -> list[list[Split]]:
        return [
            [Split(*(edge_of[boundary] for boundary in node)) for node in gold.splits]
            for edge_of, gold in zip(self.edge_of.tolist(), golds, strict=True)
        ]

    def to_tokens(self, trees: Sequence[Sequence[Split]]) -> list[list[Split]]:
        return [
            [Split(*(edges[edge] for edge in node)) for node in tree]
            for edges, tree in zip(self.edges.tolist(), trees, strict=True)
        ]

    def depths(self, batch: Batch, boundaries: Boundaries, *, sentences: bool) -> Tensor:
        """How many spans that must be subtrees lie across each edge, (texts, edges).

        A span may split only at its shallowest edges. With `sentences`, that is 1S-1S.
        """
        return self.at_edges(batch.block_depths + sentences * (boundaries.kinds == PLAIN))
