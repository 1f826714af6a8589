"""The greedy transition-based parser that the chart paper compares with."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..batch import Hypothesis, Split
from .bottom_up import BottomUp, EDUScorer


def gold_transitions(gold: Sequence[Split]) -> Iterator[tuple[Split, bool]]:
    """Each state that has a choice, as the top two subtrees, and whether it should reduce."""
    nodes, edus, stack = set(gold), gold[0].end, [0]
    while stack[-1] < edus:
        if len(stack) > 2:
            top = Split(*stack[-3:])
            yield top, top in nodes
            if top in nodes:
                del stack[-2]
                continue
        stack.append(stack[-1] + 1)


class ShiftReduceNetwork(BottomUp):
    """The stack is a list of edges: shifting adds the next, and reducing drops the last but one."""

    def __init__(
        self, inputs: int, labels: Sequence[str], *, hidden: int, width: int, **sizes: Any
    ) -> None:
        super().__init__(inputs, labels, hidden=hidden, width=width, **sizes)
        #: The log-odds of reducing, from the ends of the top two subtrees and the next EDU.
        self.action = EDUScorer(4 * hidden, slots=5, width=width, outputs=1)

    def tree_loss(self, edus: Tensor, gold: Sequence[Split], labels: Tensor) -> dict[str, Tensor]:
        logits = self.label_scorer(edus)(*torch.tensor(gold, device=edus.device).T)
        loss = F.cross_entropy(logits, labels, reduction="sum")
        if choices := [(*top, reduces) for top, reduces in gold_transitions(gold)]:
            start, split, end, reduces = torch.tensor(choices, device=edus.device).T
            odds = self.action(edus)(start, split - 1, split, end - 1, end)[:, 0]
            loss = loss + F.binary_cross_entropy_with_logits(odds, reduces.float(), reduction="sum")
        return {"loss": loss}

    def build(self, edus: Tensor, depths: Tensor) -> Hypothesis:
        action, last = self.action(edus), len(edus) - 1
        depth, stack, score = [*depths[:-1].tolist(), -1], [0], 0.0
        reduced: dict[Split, float] = {}
        while stack != [0, last]:
            reduces, log_prob = False, 0.0
            if len(stack) > 2:
                start, split, end = stack[-3:]
                reduces = depth[split] > depth[end]  # The deeper edge binds first (1S-1S).
                if depth[split] == depth[end]:
                    odds = action(*depths.new_tensor([start, split - 1, split, end - 1, end]))
                    reduces, log_prob = bool(odds > 0), float(F.logsigmoid(odds.abs()))
            score += log_prob
            if reduces:
                reduced[Split(*stack[-3:])] = log_prob
                del stack[-2]
            else:
                stack.append(stack[-1] + 1)
        nodes = sorted(reduced, key=lambda node: (node.start, -node.end))
        return Hypothesis(nodes, [reduced[node] for node in nodes], score)
