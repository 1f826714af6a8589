"""Trees as flat records and counts."""

from collections import Counter
from typing import Any

from ..tree import Tree

COLUMNS = [
    *("relation", "nuclearity", "confidence", "depth", "start_char", "end_char"),
    *("nucleus", "satellite", "left", "right", "left_end_char", "right_start_char"),
]


def to_records(tree: Tree) -> list[dict[str, Any]]:
    """A record for each node of the binary tree, parents first."""
    tree = tree.binarize()
    records, depths = [], {tree.root: 0}
    for node in tree.nodes():
        left, right = node.children
        depths[left] = depths[right] = depths[node] + 1
        texts = {child: child.text for child in (left, right)}
        values = [
            *(node.relation, node.nuclearity, node.confidence, depths[node]),
            *(node.start_char, node.end_char),
            *(texts[node.nuclei[0]], texts[node.satellite] if node.satellite else None),
            *(texts[left], texts[right], left.end_char, right.start_char),
        ]
        records.append(dict(zip(COLUMNS, values, strict=True)))
    return records


def count_relations(trees: Any, *, min_confidence: float = 0.0) -> Counter[str]:
    """How often each relation holds in trees or Docs, or in one. A list of n items counts n - 1."""
    counts: Counter[str] = Counter()
    for item in [trees] if isinstance(trees, Tree) or hasattr(trees, "vocab") else trees:
        tree = item if item is None or isinstance(item, Tree) else item._.rst_tree
        for node in tree.nodes() if tree else []:
            if node.confidence is None or node.confidence >= min_confidence:
                counts[str(node.relation)] += len(node.children) - 1
    return counts
