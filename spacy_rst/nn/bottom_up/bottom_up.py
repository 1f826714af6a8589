"""What the parsers of "A Simple Global Neural Discourse Parser" (Zhou, Koshorek, Srikumar and
Berant 2020) share: EDU vectors, and the scorers of relation and nuclearity.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...tree.relations import split_label
from ..batch import Batch, Gold, Hypothesis, Parse, SearchOptions, Spans, Split
from ..boundaries import Stretches, boundary_loss, read_boundaries
from ..labelling import gold_labels, label_hypotheses
from ..layers import take
from ..network import Network
from ..reader import Reader

NUCLEARITIES = ("NS", "SN", "NN")
#: From starts, splits and ends, which broadcast to some shape, to scores of (*shape, labels).
LabelScorer = Callable[[Tensor, Tensor, Tensor], Tensor]


class EDUScorer(nn.Module):
    """A two-layer feed-forward network over the concatenated vectors of `slots` EDUs."""

    def __init__(self, inputs: int, *, slots: int, width: int, outputs: int) -> None:
        super().__init__()
        self.slots = slots
        self.hidden, self.output = nn.Linear(inputs, slots * width), nn.Linear(width, outputs)

    def forward(self, edus: Tensor) -> Callable[..., Tensor]:
        """edus: (edus, inputs). Returns a function from an index for each slot to scores.

        The first layer is linear, so each EDU passes it once, not once for each span.
        """
        tables = [table.contiguous() for table in self.hidden(edus).chunk(self.slots, dim=1)]

        def score(*indices: Tensor) -> Tensor:
            first, *rest = map(F.embedding, indices, tables)
            return self.output(sum(rest, first).relu())

        return score


class BottomUp(Network):
    """Builds a tree over given EDUs, or over those of the boundary scorer."""

    def __init__(
        self,
        inputs: int,
        labels: Sequence[str],
        *,
        hidden: int,
        layers: int,
        width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.reader = Reader(inputs, hidden=hidden, layers=layers, dropout=dropout)
        # Dropout acts before the scorers, so that the search and the loss see the same scores.
        self.dropout = nn.Dropout(dropout)
        pairs = [split_label(label) for label in labels]
        relations = sorted({relation for _, relation in pairs})
        self.relation = EDUScorer(4 * hidden, slots=4, width=width, outputs=len(relations))
        self.nuclearity = EDUScorer(4 * hidden, slots=4, width=width, outputs=len(NUCLEARITIES))
        self.named_rows = {"relation.output.weight": relations, "relation.output.bias": relations}
        parts = [(NUCLEARITIES.index(n), relations.index(relation)) for n, relation in pairs]
        #: (2, labels): the index of each label's nuclearity, and of its relation.
        self.parts: Tensor
        self.register_buffer("parts", torch.tensor(parts).T.contiguous(), persistent=False)

    @abstractmethod
    def tree_loss(self, edus: Tensor, gold: Sequence[Split], labels: Tensor) -> dict[str, Tensor]:
        """The losses of one text of several EDUs. `edus` is as `read_edus` gives it."""

    @abstractmethod
    def build(self, edus: Tensor, depths: Tensor) -> Hypothesis:
        """The tree of one text. depths: (edges,), as `Stretches.depths` gives them."""

    def read_edus(self, states: Tensor, stretches: Stretches) -> list[Tensor]:
        """Each text's EDUs as their first and last words' states, (edus + 1, 4 * hidden).

        A row of zeros stands for what follows the last EDU.
        """
        firsts, lasts = (
            take(states, stretches.edges[:, :-1] + 1),
            take(states, stretches.edges[:, 1:]),
        )
        edus = self.dropout(torch.cat([firsts, lasts], dim=2))
        counts = stretches.counts.tolist()
        return [F.pad(rows[:n], (0, 0, 0, 1)) for rows, n in zip(edus, counts, strict=True)]

    def label_scorer(self, edus: Tensor) -> LabelScorer:
        """Nuclearity plus relation, for each pairing of the two that training saw."""
        nuclearity, relation = self.nuclearity(edus), self.relation(edus)

        def score(starts: Tensor, splits: Tensor, ends: Tensor) -> Tensor:
            slots = starts, splits - 1, splits, ends - 1
            return nuclearity(*slots)[..., self.parts[0]] + relation(*slots)[..., self.parts[1]]

        return score

    def loss(self, batch: Batch, golds: Sequence[Gold]) -> dict[str, Tensor]:
        states, logits = self.reader(batch)
        stretches = Stretches(batch.mask_of(golds), batch)
        losses: Counter = Counter({"loss": boundary_loss(logits, batch, golds)})
        texts = zip(
            self.read_edus(states, stretches), stretches.from_tokens(golds), golds, strict=True
        )
        for edus, tree, gold in texts:
            if tree:
                losses.update(self.tree_loss(edus, tree, gold_labels([gold], edus.device)))
        return dict(losses)

    def decode(self, batch: Batch, options: SearchOptions) -> list[list[Parse]]:
        states, logits = self.reader(batch)
        boundaries = read_boundaries(logits, batch)
        stretches = Stretches(boundaries.edus, batch)
        texts = self.read_edus(states, stretches)
        depths = stretches.depths(batch, boundaries, sentences=options.sentence_constraint)
        beams = [[self.build(edus, depths[n, : len(edus)])] for n, edus in enumerate(texts)]

        def score_labels(nodes: Spans) -> Tensor:
            return torch.stack(
                [
                    self.label_scorer(edus)(nodes.starts[n], nodes.splits[n], nodes.ends[n])
                    for n, edus in enumerate(texts)
                ]
            )

        return label_hypotheses(beams, score_labels, stretches=stretches, boundaries=boundaries)
