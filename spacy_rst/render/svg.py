"""The diagram that RST readers know: a line for each span, and arcs from satellites to nuclei."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from ..tree import Node, Tree
from ..tree.dependencies import nary
from .text import FONT, direction, edu_numbers, escape, fading, preview, width, wrap

TEXT_SIZE, LABEL_SIZE, LINE_HEIGHT, LEVEL_HEIGHT = 13, 12, 17, 52
MIN_COLUMN, MARGIN, GUTTER = 150, 16, 8
INK, ACCENT, FAINT = "#1f2933", "#b4232c", "#66717e"
#: The characters that a folded unit shows of its text.
PREVIEW = 90


@dataclass
class Place:
    """A unit's first and last column, its line's height, and where links meet the line."""

    first: int
    last: int
    x: float
    y: int = 0


def to_svg(tree: Tree) -> str:
    return draw(nary(tree).root)


def draw(top: Node, folded: Container[Node] = ()) -> str:
    """A unit's diagram. An EDU takes a column, and so does a folded node, which is a button."""
    nodes, leaves, stack = [], [], [top]
    while stack:
        if (unit := stack.pop()).is_edu or unit in folded:
            leaves.append(unit)
        else:
            nodes.append(unit)
            stack += reversed(unit.children)
    # A label lies between its children's anchors, which are a column or more apart.
    labels = (width(str(node.relation)) * LABEL_SIZE + 2 * GUTTER for node in nodes)
    column = round(max([MIN_COLUMN, *labels]))
    places = _lay_out(top, nodes, leaves, column)
    shapes = [shape for unit in places for shape in _span_line(unit, places[unit], column)]
    shapes += [shape for node in nodes for shape in _links(node, places)]
    height = 0
    for leaf in leaves:
        text = leaf.text if leaf.is_edu else preview(leaf, PREVIEW)
        lines, place = list(wrap(text, (column - 2 * GUTTER) / TEXT_SIZE)), places[leaf]
        shape = _edu_text(lines, place, direction(text))
        shapes.append(shape if leaf.is_edu else _button(leaf, shape, place, column, len(lines)))
        height = max(height, place.y + len(lines) * LINE_HEIGHT + MARGIN)
    total = 2 * MARGIN + column * len(leaves)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{total}" height="{height}" '
            f'viewBox="0 0 {total} {height}" font-family="{FONT}" font-size="{TEXT_SIZE}" '
            f'text-anchor="middle" fill="{INK}" style="max-width:none">',
            f'<rect width="{total}" height="{height}" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _lay_out(top: Node, nodes: list[Node], leaves: list[Node], column: int) -> dict[Node, Place]:
    places = {leaf: Place(n, n, MARGIN + (n + 0.5) * column) for n, leaf in enumerate(leaves)}
    for node in reversed(nodes):
        children, nuclei = node.children, node.nuclei
        x = (places[nuclei[0]].x + places[nuclei[-1]].x) / 2
        places[node] = Place(places[children[0]].first, places[children[-1]].last, x)
    places[top].y = MARGIN + LABEL_SIZE
    for node in nodes:
        for child in node.children:
            places[child].y = places[node].y + LEVEL_HEIGHT
    return places


def _span_line(unit: Node, place: Place, column: int) -> Iterator[str]:
    left = MARGIN + place.first * column + GUTTER
    right = MARGIN + (place.last + 1) * column - GUTTER
    yield f'<path d="M{left} {place.y}H{right}" stroke="{INK}" stroke-width="1.5"/>'
    yield (
        f'<text x="{left}" y="{place.y - 4}" font-size="10" text-anchor="start" '
        f'fill="{FAINT}">{edu_numbers(unit)}</text>'
    )


def _button(unit: Node, text: str, place: Place, column: int, lines: int) -> str:
    return (
        f'<g class="folded" tabindex="0" role="button" aria-expanded="false" '
        f'data-opens="{unit._index}"><rect x="{place.x - column / 2 + GUTTER / 2:.0f}" '
        f'y="{place.y + 2}" width="{column - GUTTER}" height="{lines * LINE_HEIGHT + 6}" rx="4" '
        f'fill="#e8eef6"/>{text}</g>'
    )


def _edu_text(lines: list[str], place: Place, way: str) -> str:
    rows = (
        f'<text x="{place.x:.0f}" y="{place.y + n * LINE_HEIGHT}">{escape(line)}</text>'
        for n, line in enumerate(lines, 1)
    )
    return f'<g direction="{way}">{" ".join(rows)}</g>'


def _links(node: Node, places: dict[Node, Place]) -> Iterator[str]:
    top = places[node]
    y = top.y + LEVEL_HEIGHT
    lines = "".join(f"M{top.x:.0f} {top.y}L{places[child].x:.0f} {y}" for child in node.nuclei)
    yield f'<path d="{lines}" stroke="{INK}"/>'
    label_x, label_y, fade = top.x, y - 17, fading(node.confidence)
    if node.satellite:
        start = places[node.satellite].x
        side = 1 if start > top.x else -1
        end, bend = top.x + 4 * side, 26 * side
        yield (
            f'<path d="M{start:.0f} {y}q0 -22 {-bend} -22H{end + bend:.0f}q{-bend // 2} 0 '
            f'{-bend + 4 * side} 17" fill="none" stroke="{ACCENT}"{fade}/>'
            f'<path d="M{end:.0f} {y - 1}l{2 * side} -10l{6 * side} 5z" fill="{ACCENT}"{fade}/>'
        )
        label_x, label_y = (start + top.x) / 2, y - 27
    yield (
        f'<text class="relation" x="{label_x:.0f}" y="{label_y}" font-size="{LABEL_SIZE}" '
        f'fill="{ACCENT}" stroke="#fff" stroke-width="4" paint-order="stroke"{fade}>'
        f"{escape(str(node.relation))}</text>"
    )
