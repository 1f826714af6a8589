"""Spans for a `spacy-transformers` component, which cuts off any span at 512 pieces."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from spacy.tokens import Doc, Span


def create_byte_spans(window: int, stride: int) -> Callable[[Iterable[Doc]], list[list[Span]]]:
    """Strided spans, measured in bytes. A piece is at least a byte, so no text is cut off."""
    if not 0 < stride <= window:
        raise ValueError(f"`stride` must be from 1 to the window, {window}, not {stride}.")

    def spans_of(doc: Doc) -> Iterator[Span]:
        edges = np.cumsum([0, *(len(token.text.encode()) + 1 for token in doc)])

        def reach(start: int, size: int) -> int:
            return max(start + 1, int(edges.searchsorted(edges[start] + size, side="right")) - 1)

        start = end = 0
        while end < len(doc):
            end = reach(start, window)
            yield doc[start:end]
            start = reach(start, stride)

    return lambda docs: [list(spans_of(doc)) for doc in docs]
