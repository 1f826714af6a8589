"""Trees as flat records and counts."""

import csv
import io
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..tree import Node, Tree
from ..tree.relations import relation_class
from .links import Link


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
    relation_class: str
    left_head: str
    right_head: str
    connectives: str
    signals: str
    within_sentence: bool | None


class LinkRow(NamedTuple):
    kind: str
    confidence: float | None
    negated: bool
    relation: str | None
    first_role: str
    first: str
    second_role: str
    second: str
    first_head: str
    second_head: str
    connectives: str
    signals: str
    within_sentence: bool | None
    first_start_char: int
    first_end_char: int
    second_start_char: int
    second_end_char: int


def to_records(tree: Tree, *, heads: bool, links: bool) -> list[dict[str, Any]]:
    """A record for each node of the binary tree, parents first, or for each link."""
    if links:
        return [_link_row(link, heads)._asdict() for link in tree.links()]
    return [_row(node, heads)._asdict() for node in tree.binarize().nodes()]


def _row(node: Node, heads: bool) -> Row:
    left, right = node.children
    texts = {child: (child._head if heads else child).text for child in (left, right)}
    return Row(
        relation=node.relation,
        nuclearity=node.nuclearity,
        confidence=node.confidence,
        depth=node.depth,
        start_char=node.start_char,
        end_char=node.end_char,
        nucleus=texts[node.nuclei[0]],
        satellite=texts[node.satellite] if node.satellite else None,
        left=texts[left],
        right=texts[right],
        left_end_char=left.end_char,
        right_start_char=right.start_char,
        relation_class=relation_class(str(node.relation)),
        left_head=left._head.text,
        right_head=right._head.text,
        **_evidence(node, left, right),
    )


def _link_row(link: Link, heads: bool) -> LinkRow:
    (first_role, first), (second_role, second) = link.roles.items()
    return LinkRow(
        kind=link.kind,
        confidence=link.confidence,
        negated=link.negated,
        relation=link.node.relation,
        first_role=first_role,
        first=(first._head if heads else first).text,
        second_role=second_role,
        second=(second._head if heads else second).text,
        first_head=first._head.text,
        second_head=second._head.text,
        **_evidence(link.node, first, second),
        first_start_char=first.start_char,
        first_end_char=first.end_char,
        second_start_char=second.start_char,
        second_end_char=second.end_char,
    )


def _evidence(node: Node, *sides: Node) -> dict[str, Any]:
    signals, starts = node.signals, node.tree.sentence_starts
    edges = (edge for side in sides for edge in (side.start_char, side.end_char - 1))
    return {
        "connectives": " | ".join(each.text for each in signals if each.type == "dm"),
        "signals": " | ".join(
            ": ".join(filter(None, [each.subtype, each.text])) for each in signals
        ),
        "within_sentence": len({bisect_right(starts, e) for e in edges}) == 1 if starts else None,
    }


def to_csv(rows: Iterable[Iterable[Any]]) -> str:
    def as_text(cell: Any) -> Any:
        """A spreadsheet would run a cell that starts like a formula, unless a quote leads."""
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
        return f"'{cell}" if is_formula else cell

    out = io.StringIO()
    csv.writer(out).writerows(map(as_text, row) for row in rows)
    return out.getvalue()


@dataclass(frozen=True)
class Table:
    """The CSV of several trees."""

    heads: bool = False
    links: bool = False

    def header(self) -> str:
        return to_csv([["id", *(LinkRow if self.links else Row)._fields]])

    def rows(self, name: Any, tree: Tree, report: Callable[[str], None]) -> str:
        if tree.root.is_edu:
            report("there is one EDU, and so no relation and no row")
        records = to_records(tree, heads=self.heads, links=self.links)
        text = to_csv([name, *record.values()] for record in records)
        if len(text) > max(100 * len(tree.text), 100_000) and not self.heads:
            report("the rows repeat the text many times over; --heads is shorter")
        return text


def count_relations(trees: Any, *, min_confidence: float = 0.0) -> Counter[str]:
    """How often each relation holds in trees or Docs, or in one. A list of n items counts n - 1."""
    counts: Counter[str] = Counter()
    for item in [trees] if isinstance(trees, Tree) or hasattr(trees, "vocab") else trees:
        tree = item if item is None or isinstance(item, Tree) else item._.rst_tree
        for node in tree.nodes() if tree else []:
            if node.confidence is None or node.confidence >= min_confidence:
                counts[str(node.relation)] += len(node.children) - 1
    return counts
