"""The signal head: which tokens signal a relation, and which node of the tree is theirs."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..tree.overlay import CONNECTIVE, SPEAKER
from ..tree.relations import GUM_RELATIONS, split_label
from .batch import Anchor, Split
from .layers import SLICE, convolve, embedding, feed_forward
from .threads import spread

#: The kinds of signal that are learned. The others' F1 on GUM's dev split stays under 70.
PREDICTED = (
    CONNECTIVE,
    SPEAKER,
    "graphical/colon",
    "graphical/parentheses",
    "graphical/question_mark",
    "graphical/semicolon",
    "syntactic/infinitival_clause",
    "syntactic/interrupted_matrix_clause",
    "syntactic/modified_head",
    "syntactic/nominal_modifier",
    "syntactic/relative_clause",
)
#: A token may signal any of so many nodes above its EDU.
REACH = 8
#: The tokens on either side that the two convolutions see.
SIGHT = 4
WIDTH, DROPOUT = 128, 0.25
#: A parser's labels are often wrong, so training hides some of the gold ones.
HIDDEN_LABELS = 0.3
#: How sure the head must be that a token is a signal.
THRESHOLD = 0.5
MASKED = -1e4

#: Row 0 stands for any other relation, so a head fits every parser's labels.
_RELATIONS = {name: n for n, name in enumerate(GUM_RELATIONS, 1)}
_ROLES = {"NS": 0, "SN": 2, "NN": 4}
#: The values of each column in `Ancestors.features`.
_SIZES = (len(_RELATIONS) + 1, 6, REACH, 8)


class Ancestors(NamedTuple):
    """The nodes above each token, the lowest first."""

    #: (tokens, REACH): each node's split, or 0 above the root.
    splits: Tensor
    #: (tokens, REACH, 4): its relation; the token's side and role; its rank; and whether the
    #: token's EDU is the first, the last and the head of that side.
    features: Tensor
    #: (tokens,): how far the token is from its EDU's start and end, each up to 3.
    places: Tensor

    @classmethod
    def of(cls, nodes: Sequence[Split], labels: Sequence[str], device: torch.device) -> "Ancestors":
        parents = {}
        for node, label in zip(nodes, labels, strict=True):
            nuclearity, relation = split_label(label)
            for side, child in enumerate(pairwise(node)):
                parents[child] = node, _RELATIONS.get(relation.casefold(), 0), nuclearity, side
        edges = [0, *sorted(node.split for node in nodes), nodes[0].end]
        rows = []
        for edu in pairwise(edges):
            row, unit, is_head = [(0, 0, 0, 0, 0)] * REACH, edu, True
            for rank in range(REACH):
                if unit not in parents:
                    break
                node, relation_row, nuclearity, side = parents[unit]
                place = 4 * (unit[0] == edu[0]) + 2 * (unit[1] == edu[1]) + is_head
                row[rank] = node.split, relation_row, _ROLES[nuclearity] + side, rank, place
                unit, is_head = (node.start, node.end), is_head and nuclearity[side] == "N"
            rows.append(row)
        at, tokens = torch.tensor(edges), torch.arange(edges[-1])
        edu_of = torch.searchsorted(at, tokens, right=True) - 1
        places = 4 * (tokens - at[edu_of]).clamp(max=3) + (at[edu_of + 1] - 1 - tokens).clamp(max=3)
        table = torch.tensor(rows, dtype=torch.int32)[edu_of].to(device)
        return cls(table[..., 0], table[..., 1:], places.to(device))


class SignalHead(nn.Module):
    """Reads one text's token vectors and its tree. It passes no gradient back to the encoder."""

    def __init__(self, inputs: int, names: Sequence[str]) -> None:
        super().__init__()
        self.names = list(names)
        self.project = feed_forward(inputs, WIDTH, DROPOUT)
        self.places = embedding(16, WIDTH)
        self.context = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, 5, padding=2) for _ in range(2))
        self.node = nn.ModuleList(embedding(size, WIDTH) for size in _SIZES)
        self.dropout = nn.Dropout(DROPOUT)
        self.query = nn.Linear(WIDTH, WIDTH)
        self.tie = nn.Linear(WIDTH, len(names))
        self.tag = nn.Linear(WIDTH, len(names))
        self.goes_on = nn.Linear(WIDTH, len(names))
        self.tag.bias.data.fill_(-5.0)

    def forward(self, words: Tensor, above: Ancestors) -> tuple[Tensor, Tensor, Tensor]:
        """From the output of `project` to logits: that a token is a signal, and that it continues
        the one before it, both (tokens, names), and of its node, (tokens, names, REACH)."""
        slices = spread(partial(self._read, words, above), range(0, len(words), SLICE))
        tags, goes_on, ties = map(torch.cat, zip(*slices, strict=True))
        return tags, goes_on, ties

    def _read(self, words: Tensor, above: Ancestors, first: int) -> tuple[Tensor, Tensor, Tensor]:
        """`forward`, for the slice of tokens from `first` on."""
        own, seen = slice(first, first + SLICE), slice(max(first - SIGHT, 0), first + SLICE + SIGHT)
        states = words[seen] + self.places(above.places[seen])
        for layer in self.context:
            states = states + self.dropout(F.gelu(convolve(cast(nn.Conv1d, layer), states)))
        states = states[first - seen.start :][:SLICE]
        ties = self._ties(self.query(states), above.features[own])
        ties = ties.masked_fill(above.splits[own, None] == 0, MASKED)
        return self.tag(states) + ties.logsumexp(2), self.goes_on(states), ties

    def _ties(self, queries: Tensor, features: Tensor) -> Tensor:
        if self.training:
            features = features.clone()
            features[..., 0] *= torch.rand(len(queries), 1, device=queries.device) > HIDDEN_LABELS
        rows = (features + features.new_tensor([0, *accumulate(_SIZES[:-1])])).flatten(0, 1)
        table = torch.cat(list(self.node.parameters()))
        nodes = F.embedding_bag(rows, table, mode="sum").unflatten(0, (-1, REACH))
        return self.tie(F.gelu(queries[:, None] + nodes)).mT

    def loss(self, vectors: Tensor, above: Ancestors, anchors: Sequence[Anchor]) -> Tensor:
        splits = torch.zeros((len(vectors), len(self.names)), dtype=torch.long)
        is_later = torch.zeros_like(splits)
        for name, split, start, end in (each for each in anchors if each.name in self.names):
            splits[start:end, self.names.index(name)] = split
            is_later[start + 1 : end, self.names.index(name)] = 1
        splits, is_later = splits.to(vectors.device), is_later.to(vectors.device)
        tags, goes_on, ties = self(self.project(vectors.detach()), above)
        is_signal = splits > 0
        is_its_node = (splits[..., None] == above.splits[:, None]) & is_signal[..., None]
        binary = F.binary_cross_entropy_with_logits
        return (
            binary(tags, is_signal.float(), reduction="sum")
            + binary(goes_on[is_signal], is_later[is_signal].float(), reduction="sum")
            - ties.log_softmax(2)[is_its_node].sum()
        )

    def decode(self, words: Tensor, above: Ancestors) -> list[Anchor]:
        """words: the output of `project`. A signal of several tokens takes its first one's node."""
        tags, goes_on, ties = self(words, above)
        kinds, tokens = (tags.sigmoid() > THRESHOLD).T.nonzero().unbind(1)
        splits = above.splits[tokens, ties[tokens, kinds].argmax(1)]
        is_later = (goes_on[tokens, kinds] > 0) & (above.places[tokens] >= 4)
        anchors: list[Anchor] = []
        columns = (column.tolist() for column in (kinds, tokens, splits, is_later))
        for kind, token, split, continues in zip(*columns, strict=True):
            last = anchors[-1] if anchors and continues else None
            if last and (last.name, last.end) == (self.names[kind], token):
                anchors[-1] = last._replace(end=token + 1)
            else:
                anchors.append(Anchor(self.names[kind], split, token, token + 1))
        return anchors
