"""rs4's signals and secondary edges. They name units by id, and words by their number from 1."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise
from xml.sax.saxutils import quoteattr

from ..tree import Node, Tree, spacing
from ..tree.overlay import Edge, Extent, Overlay, Signal, Tie
from .faults import Report

Attributes = dict[str, str]


@dataclass
class Annotations:
    """A file's elements, and what their ids and numbers stand for."""

    signals: list[Attributes] = field(default_factory=list)
    edges: list[Attributes] = field(default_factory=list)
    #: By id: an element's own unit, and the unit that has the element's relation to its parent.
    units: dict[str, tuple[Extent, Extent]] = field(default_factory=dict)
    segments: list[str] = field(default_factory=list)


def add_annotations(tree: Tree, found: Annotations, report: Report) -> Tree:
    words, ties = _words(tree, found.segments), []
    on_edges: dict[str, list[Signal]] = {edge.get("id", ""): [] for edge in found.edges}
    for element in found.signals:
        source, signal = element.get("source", ""), _read_signal(tree, element, words)
        if signal and source in on_edges:
            on_edges[source].append(signal)
        elif signal and source in found.units and not tree.root.is_edu:
            ties.append(_tie(tree._by_extent[found.units[source][1]], signal))
        else:
            report("a signal names a unit or a word that is not in the file, and was left out")
    edges = []
    for element in found.edges:
        first, second = (found.units.get(element.get(end, "")) for end in ("source", "target"))
        if first and second and element.get("relname"):
            signals = tuple(on_edges.pop(element.get("id", ""), ()))
            edges.append(Edge(first[0], second[0], element["relname"], signals))
        else:
            report("a secondary edge lacks its relation or one of its units, and was left out")
    return tree._with(_overlay=Overlay(tuple(ties), tuple(edges)))


def _words(tree: Tree, segments: Iterable[str]) -> list[Extent | None]:
    """A no-break space parts no words in the file, and may be a word by itself."""
    typed = (word for segment in segments for word in re.findall(r"[^ \t\r\n]+", segment))
    edges = accumulate((len("".join(word.split())) for word in typed), initial=0)
    offsets = spacing.offsets(tree.text).tolist()
    return [(offsets[a], offsets[b - 1] + 1) if a < b else None for a, b in pairwise(edges)]


def _read_signal(tree: Tree, element: Attributes, words: Sequence[Extent | None]) -> Signal | None:
    given = element.get("tokens", "").replace(",", " ").split()
    if not all(each.isdecimal() and 0 < int(each) <= len(words) for each in given):
        return None
    numbers, ranges = sorted({int(each) - 1 for each in given}), []
    for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        if extents := [extent for _, n in run if (extent := words[n])]:
            ranges.append((extents[0][0], extents[-1][1]))
    kind, subtype, status = (element.get(key, "") for key in ("type", "subtype", "status"))
    return Signal.over(tree.text, kind, subtype, ranges, status)


def _tie(unit: Node, signal: Signal) -> Tie:
    if unit.parent is None or unit.start_char == unit.parent.start_char:
        return Tie((unit.parent or unit).children[1].start_char, True, signal)
    return Tie(unit.start_char, False, signal)


class Writer:
    """A tree's annotations as lines of XML. In `text`, spaces replace what XML lacks."""

    def __init__(self, tree: Tree, text: str, ids: Mapping[Node, int]) -> None:
        self.tree, self.text, self.ids = tree, text, ids
        self.signals = [(str(ids[unit]), signal) for unit, signal in self._carried()]
        for source, target, _, signals in tree.secondary_edges:
            self.signals += [(f"{ids[source]}-{ids[target]}", signal) for signal in signals]
        cuts = {edge for _, signal in self.signals for piece in signal.ranges for edge in piece}
        cuts |= {0, len(text), *(edu.start_char for edu in tree.edus)}
        word = re.compile(r"\S+")
        self.words = [w.span() for run in pairwise(sorted(cuts)) for w in word.finditer(text, *run)]

    def _carried(self) -> Iterable[tuple[Node, Signal]]:
        for node in self.tree.nodes():
            for before, after in pairwise(node.children):
                for tie in self.tree._ties.get(after.start_char, ()):
                    yield before if tie.is_before else after, tie.signal

    def _numbers(self, start: int, end: int) -> range:
        first = bisect_right(self.words, start, key=lambda word: word[1])
        return range(first, bisect_left(self.words, end, key=lambda word: word[0]))

    def segment(self, edu: Node) -> str:
        """An EDU's text, with a space at each edge of a signal."""
        numbers = self._numbers(edu.start_char, edu.end_char)
        return " ".join(self.text[slice(*self.words[n])] for n in numbers)

    def header(self) -> list[str]:
        subtypes = defaultdict(set)
        for _, signal in self.signals:
            subtypes[signal.type].add(signal.subtype)
        lines = [
            _element("sig", type=kind, subtypes=";".join(sorted(names)))
            for kind, names in sorted(subtypes.items())
        ]
        return _block("sigtypes", lines) if lines else []

    def body(self) -> list[str]:
        edges, signals = [], []
        for source, target, relation, _ in self.tree.secondary_edges:
            a, b = self.ids[source], self.ids[target]
            edges.append(_element("secedge", id=f"{a}-{b}", source=a, target=b, relname=relation))
        for carrier, signal in self.signals:
            tokens = ",".join(str(n + 1) for piece in signal.ranges for n in self._numbers(*piece))
            names = {"source": carrier, "type": signal.type, "subtype": signal.subtype}
            status = {"status": signal.status} if signal.status else {}
            signals.append(_element("signal", **names, tokens=tokens, **status))
        return _block("secedges", edges) + _block("signals", signals)


def _element(tag: str, **attributes: object) -> str:
    pairs = (f"{name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag} {' '.join(pairs)}/>"


def _block(tag: str, lines: list[str]) -> list[str]:
    return [f"<{tag}>", *(f"\t{line}" for line in lines), f"</{tag}>"] if lines else [f"<{tag}/>"]
