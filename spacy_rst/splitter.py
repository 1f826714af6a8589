"""Text in, chunks out. It takes any text, and loads a model only for one that has to be cut."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from .markup import FROM_TEXT
from .markup.headings import Headings
from .markup.html import html_to_markdown
from .tree.blocks import BODY, Block
from .tree.overlay import Extent
from .tree.spacing import trimmed

if TYPE_CHECKING:
    from spacy.language import Language

    from .component import RSTParser

#: A longer text is parsed in parts, which keeps it within the parser's limits.
PART = 200_000


@dataclass(frozen=True)
class Chunk:
    text: str
    start_char: int
    end_char: int
    #: The titles of the sections that hold it, the outermost first.
    headings: list[str]


class Splitter:
    """docs/splitting.md describes the arguments."""

    def __init__(
        self,
        *,
        max_tokens: int,
        length: Callable[[str], int] | None = None,
        overlap: int = 0,
        markup: str | None = None,
        model: str = "auto",
        lang: str = "en",
        config: dict[str, Any] | None = None,
    ) -> None:
        if not 0 <= overlap < max_tokens or overlap % 1:
            raise ValueError(
                f"`max_tokens` must be above `overlap`, which is a count from 0, not {max_tokens} "
                f"and {overlap}."
            )
        _reader(markup)
        self.max_tokens, self.length, self.overlap = max_tokens, length, overlap
        self.markup, self.model, self.lang, self.config = markup, model, lang, config or {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _blank(self) -> Language:
        from .workflows.pipelines import blank

        return blank(self.lang)

    @cached_property
    def _pipeline(self) -> tuple[Language, RSTParser]:
        from .workflows.pipelines import load_pipeline

        return load_pipeline(self.model, self.lang, self.config)

    def _size(self, text: str) -> int:
        if self.length:
            return self.length(text)
        from .workflows.pipelines import tokenize

        return sum(not token.is_space for token in tokenize(self._blank, text))

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Chunk]]:
        """Each text's chunks, in turn."""
        if isinstance(texts, str):
            raise TypeError("`pipe` takes several texts. Use `split` for one.")
        return map(self.split, texts)

    def split(self, text: str, *, markup: str | None = None) -> list[Chunk]:
        """`markup` stands in for the splitter's own, for this text."""
        markup = markup or self.markup
        if markup and markup.lower() == "html":
            text = html_to_markdown(text)
        if not text.strip():
            return []
        reader = _reader(markup)
        marked = FROM_TEXT[reader](text)
        parts = _parts(text, marked.blocks)
        extents = (extent for part in parts for extent in self._cut(text, *part, reader))
        headings = Headings(marked)
        return [
            Chunk(text[start:end], start, end, headings.of(start, end)) for start, end in extents
        ]

    def _cut(self, text: str, start: int, end: int, markup: str) -> list[Extent]:
        part = text[start:end]
        if not part.strip():
            return []
        if self._size(part.strip()) <= self.max_tokens:
            return [trimmed(text, start, end)]
        from .applications.chunks import Chunker
        from .workflows.pipelines import tokenize

        nlp, parser = self._pipeline
        (doc,) = nlp.pipe([tokenize(nlp, part)], component_cfg={parser.name: {"markup": markup}})
        chunker = Chunker(doc._.rst_tree, self.max_tokens, self._size, self.overlap)
        chunker.text = part  # It is what the caller will measure.
        extents = chunker.cut()
        if self.overlap:
            extents[1:] = [chunker.overlapped(before, *own) for before, own in pairwise(extents)]
        return [(start + first, start + last) for first, last in extents]


def _reader(markup: str | None) -> str:
    name = {"html": "markdown"}.get(name := (markup or "text").lower(), name)
    if name not in FROM_TEXT:
        raise ValueError(f"`markup` must be None, 'markdown', 'html' or 'chat', not {markup!r}.")
    return name


def _parts(text: str, blocks: list[Block]) -> Iterator[Extent]:
    """A part ends where the outermost block in its second half starts, or else at a space."""
    starts, around = dict[int, int](), list[Block]()
    for block in blocks if len(text) > PART else ():
        around = [outer for outer in around if outer.end > block.start]
        if block.label == BODY:  # It stays with its heading.
            starts[block.start] = len(blocks)
        starts.setdefault(block.start, len(around))
        around.append(block)
    edges, start = list(starts), 0
    while len(text) - start > PART:
        low, high = start + PART // 2, start + PART
        options = edges[bisect_right(edges, low) : bisect_right(edges, high)]
        space = max(text.rfind("\n", low, high), text.rfind(" ", low, high)) + 1
        end = min(reversed(options), key=starts.__getitem__) if options else space or high
        yield start, end
        start = end
    yield start, len(text)
