"""What goes into a network and what comes out.

A text of n tokens has n + 1 boundaries. Boundary k lies before token k.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

#: The kinds of boundary.
PLAIN, SENTENCE, PARAGRAPH = 0, 1, 2
IMPOSSIBLE = float("-inf")


class Split(NamedTuple):
    """The span (start, end) divides at the boundary `split`; split == end closes it as an EDU."""

    start: int
    split: int
    end: int


@dataclass
class Marks:
    """What is known of one text's boundaries before parsing. Each tensor is (boundaries,)."""

    kinds: Tensor
    #: Whether `kinds` holds the sentences, or the network has to find them.
    has_sentences: bool = False
    #: The EDU boundaries, if they are given.
    edus: Tensor | None = None
    #: How many blocks that must be subtrees lie across each boundary.
    block_depths: Tensor | None = None


class Anchor(NamedTuple):
    """The tokens [start, end) signal the relation of the node that splits at `split`."""

    #: A signal's type and subtype, with a slash between them.
    name: str
    split: int
    start: int
    end: int


@dataclass
class Gold:
    """A binary tree over token boundaries, parents first, with an index for each node's label."""

    splits: list[Split]
    labels: list[int]
    #: None if the treebank has no signals.
    anchors: list[Anchor] | None = None
    #: A teacher's probabilities, (nodes, labels). The default pointer learns these if it has them.
    label_probs: Tensor | None = None


class Hypothesis(NamedTuple):
    """A tree that a search has found, before it has labels."""

    splits: list[Split]
    log_probs: list[float]
    score: float


@dataclass
class Parse:
    """A predicted tree over token boundaries, parents first. The lists have an item a node."""

    splits: list[Split]
    labels: list[int]
    split_log_probs: list[float]
    label_log_probs: list[float]
    #: What the search maximised.
    score: float
    #: For each boundary: its kind, and the probability that it ends an EDU.
    kinds: list[int]
    edu_probs: list[float]
    #: (nodes, labels)
    label_probs: Tensor
    anchors: list[Anchor] = field(default_factory=list)


@dataclass
class SearchOptions:
    beam_width: int = 1
    n_best: int = 1
    sentence_constraint: bool = True
    #: Whether each place in the beam draws a tree of its own, in place of the best ones.
    sampling: bool = False


@dataclass
class Batch:
    """Several texts, padded. `vectors` is (texts, tokens, width); masks are (texts, boundaries)."""

    vectors: Tensor
    lengths: Tensor
    kinds: Tensor
    has_sentences: Tensor
    has_edus: Tensor
    edus: Tensor
    block_depths: Tensor

    def spend_vectors(self) -> None:
        """Let them go once a network has read them: they are most of a long text's memory."""
        self.vectors = self.vectors.new_empty(0)

    @classmethod
    def pad(cls, vectors: Sequence[Tensor], marks: Sequence[Marks]) -> "Batch":
        device = vectors[0].device

        def padded(rows: Sequence[Tensor | None]) -> Tensor:
            filled = [
                torch.zeros_like(each.kinds) if row is None else row.long()
                for row, each in zip(rows, marks, strict=True)
            ]
            return pad_sequence(filled, batch_first=True).to(device)

        def column(values: Sequence[int]) -> Tensor:
            return torch.tensor(values, device=device)[:, None]

        return cls(
            vectors=vectors[0][None]
            if len(vectors) == 1
            else pad_sequence(list(vectors), batch_first=True),
            lengths=column([len(rows) for rows in vectors])[:, 0],
            kinds=padded([each.kinds for each in marks]),
            has_sentences=column([each.has_sentences for each in marks]),
            has_edus=column([each.edus is not None for each in marks]),
            edus=padded([each.edus for each in marks]).bool(),
            block_depths=padded([each.block_depths for each in marks]),
        )

    @property
    def inner(self) -> Tensor:
        """Mask the boundaries that have a token on both sides."""
        boundaries = torch.arange(self.kinds.shape[1], device=self.kinds.device)
        return (boundaries > 0) & (boundaries < self.lengths[:, None])

    def mask_of(self, golds: Sequence[Gold]) -> Tensor:
        """Mask the boundaries at which the gold trees split."""
        mask = torch.zeros_like(self.edus)
        for row, gold in zip(mask, golds, strict=True):
            row[[node.split for node in gold.splits]] = True
        return mask


class Spans(NamedTuple):
    """Padded rows of splits. Each tensor is (texts, splits); padding is the split (0, 1, 1)."""

    starts: Tensor
    splits: Tensor
    ends: Tensor
    mask: Tensor

    @classmethod
    def pad(cls, rows: Sequence[Sequence[Split]], device: torch.device) -> "Spans":
        size = max(1, *map(len, rows))
        padded = [[*row, *[Split(0, 1, 1)] * (size - len(row))] for row in rows]
        starts, splits, ends = torch.tensor(padded, device=device).unbind(2)
        counts = torch.tensor([len(row) for row in rows], device=device)
        return cls(starts, splits, ends, torch.arange(size, device=device) < counts[:, None])
