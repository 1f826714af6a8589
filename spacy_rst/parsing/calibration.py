"""Fitting the confidence of nodes and of links to gold trees."""

from collections.abc import Sequence

import numpy as np

from ..applications.links import node_links
from ..metrics.links import matches
from ..metrics.trees import rightness
from ..nn.batch import Parse
from ..tree import Tree
from . import confidence, link_confidence

#: A gold tree, a parse of its text, and that parse as a tree.
Case = tuple[Tree, Parse, Tree]


def right_nodes(cases: Sequence[Case]) -> list[bool]:
    return [is_right for gold, _, tree in cases for is_right in rightness(gold, tree)]


def fit_nodes(cases: Sequence[Case], is_right: Sequence[bool]) -> list[float]:
    rows = [confidence.features(parse) for _, parse, _ in cases]
    return confidence.fit(np.concatenate(rows), is_right)


def fit_links(cases: Sequence[Case], labels: Sequence[str]) -> list[float] | None:
    rows, is_right = [], list[bool]()
    for gold, parse, tree in cases:
        rows.append(link_confidence.features(parse, labels)[1][::-1])  # Parents first, as below.
        is_right += map(bool, matches(gold, tree, list(node_links(tree))))
    return confidence.fit(np.concatenate(rows), is_right) if is_right else None
