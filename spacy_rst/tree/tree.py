"""The discourse tree: nested units of a text, held in flat arrays and seen through nodes."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from . import spacing
from .node import Node
from .overlay import Extent, Overlay, SecondaryEdge, Tie
from .relations import join_label

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

    from ..applications.links import Link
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
    Two are equal if their texts, EDUs and labelled nodes are; confidence and signals are left out.
    """

    def __init__(
        self,
        text: str,
        units: Iterable[Unit],
        *,
        labels: Iterable[str] = (),
        sentence_starts: Iterable[int] = (),
        doc: Doc | None = None,
        _overlay: Overlay | None = None,
    ) -> None:
        self.text = text
        self.doc = doc
        self._overlay = _overlay or Overlay()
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
        splits = {*(tie.split for tie in self._overlay.ties), *self._overlay.link_confidences}
        if stray := splits - set(edges[3:-1:2]):
            raise ValueError(f"a signal or link is at character {min(stray)}, where no node splits")
        if stray_ends := [end for end in self._edge_ends if end not in self._by_extent]:
            raise ValueError(
                f"a secondary edge ends at characters {stray_ends[0]}, which are no unit"
            )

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

    @cached_property
    def _heads(self) -> list[int]:
        heads = list(range(len(self.units)))
        for n in reversed(heads):
            if children := self._children[n]:
                heads[n] = heads[children[self.units[n].nuclearity == "SN"]]
        return heads

    @cached_property
    def _by_extent(self) -> dict[Extent, Node]:
        return {(unit.start, unit.end): Node(self, n) for n, unit in enumerate(self.units)}

    @cached_property
    def _ties(self) -> dict[int, list[Tie]]:
        by_split: dict[int, list[Tie]] = {}
        for tie in self._overlay.ties:
            by_split.setdefault(tie.split, []).append(tie)
        return by_split

    @cached_property
    def _edge_ends(self) -> set[Extent]:
        return {end for edge in self._overlay.edges for end in (edge.source, edge.target)}

    @property
    def secondary_edges(self) -> list[SecondaryEdge]:
        """eRST's further relations, in a tree from a treebank that has them."""
        return [
            SecondaryEdge(self._by_extent[source], self._by_extent[target], relation, signals)
            for source, target, relation, signals in self._overlay.edges
        ]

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

    def relations(
        self,
        name: str | Iterable[str] | None = None,
        *names: str,
        nuclearity: str | None = None,
        min_confidence: float = 0.0,
        signal: str | None = None,
    ) -> list[Node]:
        """The nodes whose relation is one of the names, or starts or ends with one.

        signal: a signal's text, type or subtype. Letter case never matters.
        """
        from ..applications.search import find_relations

        wanted = [*([name] if isinstance(name, str) else name or ()), *names]
        return find_relations(
            self, None if name is None else wanted, nuclearity, min_confidence, signal
        )

    def links(self, kind: str | None = None, *, min_confidence: float = 0.0) -> list[Link]:
        """Causes, reasons, conditions, purposes, contrasts and attributions, in text order."""
        from ..applications.links import find_links

        return find_links(self, kind, min_confidence)

    def relabel(self, mapping: str | Mapping[str, str]) -> Tree:
        """The tree with its relations renamed: to "classes", to "rstdt", or by a dict."""
        from .relabelling import relation_map, rename

        return rename(self, relation_map(mapping))

    def binarize(self) -> Tree:
        """The tree in which multinuclear nodes branch to the right."""
        tails = [
            self.units[n]._replace(start=self.units[child].start, confidence=None)
            for n, children in enumerate(self._children)
            for child in children[1:-1]
        ]
        return self._with(units=[*self.units, *tails]) if tails else self

    def flatten(self) -> Tree:
        """The tree in which each right-branching chain of one multinuclear relation is one node."""

        def continues_chain(unit: Unit, parent: Unit) -> bool:
            same_relation = unit.relation == parent.relation and unit.end == parent.end
            is_needed = unit[:2] in self._edge_ends
            return same_relation and unit.nuclearity == parent.nuclearity == "NN" and not is_needed

        kept = (
            unit
            for unit, parent in zip(self.units, self._parents, strict=True)
            if parent is None or not continues_chain(unit, self.units[parent])
        )
        return self._with(units=kept)

    def _with(self, **changes: Any) -> Tree:
        names = ("text", "units", "labels", "sentence_starts", "doc", "_overlay")
        return Tree(**{name: getattr(self, name) for name in names} | changes)

    def _moved(self, text: str, move: Callable[[int, int], Extent | None]) -> Tree:
        """The tree over another text. What `move` finds no place for is left out."""
        units = ((unit, move(unit.start, unit.end)) for unit in self.units)
        sentences = (move(start, start + 1) for start in self.sentence_starts)
        return Tree(
            text,
            [unit._replace(start=extent[0], end=extent[1]) for unit, extent in units if extent],
            labels=self.labels,
            sentence_starts=[extent[0] for extent in sentences if extent],
            _overlay=self._overlay.moved(text, move),
        )

    def _subtree(self, node: Node) -> Tree:
        first, last = node.start_char, node.end_char

        def move(start: int, end: int) -> Extent | None:
            return (start - first, end - first) if first <= start and end <= last else None

        return self._moved(node.text, move)

    def with_text(self, text: str) -> Tree:
        """The same tree over another spacing of its text, such as the untokenised original."""
        spacing.check_same_text(self.text, text)
        positions, offsets = spacing.positions(self.text).tolist(), spacing.offsets(text).tolist()
        return self._moved(
            text, lambda start, end: (offsets[positions[start]], offsets[positions[end] - 1] + 1)
        )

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

    def to_records(self, *, heads: bool = False, links: bool = False) -> list[dict[str, Any]]:
        """One flat dict for each relation, ready for `pandas.DataFrame`.

        heads: give each side's first head EDU in place of its whole text.
        links: give a dict for each link instead.
        """
        from ..applications.tables import to_records

        return to_records(self, heads=heads, links=links)

    def summary(
        self,
        *,
        max_tokens: int,
        sentences: bool = False,
        length: Callable[[str], int] | None = None,
    ) -> list[Span]:
        """The chief EDUs, or whole sentences, that fit. Each comes with whatever limits it."""
        from ..applications.summary import summarize

        return summarize(self, max_tokens=max_tokens, sentences=sentences, length=length)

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
        from ..render.page import to_frame

        return to_frame(self)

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
