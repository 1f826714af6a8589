"""Discourse dependencies, an EDU a line, as GUM and `rst2dep` write them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ..tree import Tree
from ..tree.dependencies import to_dependencies
from .builder import Builder, Child, Forest, Piece
from .faults import decode_lines


class Row(NamedTuple):
    line: int
    id: str
    text: str
    height: int
    head: str
    relation: str
    is_nucleus: bool
    has_features: bool


def _row(line: int, content: str) -> Row:
    cells = [cell.strip() for cell in content.split("\t")]
    if len(cells) < 8:
        raise ValueError(f"line {line} has {len(cells)} tab-separated columns, and rsd has 10.")
    height, head, relation = cells[2], cells[6], cells[7]
    if not (height.removeprefix("-").isdecimal() or height in ("_", "")):
        raise ValueError(f"line {line} has {height!r} in column 3, which is no attachment height.")
    name, suffix = relation[:-2], relation[-2:].lower()
    if head != "0" and not (name and suffix in ("_r", "_m")):
        raise ValueError(
            f"line {line} has the relation {relation!r}. End it in _r for a satellite, or _m for "
            "a nucleus."
        )
    has_features = bool({*cells[3:6], *cells[8:]} - {"_", ""})
    height = height.strip("_") or "0"
    return Row(line, cells[0], cells[1], int(height), head, name, suffix == "_m", has_features)


def read(data: bytes, encoding: str | None, builder: Builder) -> Tree:
    lines = enumerate(decode_lines(data, encoding).split("\n"), 1)
    rows = [_row(n, line) for n, line in lines if line.strip() and not line.startswith("#")]
    if any(row.has_features for row in rows):
        builder.report("a tree has no place for its feature columns")
    forest = Forest(_heads(rows), name_of=lambda n: f"the EDU on line {rows[n].line}")
    pieces = [builder.edu(row.text) for row in rows]

    def attach(head: int, group: list[int]) -> Piece | None:
        children: list[Child] = [(p, rows[n].relation) for n in group if (p := pieces[n])]
        first, place = rows[group[0]], f"the unit headed on line {rows[head].line}"
        relation = first.relation if first.is_nucleus else "span"
        own = [(piece, relation)] if (piece := pieces[head]) else []
        if first.is_nucleus:
            return builder.unit(own + children, [], place)
        return builder.unit(own, children, place)

    for head in forest.bottom_up:
        for group in _groups(head, forest.children[head], rows):
            pieces[head] = attach(head, group)
    return builder.tree([piece for n in forest.roots if (piece := pieces[n])])


def _heads(rows: list[Row]) -> list[int | None]:
    """The index of each row's head, or None for a root."""
    index: dict[str, int] = {}
    for n, row in enumerate(rows):
        if index.setdefault(row.id, n) != n:
            raise ValueError(f"line {row.line} repeats the id {row.id}. A file holds one tree.")
    for row in rows:
        if row.head != "0" and row.head not in index:
            raise ValueError(f"line {row.line} names head {row.head}, which is not in the file.")
    return [None if row.head == "0" else index[row.head] for row in rows]


class Turn(NamedTuple):
    """When a dependent attaches. Those with equal turns attach together."""

    height: int
    #: How often the role has changed at this height, on the way out from the head.
    changes: int
    is_satellite: bool
    #: The relation of a nucleus. Satellites of any relation can share a turn.
    multinuclear: str


def _groups(head: int, dependents: list[int], rows: list[Row]) -> list[list[int]]:
    """The groups in which dependents attach: lowest first, and never past a nearer one."""
    left = [n for n in reversed(dependents) if n < head]
    right = [n for n in dependents if n > head]
    turns: dict[int, Turn] = {}
    for side in (left, right):
        turns.update(zip(side, _turns(rows[n] for n in side), strict=True))
    in_turn = sorted(dependents, key=turns.__getitem__)
    return [list(group) for _, group in groupby(in_turn, turns.__getitem__)]


def _turns(nearest_first: Iterable[Row]) -> Iterator[Turn]:
    height, changes, role_before = -1, 0, None
    for row in nearest_first:
        role = row.relation if row.is_nucleus else ""
        if row.height > height:
            height, changes = row.height, 0
        elif role_before is not None and role != role_before:
            changes += 1
        yield Turn(height, changes, not row.is_nucleus, role)
        role_before = role


def write(tree: Tree) -> str:
    lines = []
    for edu in to_dependencies(tree, "li"):
        relation = (
            f"{edu.relation}_{'m' if edu.nuclearity == 'NN' else 'r'}" if edu.head else "ROOT"
        )
        cells = [edu.id, edu.text, edu.height, "_", "_", "_", edu.head, relation, "_", "_"]
        lines.append("\t".join(" ".join(str(cell).split()) for cell in cells) + "\n")
    return "".join(lines)
