"""The global chart parser, trained with a max-margin loss."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..batch import PLAIN, Hypothesis, Marks, SearchOptions, Split
from .bottom_up import BottomUp, EDUScorer
from .cky import Decoder, cky

MAX_EDUS = {"exact": 600, "partial": 2000, "complete": 2000}
#: Text that has yet to be segmented is refused by its tokens. GUM has under eight to an EDU.
TOKENS_PER_EDU = 10


class Scores:
    """The span and label scores of one text, and the trees that they favour."""

    def __init__(self, network: "ChartNetwork", edus: Tensor) -> None:
        self._span, self._labels = network.span(edus), network.label_scorer(edus)
        self._parts = network.parts

    def span(self, starts: Tensor, ends: Tensor, gold: Tensor | None = None) -> Tensor:
        """gold: (edges, edges), the label of each gold span, or -1. It adds the Hamming cost."""
        scores = self._span(starts, ends - 1)[..., 0]
        return scores if gold is None else scores + ((gold[starts, ends] < 0) & (ends > starts + 1))

    def labels(
        self, starts: Tensor, splits: Tensor, ends: Tensor, gold: Tensor | None = None
    ) -> Tensor:
        scores = self._labels(starts, splits, ends)
        if gold is None:
            return scores
        label = gold[starts, ends][..., None]
        return scores + sum((part != part[label]) | (label < 0) for part in self._parts)

    def search(self, depths: Tensor, decoder: Decoder, gold: Tensor | None = None) -> Hypothesis:
        return cky(
            lambda starts, ends: self.span(starts, ends, gold),
            lambda starts, splits, ends: self.labels(starts, splits, ends, gold).amax(-1),
            depths=depths,
            decoder=decoder,
        )

    def total(
        self, tree: Sequence[Split], labels: Tensor | None = None, gold: Tensor | None = None
    ) -> Tensor:
        """A tree's score with `labels`, or its best ones. Every tree has the same leaves."""
        starts, splits, ends = torch.tensor(tree, device=self._parts.device).T
        scores = self.labels(starts, splits, ends, gold)
        chosen = scores.argmax(1) if labels is None else labels
        return self.span(starts, ends, gold).sum() + scores.gather(1, chosen[:, None]).sum()


class ChartNetwork(BottomUp):
    def __init__(
        self,
        inputs: int,
        labels: Sequence[str],
        *,
        decoder: Decoder,
        hidden: int,
        width: int,
        label_weight: float = 0.0,
        **sizes: Any,
    ) -> None:
        super().__init__(inputs, labels, hidden=hidden, width=width, **sizes)
        self.decoder, self.label_weight = decoder, label_weight
        self.span = EDUScorer(4 * hidden, slots=2, width=width, outputs=1)

    def check(self, marks: Marks, options: SearchOptions) -> None:
        if marks.edus is not None:
            self._check_edus(int(marks.edus.sum()) - 1)
        else:
            sentences = int((marks.kinds != PLAIN).sum()) - 1
            self._check_edus(max(sentences, len(marks.kinds) // TOKENS_PER_EDU))
        super().check(marks, options)

    def _check_edus(self, edus: int) -> None:
        if edus > (limit := MAX_EDUS[self.decoder]):
            raise ValueError(
                f"This text is too long for the {self.decoder} chart decoder, which takes up to "
                f"{limit:,} EDUs, or {limit * TOKENS_PER_EDU:,} tokens of raw text. {self.way_out}"
            )

    def build(self, edus: Tensor, depths: Tensor) -> Hypothesis:
        self._check_edus(len(edus) - 1)
        return Scores(self, edus).search(depths, self.decoder)

    def tree_loss(self, edus: Tensor, gold: Sequence[Split], labels: Tensor) -> dict[str, Tensor]:
        """The loss, and whether plain decoding finds a tree that scores below gold.

        The hinge teaches labels slowly, since the rival shares few spans with the gold tree.
        `label_weight` adds their cross-entropy on the gold nodes, which the paper lacks.
        """
        self._check_edus(len(edus) - 1)
        scores, free = Scores(self, edus), labels.new_zeros(len(edus))
        table = labels.new_full((len(edus), len(edus)), -1)
        table[[node.start for node in gold], [node.end for node in gold]] = labels
        gold_score = scores.total(gold, labels)
        rival = scores.search(free, self.decoder, table).splits
        hinge = (scores.total(rival, gold=table) - gold_score).relu()
        logits = scores.labels(*torch.tensor(gold, device=edus.device).T)
        label_loss = F.cross_entropy(logits, labels, reduction="sum")
        losses = {"loss": hinge + self.label_weight * label_loss}
        if self.decoder != "exact":  # Exact search misses nothing, and is too slow to run twice.
            found = scores.search(free, self.decoder).splits
            losses["missing"] = (scores.total(found) < gold_score - 1e-3).float()
        return losses
