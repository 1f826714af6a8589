"""Trees as flat records and counts."""

from collections import Counter
from typing import Any, NamedTuple

from ..tree import Tree


class Row(NamedTuple):
    relation: str | None
    nuclearity: str | None
    confidence: float | None
    depth: int
    start_char: int
    end_char: int
    nucleus: str
    satellite: str | None
    left: str
    right: str
    left_end_char: int
    right_start_char: int


COLUMNS = Row._fields


def to_records(tree: Tree, *, heads: bool) -> list[dict[str, Any]]:
    """A record for each node of the binary tree, parents first."""
    tree = tree.binarize()
    records, depths = [], {tree.root: 0}
    shown = {edu: edu for edu in tree.edus}
    for node in reversed(tree.nodes()):
        shown[node] = shown[node.nuclei[0]] if heads else node
    for node in tree.nodes():
        left, right = node.children
        depths[left] = depths[right] = depths[node] + 1
        texts = {child: shown[child].text for child in (left, right)}
        row = Row(
            relation=node.relation,
            nuclearity=node.nuclearity,
            confidence=node.confidence,
            depth=depths[node],
            start_char=node.start_char,
            end_char=node.end_char,
            nucleus=texts[node.nuclei[0]],
            satellite=texts[node.satellite] if node.satellite else None,
            left=texts[left],
            right=texts[right],
            left_end_char=left.end_char,
            right_start_char=right.start_char,
        )
        records.append(row._asdict())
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
