"""Two analyses, or two corpora, for a terminal and as a page."""

from collections.abc import Iterator, Mapping
from string import Template
from typing import Any

from ..metrics.agreement import Disagreement, label_of
from ..metrics.rates import Estimate
from ..tree import Node
from .page import read_asset
from .scores import block
from .text import edu_numbers, escape, one_line, preview

#: A header, and rows.
Cells = tuple[tuple[str, ...], list[tuple[str, ...]]]
Documents = Mapping[str, list[Disagreement]]
SHOWN = 160


def agreement_cells(figures: dict[str, dict[str, Any]]) -> Cells:
    def shown(value: float | None, style: str) -> str:
        return "–" if value is None else format(value, style)

    titles = "EDU boundaries", "Nuclearity, on shared nodes", "Relation, on shared nodes", "Both"
    rows = [
        (title, str(row["decisions"]), shown(row["agreement"], ".1%"), shown(row["kappa"], ".3f"))
        for title, row in zip(titles, figures.values(), strict=True)
    ]
    return ("", "Decisions", "Agreement", "Cohen's kappa"), list(rows)


def rate_cells(rates: dict[str, list[Estimate]]) -> Cells:
    def shown(estimate: Estimate) -> str:
        value, low, high = (f"{100 * (figure or 0):.1f}" for figure in estimate)
        return value if estimate.low is None else f"{value} ({low} to {high})"

    rows = [(one_line(name), *map(shown, estimates)) for name, estimates in rates.items()]
    return ("% of relations (95% interval)", "A", "B", "B - A"), rows


def _verdict(kind: str, unit: Node | None) -> str:
    if kind == "boundary":
        return f"starts EDU {edu_numbers(unit)}" if unit else "no boundary"
    return f"{label_of(unit)}, EDUs {edu_numbers(unit)}" if unit else "no such node"


def _sides(kind: str, unit: Node, size: int) -> list[str]:
    """The text on either side of a boundary, or of a node's two children."""
    if kind != "boundary":
        return [preview(child, size) for child in unit.children]
    return [
        unit.tree.text[max(unit.start_char - size // 2, 0) : unit.start_char],
        preview(unit, size // 2),
    ]


def to_list(documents: Documents, cells: Cells) -> str:
    lines = []
    for name, found in documents.items():
        for kind, *units in found:
            text = " | ".join(_sides(kind, next(filter(None, units)), SHOWN // 4))
            a, b = (_verdict(kind, unit) for unit in units)
            lines.append("\t".join(map(one_line, [name, kind, f"A: {a}", f"B: {b}", text])))
    return "\n".join([*lines, block(*cells)]).strip("\n")


def to_page(names: tuple[str, str], documents: Documents, cells: Cells) -> str:
    header, rows = cells
    figures = [_row("th", *map(escape, header)), *(_row("td", *map(escape, r)) for r in rows)]
    return Template(read_asset("comparison.html")).substitute(
        first=escape(names[0]),
        second=escape(names[1]),
        figures="\n".join(figures),
        documents="\n".join(part for pair in documents.items() for part in _document(*pair)),
    )


def _row(tag: str, *cells: str) -> str:
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _document(name: str, found: list[Disagreement]) -> Iterator[str]:
    yield f"<details open><summary><bdi>{escape(name)}</bdi>: {len(found)} to look at</summary>"
    yield f'<table class="sides">{_row("th", "", "A", "B") if found else ""}'
    for kind, *units in found:
        yield _row("td", kind, *(_cell(kind, unit) for unit in units))
    yield "</table></details>"


def _cell(kind: str, unit: Node | None) -> str:
    if unit is None:
        return f"<i>{_verdict(kind, unit)}</i>"
    parts = zip(unit.nuclearity or "…|", _sides(kind, unit, SHOWN), strict=True)
    lines = (f'<p dir="auto" data-role="{role}">{escape(text)}</p>' for role, text in parts)
    return f"<b>{escape(_verdict(kind, unit))}</b>{''.join(lines)}"
