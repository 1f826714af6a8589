"""Minimum-risk decoding: the tree that can expect the best Parseval against sampled trees."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import torch

from ..batch import Parse, Split

#: What a right span earns beside its label, and what any node costs, since it may be wrong.
SPAN_WORTH = NODE_COST = 0.3

Span = tuple[int, int]


def consensus(samples: Sequence[Parse]) -> Parse:
    """Recombine the samples' nodes. Each is some sample's own, so every constraint still holds."""
    whole = (0, max((sample.splits[0].end for sample in samples if sample.splits), default=1))
    nodes: dict[Split, tuple[int, float, float]] = {}
    # A node's row among all the samples' nodes.
    rows = {node: n for n, node in enumerate(node for each in samples for node in each.splits)}
    label_probs = torch.cat([sample.label_probs for sample in samples])
    worth: dict[tuple[int, ...], float] = defaultdict(float)
    # For each span, the most that a subtree over it earns, and that subtree's root.
    best: dict[Span, tuple[float, Split | None]] = defaultdict(lambda: (-math.inf, None))
    for sample in samples:
        facts = zip(sample.labels, sample.split_log_probs, sample.label_log_probs, strict=True)
        for node, (label, split_log_prob, label_log_prob) in zip(sample.splits, facts, strict=True):
            nodes.setdefault(node, (label, split_log_prob, label_log_prob))
            worth[node.start, node.end] += SPAN_WORTH
            worth[node.start, node.end, label] += math.exp(label_log_prob)
        edges = sorted({*whole, *(node.split for node in sample.splits)})
        best.update(dict.fromkeys(pairwise(edges), (0.0, None)))

    for node in sorted(nodes, key=lambda node: node.end - node.start):
        start, split, end = node
        earned = (worth[start, end] + worth[start, end, nodes[node][0]]) / len(samples) - NODE_COST
        earned += best[start, split][0] + best[split, end][0]
        if earned > best[start, end][0]:
            best[start, end] = earned, node

    splits, stack = [], [whole]
    while stack:
        if root := best[stack.pop()][1]:
            splits.append(root)
            stack += [(root.split, root.end), (root.start, root.split)]
    return replace(
        samples[0],
        splits=splits,
        labels=[nodes[node][0] for node in splits],
        split_log_probs=[nodes[node][1] for node in splits],
        label_log_probs=[nodes[node][2] for node in splits],
        label_probs=label_probs[[rows[node] for node in splits]],
        score=best[whole][0],
    )
