"""What every reader of markup gives, and what follows from that: the sections."""

import re
from collections.abc import Iterable, Iterator

from ..tree import spacing
from ..tree.blocks import BODY, CONTAINERS, HEADING, SECTION, Block
from ..tree.overlay import Extent

#: Encoded data and the like. Its start is read as a word, and the rest as a mark.
_LONG_RUN, _KEPT = re.compile(r"[!-~]{500,}"), 40


class Markup:
    """Blocks nest and never cross. What is neither prose nor in an atomic block is a mark."""

    def __init__(self, text: str, blocks: Iterable[Block], prose: Iterable[Extent]) -> None:
        self.text = text
        self.prose = sorted(
            piece for extent in prose for piece in _without_long_runs(text, *extent)
        )
        trimmed = _outer_first(filter(None, (_trimmed(text, block) for block in blocks)))
        #: Outer blocks come before those inside them.
        self.blocks = _outer_first([*_sections(trimmed), *trimmed])


def _without_long_runs(text: str, start: int, end: int) -> Iterator[Extent]:
    for run in _LONG_RUN.finditer(text, start, end):
        yield start, run.start() + _KEPT
        start = run.end()
    yield start, end


def _trimmed(text: str, block: Block) -> Block | None:
    start, end = spacing.trimmed(text, block.start, block.end)
    return block._replace(start=start, end=end) if start < end else None


def _outer_first(blocks: Iterable[Block]) -> list[Block]:
    return sorted(
        blocks, key=lambda block: (block.start, -block.end, block.label not in CONTAINERS)
    )


def _sections(blocks: list[Block]) -> Iterator[Block]:
    """A section runs from its heading to the next of that level or higher, in one container."""
    siblings: list[list[Block]] = [[]]
    around: list[tuple[int, list[Block]]] = []
    for block in blocks:
        while around and around[-1][0] <= block.start:
            around.pop()
        (around[-1][1] if around else siblings[0]).append(block)
        if block.label in CONTAINERS:
            siblings.append([])
            around.append((block.end, siblings[-1]))
    for row in siblings:
        open_headings: list[int] = []
        for n, block in enumerate([*row, Block(0, 0, HEADING)]):
            while (
                block.label == HEADING
                and open_headings
                and row[open_headings[-1]].level >= block.level
            ):
                if (first := open_headings.pop()) + 1 < n:
                    yield Block(row[first].start, row[n - 1].end, SECTION)
                    yield Block(row[first + 1].start, row[n - 1].end, BODY)
            if block.label == HEADING:
                open_headings.append(n)


def lines_of(text: str) -> list[Extent]:
    """Each line, without its line break."""
    breaks = [found.span() for found in re.finditer(r"\r\n?|\n", text)]
    starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), len(text)]
    return list(zip(starts, ends, strict=True))
