"""A link's confidence: a logistic regression, as for a node, but on what a link depends on.

A link needs its kind, its direction and the two head EDUs. The far edges of its node, and the
choice among labels that mean the same, do not matter to it.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..nn.batch import PLAIN, Parse
from ..tree.overlay import CONNECTIVE, SPEAKER
from ..tree.relations import LINK_ROLES, link_of, split_label
from .confidence import Floats, log_odds, sigmoid

_FEATURES = 11 + len(LINK_ROLES)
#: Before calibration, the confidence is the first feature: the network's own probability.
UNCALIBRATED = (1.0, *[0.0] * (_FEATURES - 1))


class _Side(NamedTuple):
    """The way from a unit down to its head EDU."""

    head: tuple[int, int]
    edus: int
    #: The summed log-probabilities of the splits on the way, and of their first nuclei.
    log_prob: float


@lru_cache(maxsize=8)
def _groups(labels: tuple[str, ...]) -> tuple[list[str | None], Floats, Floats]:
    """Each label's kind of link, and which labels share its link, and the side of its head."""
    links = [link_of(*split_label(label)) for label in labels]
    is_right = np.array([label.startswith("SN") for label in labels])
    same_link = np.array([[a == b for a in links] for b in links], dtype=float)
    same_head = (is_right[:, None] == is_right).astype(float)
    return [link and link[0] for link in links], same_link, same_head


def features(parse: Parse, labels: Sequence[str]) -> tuple[list[int], Floats]:
    """The splits of the nodes that are links, and a row for each. Saved fits rely on these."""
    kinds, same_link, same_head = _groups(tuple(labels))
    probs = parse.label_probs.numpy()
    link_probs, head_probs = (
        np.log((probs * same[parse.labels]).sum(1).clip(1e-6)) for same in (same_link, same_head)
    )
    signalled = {each.split for each in parse.anchors if each.name in (CONNECTIVE, SPEAKER)}
    sides: dict[tuple[int, int], _Side] = {}
    splits, rows = [], []
    for n in reversed(range(len(parse.splits))):
        node, label, split = parse.splits[n], parse.labels[n], parse.split_log_probs[n]
        left, right = (sides.pop(child, _Side(child, 1, 0.0)) for child in pairwise(node))
        nucleus = right if labels[label].startswith("SN") else left
        way = nucleus.log_prob + split + head_probs[n]
        sides[node.start, node.end] = _Side(nucleus.head, left.edus + right.edus, way)
        if kinds[label]:
            splits.append(node.split)
            row = [
                link_probs[n] + split + left.log_prob + right.log_prob,
                link_probs[n],
                1.0,
                link_probs[n],
                split,
                max(left.log_prob + right.log_prob, -8),
                np.log(parse.edu_probs[node.split] + 0.01),
                np.log(min(left.edus, 30) * min(right.edus, 30)),
                left.head[1] == right.head[0],
                parse.kinds[node.split] == PLAIN,
                node.split in signalled,
            ]
            rows.append(row + [kinds[label] == kind for kind in LINK_ROLES])
    table = np.array(rows, dtype=float).reshape(-1, _FEATURES)
    table[:, :2] = log_odds(table[:, :2])
    return splits, table


def confidences(parse: Parse, labels: Sequence[str], weights: Sequence[float]) -> dict[int, float]:
    splits, rows = features(parse, labels)
    return dict(zip(splits, sigmoid(rows @ weights).round(3).tolist(), strict=True))
