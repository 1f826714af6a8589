"""The chart search, vectorised by span width."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from ..batch import IMPOSSIBLE, Hypothesis, Split

#: Whether labels help to choose a split: fully, through the subtrees' scores only, or not at all.
Decoder = Literal["exact", "partial", "complete"]


@torch.no_grad()
def cky(
    span: Callable[[Tensor, Tensor], Tensor],
    label: Callable[[Tensor, Tensor, Tensor], Tensor],
    *,
    depths: Tensor,
    decoder: Decoder,
) -> Hypothesis:
    """The tree with the best sum of span and label scores that `decoder` finds.

    span(starts, ends) scores spans, and label(starts, splits, ends) gives the score of a node's
    best label. depths: (edus + 1,). A span splits only at its shallowest edges.
    """
    n = len(depths) - 1
    edges = torch.arange(n + 1, device=depths.device)
    # A subtree's score with its own span's, at [start, width] and at [end, n - width]. So the left
    # and the right children of all spans of one width are two slices.
    by_start, by_end, log_probs = torch.zeros((3, n + 1, n + 1), device=depths.device)
    splits = torch.zeros((n + 1, n + 1), dtype=torch.long, device=depths.device)
    by_start[:n, 1] = by_end[1:, n - 1] = span(edges[:-1], edges[1:])
    for width in range(2, n + 1):
        starts, ends = edges[: n - width + 1], edges[width:]
        scores = by_start[: n - width + 1, 1:width] + by_end[width:, n - width + 1 : n]
        inner = depths[1:n].unfold(0, width - 1, 1)
        scores = scores.masked_fill(inner > inner.amin(1, keepdim=True), IMPOSSIBLE)
        if decoder == "exact":
            scores += label(starts[:, None], starts[:, None] + edges[1:width], ends[:, None])
        best, offsets = scores.max(1)
        splits[starts, ends] = starts + 1 + offsets
        log_probs[starts, ends] = best - scores.logsumexp(1)
        if decoder == "partial":
            best += label(starts, starts + 1 + offsets, ends)
        by_start[: n - width + 1, width] = by_end[width:, n - width] = best + span(starts, ends)

    splits, log_probs, nodes, stack = splits.cpu(), log_probs.cpu(), [], [(0, n)]
    while stack:
        start, end = stack.pop()
        if end - start > 1:
            nodes.append(Split(start, split := int(splits[start, end]), end))
            stack += [(split, end), (start, split)]
    chances = [float(log_probs[start, end]) for start, _, end in nodes]
    return Hypothesis(nodes, chances, float(by_start[0, n]))
