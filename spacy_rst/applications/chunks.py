"""Chunks for retrieval: a text, cut at its weakest links."""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from spacy.tokens import Span

from ..tree import Node, Tree, blocks
from ..tree.overlay import Extent
from ..tree.tokens import doc_of, with_cuts

Length = Callable[[str], int]
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
#: Inside a token, a cut is best after punctuation.
_PHRASE = re.compile(r"\w+[^\w\s]*|[^\w\s]+")


def chunk(tree: Tree, *, max_tokens: int, length: Length | None) -> list[Span]:
    if max_tokens < 1:
        raise ValueError(f"`max_tokens` must be at least 1, not {max_tokens}.")
    chunker = Chunker(tree, max_tokens, length)
    extents, doc = chunker.cut(), chunker.doc
    spans = [doc.char_span(*extent) for extent in extents]
    if any(span is None for span in spans):
        doc = with_cuts(doc, {edge for extent in extents for edge in extent})
        spans = [doc.char_span(*extent) for extent in extents]
    return [span for span in spans if span is not None]


class Chunker:
    """Works on character offsets. `overlap` is room that each chunk leaves for the one before."""

    def __init__(self, tree: Tree, budget: int, length: Length | None, overlap: int = 0) -> None:
        self.tree, self.text, self.doc = tree.binarize(), tree.text, doc_of(tree)
        self.budget, self.length, self.overlap = budget, length, overlap
        tokens = [token for token in self.doc if not token.is_space]
        self.starts = [token.idx for token in tokens]
        self.ends = [token.idx + len(token) for token in tokens]
        self.blocks = tree._overlay.blocks
        kept = (block for block in self.blocks if block.label in (*blocks.ATOMIC, blocks.ITEM))
        #: The blocks that are never cut, outer ones first.
        self.whole = [block[:2] for block in kept if self.size(*block[:2]) <= budget]
        self.in_whole = bytearray(len(self.text) + 1)
        for start, end in self.whole:
            self.in_whole[start + 1 : end] = b"\1" * (end - start - 1)

    def size(self, start: int, end: int) -> int:
        if self.length:
            return self.length(self.text[start:end])
        return bisect_left(self.starts, end) - bisect_right(self.ends, start)

    def fits(self, start: int, end: int) -> bool:
        return self.size(start, end) <= self.budget - self.overlap

    def cut(self) -> list[Extent]:
        """Join units from the bottom up while they fit, so that no unit which fits is cut."""
        # Marks beside a block belong to its unit, and may push that over the budget.
        by_size = sorted(self.whole, key=lambda extent: extent[1] - extent[0])
        whole = {self.tree.node_for(start, end - 1): (start, end) for start, end in by_size}
        chunks: dict[Node, deque[Extent]] = {}
        for unit in [*self.tree.edus, *reversed(self.tree.nodes())]:
            start, end = unit.start_char, unit.end_char
            if unit.is_edu:
                chunks[unit] = deque(self.pieces(start, end))
            else:
                chunks[unit] = self._joined(*(chunks.pop(child) for child in unit.children))
            if len(chunks[unit]) > 1 and (block := whole.get(unit)):
                before, after = self.pieces(start, block[0]), self.pieces(block[1], end)
                chunks[unit] = deque([*before, block, *after])
        return list(self._headings_moved(chunks[self.tree.root]))

    def _joined(self, left: deque[Extent], right: deque[Extent]) -> deque[Extent]:
        # A whole child may join its sibling's nearest chunk, as a heading joins what follows it.
        if min(len(left), len(right)) == 1 and self.fits(left[-1][0], right[0][1]):
            right[0] = left.pop()[0], right[0][1]
        if len(left) < len(right):
            right.extendleft(reversed(left))
            return right
        left.extend(right)
        return left

    def pieces(self, start: int, end: int) -> Iterator[Extent]:
        """The tokens that start in some characters, whole or in runs that fit."""
        first, last = bisect_left(self.starts, start), bisect_left(self.starts, end)
        if first < last:
            yield from self._runs([self.starts[first]], [self.ends[last - 1]], 0)

    def _finer(self, start: int, end: int, step: int) -> tuple[Sequence[int], Sequence[int]]:
        """The starts and ends of lines in markup, then of tokens, of phrases and of characters."""
        if step == 1:
            tokens = slice(bisect_right(self.ends, start), bisect_left(self.starts, end))
            return [max(s, start) for s in self.starts[tokens]], [
                min(e, end) for e in self.ends[tokens]
            ]
        if step == 3:
            return range(start, end), range(start + 1, end + 1)
        if step == 0 and not self.blocks:
            return [start], [end]
        found = [
            each.span() for each in (_PHRASE if step else _LINE).finditer(self.text, start, end)
        ]
        return [each[0] for each in found], [each[1] for each in found]

    def _runs(self, starts: Sequence[int], ends: Sequence[int], step: int) -> Iterator[Extent]:
        """As many of these parts at a time as fit. One that fits nothing is cut into finer ones."""
        first = 0
        rest: Extent | None = None
        while first < len(starts):
            start = rest[0] if rest else starts[first]
            count = self._most(start, ends, first)
            if rest and not count:
                yield rest
            elif count or step > 3:  # A character that is over the budget has to go out as it is.
                first += max(count, 1)
                yield start, ends[first - 1]
            else:  # The last piece may join the parts that follow.
                *pieces, rest = self._runs(*self._finer(start, ends[first], step), step + 1)
                yield from pieces
                first += 1
                continue
            rest = None
        if rest:
            yield rest

    def _most(self, start: int, ends: Sequence[int], first: int = 0) -> int:
        """How many of the ends from `first` on give a chunk that fits, by a search that doubles."""
        good, bad = 0, 1
        while first + bad <= len(ends) and self.fits(start, ends[first + bad - 1]):
            good, bad = bad, 2 * bad
        bad = min(bad, len(ends) - first + 1)
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (
                (middle, bad) if self.fits(start, ends[first + middle - 1]) else (good, middle)
            )
        return good

    def _headings_moved(self, waiting: deque[Extent]) -> Iterator[Extent]:
        """Headings at a chunk's end go to the next chunk, which makes room if it can."""
        start_of = {
            edge: block.start
            for block in self.blocks
            if block.label == blocks.HEADING
            for edge in (block.end, self.tree.edu_at(block.end - 1).end_char)
        }
        while waiting:
            start, end = waiting.popleft()
            rest_end, moved = end, end
            while start_of.get(rest_end, -1) >= start:
                moved = start_of[rest_end]
                rest_end = self.ends[bisect_right(self.ends, moved) - 1] if moved > start else -1
            if moved == end or not waiting or not (new_end := self._room(moved, *waiting[0])):
                yield start, end
                continue
            if moved > start:
                yield start, rest_end
            _, last = waiting.popleft()
            tail = self.text[new_end:last].lstrip()
            waiting.extendleft(
                reversed([*self._runs([last - len(tail)], [last], 0)] if tail else [])
            )
            waiting.appendleft((moved, new_end))

    def _room(self, start: int, first: int, last: int) -> int | None:
        """Where a chunk from `start` should end within the next one: at its weakest link."""
        if self.size(start, last) <= self.budget:
            return last
        lines, tokens = (self._finer(first, last, step)[1] for step in (0, 1))
        edus = [end for end in tokens if self.tree.edu_at(end - 1).end_char == end]
        for ends in (edus, lines, tokens):
            ends = [end for end in ends if not self.in_whole[end]]
            if fitting := ends[: self._most(start, ends)]:
                return min(reversed(fitting), key=self._depth_after)
        return None

    def _depth_after(self, end: int) -> int:
        following = self.starts[min(bisect_left(self.starts, end), len(self.starts) - 1)]
        return self.tree.node_for(end - 1, following).depth

    def overlapped(self, before: Extent, start: int, end: int) -> Extent:
        """A chunk, led by as much of the one before as has room, from an EDU's start if it can."""
        words, fitting = self._finer(*before, step=1)[0][1:], list[int]()
        for word in reversed(words):
            if self.size(word, before[1]) > self.overlap or self.size(word, end) > self.budget:
                break
            fitting += [word] * (not self.in_whole[word])
        edus = [word for word in fitting if self.tree.edu_at(word).start_char == word]
        spaced = [word for word in fitting if self.text[word - 1].isspace()]
        return (edus or spaced or fitting or [start])[-1], end
