"""Links. One is right if gold has one of its kind whose head EDUs overlap its own, role by role."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..applications.links import Link, all_links
from ..tree import Tree, spacing
from ..tree.relations import LINK_ROLES
from .tallies import Pair, calibration_error

#: The confidence at which the docs advise to take links.
SURE = 0.3


def matches(gold: Tree, predicted: Tree, links: Sequence[Link]) -> list[set[int]]:
    """For each of the predicted tree's `links`, the indices of the gold links that it matches."""
    at, gold_at = (spacing.positions(tree.text) for tree in (predicted, gold))
    starts = gold_at[[edu.start_char for edu in gold.edus]]
    numbers = {edu: n for n, edu in enumerate(gold.edus)}
    by_first: dict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
    for n, link in enumerate(all_links(gold)):
        first, second = (numbers[side._head] for side in link.roles.values())
        by_first[link.kind, first].append((second, n))
    found = []
    for link in links:
        heads = [
            at[[side._head.start_char, side._head.end_char - 1]] for side in link.roles.values()
        ]
        (a, b), (c, d) = starts.searchsorted(heads, side="right") - 1
        candidates = (
            each for edu in range(a, b + 1) for each in by_first.get((link.kind, edu), ())
        )
        found.append({n for second, n in candidates if c <= second <= d})
    return found


def score_links(pairs: Sequence[Pair]) -> dict[str, Any] | None:
    """P, R and F1 by kind and over "all", for every link and for the sure ones."""
    golds = [link.kind for gold, _ in pairs for link in all_links(gold)]
    rows: list[tuple[Link, set[tuple[int, int]]]] = []
    for document, (gold, predicted) in enumerate(pairs):
        links = all_links(predicted) if predicted else []
        found = matches(gold, predicted, links) if predicted else []
        rows += [(link, {(document, n) for n in ns}) for link, ns in zip(links, found, strict=True)]
    if not golds:
        return None

    def prf(kind: str, least: float) -> dict[str, float]:
        kept = [
            matched
            for link, matched in rows
            if kind in (link.kind, "all") and (link.confidence is None or link.confidence >= least)
        ]
        count = len(golds) if kind == "all" else golds.count(kind)
        p, r = sum(map(bool, kept)) / max(len(kept), 1), len(set().union(*kept)) / max(count, 1)
        return {"p": p, "r": r, "f": 2 * p * r / (p + r) if p else 0.0, "gold": count}

    rated = [(link.confidence, bool(ns)) for link, ns in rows if link.confidence is not None]
    return {
        "every": {kind: prf(kind, 0.0) for kind in (*LINK_ROLES, "all")},
        "sure": {kind: prf(kind, SURE) for kind in (*LINK_ROLES, "all")},
        "calibration_error": calibration_error(*zip(*rated, strict=True)) if rated else None,
    }
