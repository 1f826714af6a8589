"""The path of headings above a stretch of a text."""

import re
from bisect import bisect_left, bisect_right

from ..tree.blocks import BODY, HEADING, SECTION, Block
from .blocks import Markup


class Headings:
    def __init__(self, markup: Markup) -> None:
        self.markup = markup
        headings = {block.start: block for block in markup.blocks if block.label == HEADING}
        self.bodies = [block.start for block in markup.blocks if block.label == BODY]
        self.sections = [block for block in markup.blocks if block.label == SECTION]
        self.starts = [section.start for section in self.sections]
        self.titles = [self._title(headings[start]) for start in self.starts]
        self.parents: list[int] = []
        for n, section in enumerate(self.sections):
            self.parents.append(self._around(n - 1, section.end))

    def _title(self, heading: Block) -> str:
        text, prose = self.markup.text, self.markup.prose
        words, at = [], heading.start
        for start, end in prose[bisect_left(prose, (at, 0)) : bisect_left(prose, (heading.end, 0))]:
            words += [" " * bool(re.search(r"\s", text[at:start])), text[start:end]]
            at = end
        return " ".join("".join(words).split())

    def _around(self, n: int, offset: int) -> int:
        """The innermost section that reaches an offset, from section n outwards, or -1."""
        while n >= 0 and self.sections[n].end < offset:
            n = self.parents[n]
        return n

    def of(self, start: int, end: int) -> list[str]:
        """The titles of the sections that hold some characters, but for any leading headings."""
        n = bisect_right(self.starts, start) - 1
        while 0 <= n < len(self.starts) - 1 and start <= self.bodies[n] == self.starts[n + 1] < end:
            n += 1
        # Marks after a section, such as a rule, do not lead out of it.
        blocks = self.markup.blocks
        last = bisect_left(blocks, end, key=lambda block: block.start) - 1
        n, titles = self._around(n, min(end, blocks[last].end) if last >= 0 else end), []
        while n >= 0:
            titles.append(self.titles[n])
            n = self.parents[n]
        return titles[::-1]
