"""What lies over a tree's units: eRST's signals and edges, links' confidence, and markup's blocks.

A node is named here by a split: the offset at which one of its later children starts. Each such
offset belongs to one node, however the tree is binarised or flattened.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .blocks import Block

if TYPE_CHECKING:
    from .node import Node

Extent = tuple[int, int]
#: The names of two kinds of signal, as `signal_name` gives them.
CONNECTIVE, SPEAKER = "dm/dm", "semantic/attribution_source"


class Signal(NamedTuple):
    """The words that show a relation. Some signals, such as a layout, have none."""

    type: str
    subtype: str
    #: Half-open character offsets, a pair for each unbroken piece.
    ranges: tuple[Extent, ...]
    text: str
    #: What an rs4 file says of its origin, such as "gold".
    status: str = ""

    @classmethod
    def over(
        cls, text: str, kind: str, subtype: str, ranges: Iterable[Extent], status: str = ""
    ) -> Signal:
        ranges = tuple((start, end) for start, end in ranges)
        words = [text[start:end] for start, end in ranges]
        if not all(0 <= start < end <= len(text) for start, end in ranges) or any(
            piece != piece.strip() for piece in words
        ):
            raise ValueError(f"the signal at characters {ranges} lies on no words of the text")
        return cls(kind, subtype, ranges, " ".join(words), status)


def signal_name(signal: Signal) -> str:
    """Its type and subtype. Some treebanks give each connective a subtype of its own."""
    return CONNECTIVE if signal.type == "dm" else f"{signal.type}/{signal.subtype}"


class SecondaryEdge(NamedTuple):
    """A further relation between any two units, beside those of the tree."""

    source: Node
    target: Node
    relation: str
    signals: tuple[Signal, ...]


class Tie(NamedTuple):
    """A signal on its node. rs4 hangs it on a child: the one before the split, or after it."""

    split: int
    is_before: bool
    signal: Signal


class Edge(NamedTuple):
    source: Extent
    target: Extent
    relation: str
    signals: tuple[Signal, ...]


@dataclass(frozen=True)
class Overlay:
    ties: tuple[Tie, ...] = ()
    edges: tuple[Edge, ...] = ()
    #: By split.
    link_confidences: Mapping[int, float] = field(default_factory=dict)
    blocks: tuple[Block, ...] = ()

    def moved(self, text: str, move: Callable[[int, int], Extent | None]) -> Overlay:
        """The same over another text. What `move` finds no place for is left out."""

        def signals(old: Iterable[Signal]) -> tuple[Signal, ...]:
            places = ((each, [move(*piece) for piece in each.ranges]) for each in old)
            return tuple(
                Signal.over(text, each.type, each.subtype, filter(None, ranges), each.status)
                for each, ranges in places
                if all(ranges)
            )

        def split_at(old: int) -> int:
            return (move(old, old + 1) or (0, 0))[0]  # A text's start is no split.

        ties = (
            Tie(split, tie.is_before, signal)
            for tie in self.ties
            if (split := split_at(tie.split))
            for signal in signals([tie.signal])
        )
        edges = (
            Edge(source, target, edge.relation, signals(edge.signals))
            for edge in self.edges
            if (source := move(*edge.source)) and (target := move(*edge.target))
        )
        sure = {new: p for old, p in self.link_confidences.items() if (new := split_at(old))}
        blocks = (Block(*at, b.label, b.level) for b in self.blocks if (at := move(b.start, b.end)))
        return Overlay(tuple(ties), tuple(edges), sure, tuple(blocks))

    def to_data(self) -> dict[str, Any]:
        """Plain data, for JSON trees and Docs alike."""

        def plain(signal: Signal) -> dict[str, Any]:
            return {**signal._asdict(), "ranges": [list(piece) for piece in signal.ranges]}

        return {
            "signals": [
                {**plain(signal), "split": split, "is_before": is_before}
                for split, is_before, signal in self.ties
            ],
            "secondary_edges": [
                {
                    "source": list(edge.source),
                    "target": list(edge.target),
                    "relation": edge.relation,
                    "signals": list(map(plain, edge.signals)),
                }
                for edge in self.edges
            ],
            "link_confidences": [list(pair) for pair in self.link_confidences.items()],
            "blocks": [list(block) for block in self.blocks],
        }

    @classmethod
    def from_data(cls, text: str, data: Mapping[str, Any]) -> Overlay:
        """Format 1 has none of the keys."""

        def signal(item: Mapping[str, Any]) -> Signal:
            names = str(item["type"]), str(item["subtype"])
            return Signal.over(text, *names, item["ranges"], str(item.get("status", "")))

        def edge(item: Mapping[str, Any]) -> Edge:
            (a, b), (c, d) = map(int, item["source"]), map(int, item["target"])
            return Edge((a, b), (c, d), str(item["relation"]), tuple(map(signal, item["signals"])))

        def block(item: Any) -> Block:
            start, end, label, level = item
            if not 0 <= start < end <= len(text):
                raise ValueError(f"characters {start}-{end} are outside the text")
            return Block(int(start), int(end), str(label), int(level))

        try:
            return cls(
                tuple(
                    Tie(int(item["split"]), bool(item.get("is_before")), signal(item))
                    for item in data.get("signals", ())
                ),
                tuple(map(edge, data.get("secondary_edges", ()))),
                {int(split): float(p) for split, p in data.get("link_confidences", ())},
                tuple(map(block, data.get("blocks", ()))),
            )
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(
                f"a signal, secondary edge, link or block is malformed ({error})"
            ) from None
