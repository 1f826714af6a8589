"""Discourse dependencies, an EDU a line, as GUM and `rst2dep` write them."""

from itertools import groupby
from typing import NamedTuple

from ..tree import Tree
from ..tree.dependencies import to_dependencies
from .builder import Builder, Child, children_first, on_a_cycle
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
    index: dict[str, int] = {}
    for n, row in enumerate(rows):
        if index.setdefault(row.id, n) != n:
            raise ValueError(f"line {row.line} repeats the id {row.id}. A file holds one tree.")
    dependents: list[list[int]] = [[] for _ in rows]
    for n, row in enumerate(rows):
        if row.head != "0":
            if row.head not in index:
                raise ValueError(
                    f"line {row.line} names head {row.head}, which is not in the file."
                )
            dependents[index[row.head]].append(n)
    roots = [n for n, row in enumerate(rows) if row.head == "0"]
    order = children_first(dependents, roots)
    if (cycle := on_a_cycle([index.get(row.head) for row in rows], order)) is not None:
        raise ValueError(
            f"the EDU on line {rows[cycle].line} is its own ancestor. Break that cycle."
        )

    pieces = [builder.edu(row.text) for row in rows]
    for n in order:
        for step in _steps(n, dependents[n], rows):
            children: list[Child] = [(p, rows[d].relation) for d in step if (p := pieces[d])]
            is_nucleus = rows[step[0]].is_nucleus
            own = (
                [(p, rows[step[0]].relation if is_nucleus else "span")] if (p := pieces[n]) else []
            )
            nuclei, satellites = (own + children, []) if is_nucleus else (own, children)
            pieces[n] = builder.unit(nuclei, satellites, f"the unit headed on line {rows[n].line}")
    return builder.tree([piece for n in roots if (piece := pieces[n])])


def _steps(head: int, dependents: list[int], rows: list[Row]) -> list[list[int]]:
    """The groups in which dependents attach: lowest first, and never past a nearer one."""
    height = {}
    for side in (
        [d for d in reversed(dependents) if d < head],
        [d for d in dependents if d > head],
    ):
        highest = (-1, 0)
        for before, d in zip([None, *side], side, strict=False):
            kind = rows[d].is_nucleus and rows[d].relation
            changes = before is not None and kind != (
                rows[before].is_nucleus and rows[before].relation
            )
            highest = max((highest[0], highest[1] + changes), (rows[d].height, 0))
            height[d] = (*highest, not kind, kind or "")
    ranked = sorted(dependents, key=height.__getitem__)
    return [list(step) for _, step in groupby(ranked, height.__getitem__)]


def write(tree: Tree) -> str:
    lines = []
    for edu in to_dependencies(tree, "li"):
        relation = (
            f"{edu.relation}_{'m' if edu.nuclearity == 'NN' else 'r'}" if edu.head else "ROOT"
        )
        cells = [edu.id, edu.text, edu.height, "_", "_", "_", edu.head, relation, "_", "_"]
        lines.append("\t".join(" ".join(str(cell).split()) for cell in cells) + "\n")
    return "".join(lines)
