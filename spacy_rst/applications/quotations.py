"""Direct speech that goes on after its speaker is named."""

import re
from bisect import bisect_left, bisect_right

from ..tree import Node, Tree, spacing
from ..tree.overlay import Extent

#: Each opening mark, with its closing ones. An apostrophe inside a word closes nothing.
_MARKS = {'"': '"', "“": "”", "„": "“”", "«": "»", "‘": "’", "'": "'"}
_QUOTATION = re.compile(
    "|".join(
        rf"(?<!\w){opening}(?:[^{opening}{closing}]|(?<=\w)['’](?=\w))++[{closing}](?!\w)"
        for opening, closing in _MARKS.items()
    )
)


class Quotations:
    """A text's quotations, none of which passes the end of its paragraph."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.paragraphs = tree, [0, *spacing.paragraph_starts(tree.text)]
        self.edus = tree.edus
        ends = [*self.paragraphs[1:], len(tree.text)]
        self.extents = [
            found.span()
            for start, end in zip(self.paragraphs, ends, strict=True)
            for found in _QUOTATION.finditer(tree.text, start, end)
        ]
        #: The quotations that have a speaker.
        self.taken: set[int] = set()

    def _around(self, source: Node) -> list[int]:
        """The quotations on either side of a source that stands outside them, in its sentence."""
        head = source._head
        middle = (head.start_char + head.end_char) // 2
        after = bisect_right(self.extents, middle, key=lambda extent: extent[0])
        if after and middle < self.extents[after - 1][1]:
            return []
        return [n for n in (after - 1, after) if self._adjoins(n, middle)]

    def _adjoins(self, n: int, offset: int) -> bool:
        if not 0 <= n < len(self.extents):
            return False
        start, end = self.extents[n]
        # The quotation may open the next sentence, but nothing else may stand in between.
        first, last = (end - 1, offset) if end <= offset else (offset, start - 1)
        sentences, paragraphs = self.tree.sentence_starts, self.paragraphs
        same_sentence = bisect_right(sentences, first) == bisect_right(sentences, last)
        return same_sentence and bisect_right(paragraphs, start) == bisect_right(paragraphs, offset)

    def _quoted(self, source: Node, content: Node) -> set[int]:
        return {n for n in self._around(source) if _overlap(self.extents[n], content)}

    def claim(self, source: Node, content: Node) -> None:
        self.taken |= self._quoted(source, content)

    def take_rest(self, source: Node, content: Node) -> list[Node]:
        """The largest units in what else the source says, beside `content`."""
        if not (own := self._quoted(source, content)):
            return []
        units = []
        for n in self._around(source):
            if n in own or (n not in self.taken and self._is_speech(n)):
                self.taken.add(n)
                units += self._units_in(self.extents[n], source, content)
        return units

    def _is_speech(self, n: int) -> bool:
        """A quoted name or phrase has no punctuation of its own at its end."""
        start, end = self.extents[n]
        return self.tree.text[start : end - 1].rstrip().endswith(tuple(",.!?…"))

    def _units_in(self, extent: Extent, *others: Node) -> list[Node]:
        def is_inside(unit: Node) -> bool:
            is_free = not any(_overlap((o.start_char, o.end_char), unit) for o in others)
            return (
                is_free and extent[0] <= unit.start_char and unit.end_char <= extent[1] + 1
            )  # A full stop may follow.

        units: list[Node] = []
        first, last = (bisect_left(self.edus, at, key=lambda edu: edu.start_char) for at in extent)
        for unit in self.edus[first:last]:
            if is_inside(unit) and not (units and unit.end_char <= units[-1].end_char):
                while unit.parent and is_inside(unit.parent):
                    unit = unit.parent
                units.append(unit)
        return units


def _overlap(extent: Extent, unit: Node) -> bool:
    return extent[0] < unit.end_char and unit.start_char < extent[1]
