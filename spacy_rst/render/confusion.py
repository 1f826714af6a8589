"""A picture of a confusion matrix."""

from collections.abc import Mapping

from .text import FONT, escape, width

CELL, SIZE = 24, 11


def confusion_svg(counts: Mapping[str, Mapping[str, int]]) -> str:
    """counts[gold][predicted], as a grid. A cell's shade is its share of its row."""
    names = sorted({*counts, *(name for row in counts.values() for name in row)})
    edge = round(max(map(width, ["gold ↓  predicted →", *names])) * SIZE) + 16
    side = edge + CELL * len(names) + 8
    shapes = [f'<text x="{edge - 6}" y="{edge - 8}" text-anchor="end">gold ↓ predicted →</text>']
    for n, gold in enumerate(names):
        y, row = edge + n * CELL, counts.get(gold, {})
        shapes += [
            f'<text x="{edge - 6}" y="{y + 16}" text-anchor="end">{escape(gold)}</text>',
            f'<text transform="translate({y + 16} {edge - 6}) rotate(-90)">{escape(gold)}</text>',
        ]
        for m, predicted in enumerate(names):
            x, count = edge + m * CELL, row.get(predicted, 0)
            share = count / max(sum(row.values()), 1)
            shapes.append(
                f'<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="#14508c" '
                f'fill-opacity="{share:.2f}" stroke="#e3e7eb"/>'
            )
            if count:
                shapes.append(
                    f'<text x="{x + CELL // 2}" y="{y + 16}" text-anchor="middle" font-size="10" '
                    f'fill="{"#fff" if share > 0.6 else "#000"}">{count}</text>'
                )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}" '
        f'viewBox="0 0 {side} {side}" font-family="{FONT}" font-size="{SIZE}">\n'
        f'<rect width="{side}" height="{side}" fill="#fff"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )
