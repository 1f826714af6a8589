"""A view of one unit of a tree."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .overlay import Signal
from .relations import is_same_unit

if TYPE_CHECKING:
    from spacy.tokens import Span

    from .tree import Tree


@dataclass(frozen=True, repr=False)
class Node:
    """A view of one EDU or internal node of a tree."""

    tree: Tree
    _index: int

    @property
    def start_char(self) -> int:
        return self.tree.units[self._index].start

    @property
    def end_char(self) -> int:
        return self.tree.units[self._index].end

    @property
    def text(self) -> str:
        return self.tree.text[self.start_char : self.end_char]

    @property
    def span(self) -> Span:
        """The node's tokens, in a tree that came from a Doc."""
        from .tokens import span_of

        if self.tree.doc is None:
            raise ValueError(
                "This tree came from no Doc, so it has no Spans. Use `node.text` and the "
                "character offsets, or attach it to a Doc: `doc._.rst_tree = tree`."
            )
        return span_of(self.tree.doc, self.start_char, self.end_char)

    @property
    def nuclearity(self) -> str | None:
        """One of "NS", "SN" and "NN". None on an EDU."""
        return self.tree.units[self._index].nuclearity

    @property
    def relation(self) -> str | None:
        """The relation between the children. None on an EDU."""
        return self.tree.units[self._index].relation

    @property
    def confidence(self) -> float | None:
        """The probability that this node, with its label, is right. None unless it was parsed."""
        return self.tree.units[self._index].confidence

    @property
    def signals(self) -> tuple[Signal, ...]:
        """What shows this node's relation, in text order."""
        ties = (
            tie for child in self.children[1:] for tie in self.tree._ties.get(child.start_char, ())
        )
        return tuple(sorted((tie.signal for tie in ties), key=lambda signal: signal.ranges))

    @property
    def children(self) -> list[Node]:
        return [Node(self.tree, n) for n in self.tree._children[self._index]]

    @property
    def parent(self) -> Node | None:
        parent = self.tree._parents[self._index]
        return None if parent is None else Node(self.tree, parent)

    @property
    def is_edu(self) -> bool:
        return not self.tree._children[self._index]

    @property
    def is_satellite(self) -> bool:
        return self.parent is not None and self.parent.satellite == self

    @property
    def nuclei(self) -> list[Node]:
        children = self.children
        return {"NS": children[:1], "SN": children[1:]}.get(self.nuclearity or "", children)

    @property
    def nucleus(self) -> Node | None:
        """The nucleus, or the first of several. None on an EDU."""
        return next(iter(self.nuclei), None)

    @property
    def satellite(self) -> Node | None:
        """None on an EDU and on a multinuclear node."""
        if self.nuclearity not in ("NS", "SN"):
            return None
        return self.children[self.nuclearity.index("S")]

    @property
    def edus(self) -> list[Node]:
        """The EDUs inside, in text order."""
        return self._leaves_through(lambda node: node.children)

    @property
    def head_edus(self) -> list[Node]:
        """The EDUs that are reached through nuclei alone: what the node is chiefly about."""
        return self._leaves_through(lambda node: node.nuclei)

    def _leaves_through(self, branches: Callable[[Node], list[Node]]) -> list[Node]:
        leaves, stack = [], [self]
        while stack:
            node = stack.pop()
            if node.is_edu:
                leaves.append(node)
            stack.extend(reversed(branches(node)))
        return leaves

    @property
    def _edu_range(self) -> range:
        """The indices of `edus` among the tree's."""
        leaves, units = self.tree._leaves, self.tree.units
        last = bisect_left(leaves, self.end_char, key=lambda n: units[n].start)
        return range(bisect_left(leaves, self._index), last)

    @property
    def _head(self) -> Node:
        """The first of `head_edus`."""
        return Node(self.tree, self.tree._heads[self._index])

    @property
    def depth(self) -> int:
        """The number of nodes above this one."""
        return self.tree._ancestries[self._index].depth

    @property
    def salience(self) -> float:
        """1 / (1 + the satellites on the path to the root): 1 for the text's central claims."""
        return 1 / (1 + self.tree._ancestries[self._index].satellites)

    @property
    def parts(self) -> list[Node]:
        """The EDUs that `same-unit` joins with this one, itself included, in text order."""
        whole = self.tree._ancestries[self._index].whole
        own = [] if is_same_unit(self.relation) else self.edus
        return sorted({*own, *(whole.head_edus if whole else [])}, key=lambda edu: edu.start_char)

    @property
    def whole_text(self) -> str:
        """The text of `parts`: an interrupted unit without its interruptions."""
        return " ".join(part.text for part in self.parts)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        kind = "EDU" if self.is_edu else f"{self.relation} ({self.nuclearity})"
        return f"<{kind} {self.start_char}-{self.end_char}: {self.text[:40]!r}>"
