"""The discourse tree: nested units of a text, held in flat arrays and seen through nodes."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from . import spacing
from .relations import is_same_unit, join_label, matches

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

    from .ancestry import Ancestry
    from .dependencies import Convention, Dependency

    Place: TypeAlias = "int | Token | Span | Node"


class Unit(NamedTuple):
    """The characters [start, end) as an EDU or, with a relation, as the units inside them."""

    start: int
    end: int
    nuclearity: str | None = None
    relation: str | None = None
    confidence: float | None = None


class Tree:
    """An RST tree over a text. Its shape follows from the way its units nest.

    Trees come from `doc._.rst_tree` and `spacy_rst.read`, and never change.
    Two are equal if their texts, EDUs and labelled nodes are; confidence is left out.
    """

    def __init__(
        self,
        text: str,
        units: Iterable[Unit],
        *,
        labels: Iterable[str] = (),
        sentence_starts: Iterable[int] = (),
        doc: Doc | None = None,
    ) -> None:
        self.text = text
        self.doc = doc
        #: Every EDU and node, parents first.
        self.units = tuple(sorted(units, key=lambda unit: (unit.start, -unit.end)))
        #: The inventory that the tree was made with, as "NS:causal-cause". It may use less.
        self.labels = tuple(
            sorted({*labels, *(join_label(n, r) for _, _, n, r, _ in self.units if n and r)})
        )
        #: Character offsets, where the parser or the treebank supplied sentences.
        self.sentence_starts = tuple(sentence_starts)
        self._parents: list[int | None] = []
        self._children: list[list[int]] = [[] for _ in self.units]
        self._link()
        self._leaves = [n for n, children in enumerate(self._children) if not children]
        self._check()

    def _link(self) -> None:
        open_units: list[int] = []
        for n, unit in enumerate(self.units):
            while open_units and self.units[open_units[-1]].end <= unit.start:
                open_units.pop()
            if n and (not open_units or self.units[open_units[-1]].end < unit.end):
                raise ValueError(
                    f"the unit at characters {unit.start}-{unit.end} nests in no other"
                )
            self._parents.append(open_units[-1] if n else None)
            if n:
                self._children[open_units[-1]].append(n)
            open_units.append(n)

    def _check(self) -> None:
        if not self.units:
            raise ValueError("a tree needs at least one EDU")
        for unit, children in zip(self.units, self._children, strict=True):
            if fault := self._fault(unit, [self.units[child] for child in children]):
                raise ValueError(f"the unit at characters {unit.start}-{unit.end} {fault}")
        edges = [0, *(edge for n in self._leaves for edge in self.units[n][:2]), len(self.text)]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if self.text[start:end].strip():
                raise ValueError(f"the text at characters {start}-{end} is in no EDU")

    def _fault(self, unit: Unit, children: list[Unit]) -> str | None:
        if not 0 <= unit.start < unit.end <= len(self.text):
            return "is empty or outside the text"
        if self.text[unit.start].isspace() or self.text[unit.end - 1].isspace():
            return "starts or ends with space"
        if unit.confidence is not None and not math.isfinite(unit.confidence):
            return f"has the confidence {unit.confidence}, which is no number"
        if not children:
            return "has a relation but no children" if unit.relation or unit.nuclearity else None
        if not unit.relation or unit.nuclearity not in ("NS", "SN", "NN"):
            return "has children, so it needs a relation and a nuclearity of NS, SN or NN"
        if len(children) < 2 or (len(children) > 2 and unit.nuclearity != "NN"):
            return f"is {unit.nuclearity} but has {len(children)} children"
        if (children[0].start, children[-1].end) != (unit.start, unit.end):
            return "does not start and end with its children"
        return None

    @cached_property
    def _ancestries(self) -> list[Ancestry]:
        from .ancestry import ancestries

        return ancestries(self)

    @property
    def root(self) -> Node:
        return Node(self, 0)

    @property
    def edus(self) -> list[Node]:
        """The leaves, in text order."""
        return [Node(self, n) for n in self._leaves]

    def nodes(self) -> list[Node]:
        """The internal nodes, parents first."""
        return [Node(self, n) for n, children in enumerate(self._children) if children]

    def relations(self, name: str | None = None) -> list[Node]:
        """The nodes whose relation is `name`, or starts or ends with it, in any letter case."""
        return [node for node in self.nodes() if name is None or matches(node.relation, name)]

    def binarize(self) -> Tree:
        """The tree in which multinuclear nodes branch to the right."""
        tails = [
            self.units[n]._replace(start=self.units[child].start, confidence=None)
            for n, children in enumerate(self._children)
            for child in children[1:-1]
        ]
        return self._with_units([*self.units, *tails])

    def flatten(self) -> Tree:
        """The tree in which each right-branching chain of one multinuclear relation is one node."""

        def continues_chain(unit: Unit, parent: Unit) -> bool:
            same_relation = unit.relation == parent.relation and unit.end == parent.end
            return same_relation and unit.nuclearity == parent.nuclearity == "NN"

        return self._with_units(
            unit
            for unit, parent in zip(self.units, self._parents, strict=True)
            if parent is None or not continues_chain(unit, self.units[parent])
        )

    def _with_units(self, units: Iterable[Unit]) -> Tree:
        return Tree(
            self.text, units, labels=self.labels, sentence_starts=self.sentence_starts, doc=self.doc
        )

    def with_text(self, text: str) -> Tree:
        """The same tree over another spacing of its text, such as the untokenised original."""
        spacing.check_same_text(self.text, text)
        positions, offsets = spacing.positions(self.text).tolist(), spacing.offsets(text).tolist()
        units = [
            unit._replace(
                start=offsets[positions[unit.start]], end=offsets[positions[unit.end] - 1] + 1
            )
            for unit in self.units
        ]
        sentence_starts = [offsets[positions[start]] for start in self.sentence_starts]
        return Tree(text, units, labels=self.labels, sentence_starts=sentence_starts)

    def edu_at(self, place: Place) -> Node:
        """The EDU in which a token, a span or a character offset starts."""
        return self._edu_at(self._extent(place)[0])

    def node_for(self, *places: Place) -> Node:
        """The smallest EDU or node that holds all of some tokens, spans or character offsets."""
        starts, ends = zip(*map(self._extent, places), strict=True)
        node, last = self._edu_at(min(starts)), self._edu_at(max(ends) - 1)
        while node.end_char < last.end_char and node.parent:
            node = node.parent
        return node

    def relation_between(self, first: Place, second: Place) -> Node | None:
        """The node that has the two in different children, or None if they share an EDU."""
        (_, end), (start, _) = sorted([self._extent(first), self._extent(second)])
        if self._edu_at(end - 1).start_char >= self._edu_at(start).start_char:
            return None
        return self.node_for(end - 1, start)

    def _edu_at(self, offset: int) -> Node:
        after = bisect_right(self._leaves, offset, key=lambda n: self.units[n].start)
        return Node(self, self._leaves[max(after - 1, 0)])

    def _extent(self, place: Any) -> tuple[int, int]:
        if hasattr(place, "text"):
            start = place.idx if hasattr(place, "idx") else place.start_char
            text = place.text
            if not self.text.startswith(text, start):
                raise ValueError(f"{text[:40]!r} comes from another text than this tree's.")
        elif 0 <= place < len(self.text):
            start, text = place, self.text[place]
        else:
            raise IndexError(f"Offset {place} is outside a text of {len(self.text)} characters.")
        if text.strip():
            start += len(text) - len(text.lstrip())
        return start, start + max(len(text.strip()), 1)

    def to_dependencies(self, convention: Convention = "li") -> list[Dependency]:
        """One record for each EDU, with its head, relation and nuclearity."""
        from .dependencies import to_dependencies

        return to_dependencies(self, convention)

    def to_records(self, *, heads: bool = False) -> list[dict[str, Any]]:
        """One flat dict for each relation, ready for `pandas.DataFrame`.

        heads: give each side's first head EDU in place of its whole text.
        """
        from ..applications.tables import to_records

        return to_records(self, heads=heads)

    def summary(self, *, max_tokens: int, sentences: bool = False) -> list[Span]:
        """The most nuclear EDUs, or whole sentences, that fit `max_tokens`, in text order."""
        from ..applications.summary import summarize

        return summarize(self, max_tokens=max_tokens, sentences=sentences)

    def chunks(self, *, max_tokens: int, length: Callable[[str], int] | None = None) -> list[Span]:
        """The text, cut at its weakest links. `length` measures a text in your own tokens."""
        from ..applications.chunks import chunk

        return chunk(self, max_tokens=max_tokens, length=length)

    def to_svg(self) -> str:
        from ..render.svg import to_svg

        return to_svg(self)

    def to_html(self, *, title: str = "Discourse tree") -> str:
        from ..render.page import to_html

        return to_html(self, title=title)

    def _repr_html_(self) -> str:
        return f'<div style="overflow:auto;max-height:40em">{self.to_svg()}</div>'

    def __str__(self) -> str:
        from ..render.outline import to_outline

        return to_outline(self.root)

    def __repr__(self) -> str:
        return f"<Tree of {len(self._leaves)} EDUs: {self.text.strip()[:40]!r}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        return self is other or (
            self.text == other.text and [u[:4] for u in self.units] == [u[:4] for u in other.units]
        )

    def __hash__(self) -> int:
        return hash(self.text)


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
