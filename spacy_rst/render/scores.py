"""Scores as tables for a terminal."""

from typing import Any

from wasabi import table

from ..metrics.links import SURE
from .text import one_line


def block(header: tuple[str, ...], rows: list[tuple[Any, ...]]) -> str:
    cells = [[f"{100 * x:.1f}" if isinstance(x, float) else x for x in row] for row in rows]
    return table(cells, header=header, aligns=["l", *"r" * (len(header) - 1)], max_col=60)


def score_tables(scores: dict[str, Any], by_relation: bool = False) -> str:
    segmentation = [
        (name.replace("_", " "), f) for name, f in scores["segmentation"].items() if f is not None
    ]
    trees = [
        (f"{title}, {labels}, {average}", *row.values())
        for key, title in (("parseval", "Parseval"), ("rst_parseval", "RST-Parseval"))
        for labels, averages in scores[key].items()
        for average, row in averages.items()
    ]
    blocks = [
        f"Documents: {scores['documents']}\n",
        block(("EDU boundaries", "F1"), segmentation),
        block(("F1", "Span", "Nuclearity", "Relation", "Full"), trees),
    ]
    if confidence := scores["confidence"]:
        rows: list[tuple[Any, ...]] = [
            (f"≥ {t['at_least']}", t["kept"], t["precision"]) for t in confidence["thresholds"]
        ]
        blocks.append(block(("Confidence", "Nodes kept", "Precision"), rows))
        blocks.append(f"Expected calibration error: {confidence['calibration_error']:.3f}\n")
    if signals := scores["signals"]:
        rows = [(one_line(name), *row.values()) for name, row in signals.items()]
        blocks.append(block(("Signals, by their words", "P", "R", "F1", "Gold"), rows))
    if links := scores["links"]:
        rows = [
            (kind, *row.values(), *(links["sure"][kind][key] for key in "prf"))
            for kind, row in links["every"].items()
        ]
        sure = (f"{name} at ≥ {SURE}" for name in ("P", "R", "F1"))
        blocks.append(block(("Links", "P", "R", "F1", "Gold", *sure), rows))
        if links["calibration_error"] is not None:
            blocks.append(f"The links' calibration error: {links['calibration_error']:.3f}\n")
    if by_relation:
        rows = [(one_line(name), *row.values()) for name, row in scores["relations"].items()]
        blocks.append(block(("Relation", "P", "R", "F1", "Gold nodes"), rows))
    return "".join(blocks).rstrip()


def score_rows(scores: dict[str, dict[str, Any]]) -> str:
    """The main figures of several evaluations, a row for each."""
    rows = [
        (title, each["segmentation"]["all"], *each["parseval"]["fine"]["micro"].values())
        for title, each in scores.items()
    ]
    return block(("Test F1", "EDUs", "Span", "Nuclearity", "Relation", "Full"), rows).rstrip()
