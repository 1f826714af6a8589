"""Chunks for retrieval: a text, cut at its weakest links."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator

from spacy.tokens import Span

from ..tree import Node, Tree
from ..tree.tokens import count_tokens, doc_of, own_tokens


def chunk(tree: Tree, *, max_tokens: int, length: Callable[[str], int] | None) -> list[Span]:
    """Join units from the bottom up while they fit, so that no unit which fits is cut."""
    if max_tokens < 1:
        raise ValueError(f"`max_tokens` must be at least 1, not {max_tokens}.")

    def fits(span: Span) -> bool:
        return (length(span.text) if length else count_tokens(span)) <= max_tokens

    tree = tree.binarize()
    doc = doc_of(tree)
    chunks: dict[Node, deque[Span]] = {
        edu: deque(_pieces(own_tokens(doc, edu.start_char, edu.end_char), fits))
        for edu in tree.edus
    }
    for node in reversed(tree.nodes()):
        left, right = (chunks.pop(child) for child in node.children)
        # A whole child may join its sibling's nearest chunk, as a heading joins what follows it.
        if min(len(left), len(right)) == 1 and fits(joined := doc[left[-1].start : right[0].end]):
            left.pop()
            right[0] = joined
        if len(left) < len(right):
            right.extendleft(reversed(left))
            chunks[node] = right
        else:
            left.extend(right)
            chunks[node] = left
    return list(chunks[tree.root])


def _pieces(edu: Span, fits: Callable[[Span], bool]) -> Iterator[Span]:
    """An EDU whole or, if it is over budget, in runs of tokens."""
    doc, tokens = edu.doc, [token.i for token in edu if not token.is_space]
    if tokens and fits(edu):
        yield edu
        return

    def run(first: int, count: int) -> Span:
        return doc[tokens[first] : tokens[first + count - 1] + 1]

    first = 0
    while left := len(tokens) - first:
        most = 1
        while most < left and fits(run(first, most)):
            most = min(2 * most, left)
        count = bisect_left(range(1, most + 1), True, key=lambda n: not fits(run(first, n)))  # noqa: B023
        if not count:
            raise ValueError(
                f"The token {run(first, 1).text[:40]!r} alone is longer than `max_tokens`, and a "
                "Span cannot end inside it. Raise `max_tokens`, or split or remove that token."
            )
        yield run(first, count)
        first += count
