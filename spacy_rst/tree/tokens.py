"""From a tree's character offsets to spaCy's tokens."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Container
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from .tree import Tree

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span


def own_tokens(doc: Doc, start_char: int, end_char: int) -> Span:
    """The tokens that start within some characters, without space tokens at either end.

    A token that was merged across an EDU boundary thus belongs to one EDU, the first.
    """

    def text_start(index: int) -> int:
        token = doc[index]
        return token.idx + (0 if token.is_space else len(token) - len(token.text.lstrip()))

    tokens = range(len(doc))
    start, end = (bisect_left(tokens, char, key=text_start) for char in (start_char, end_char))
    while start < end and doc[start].is_space:
        start += 1
    while start < end and doc[end - 1].is_space:
        end -= 1
    return doc[start:end]


def span_of(doc: Doc, start_char: int, end_char: int) -> Span:
    """The tokens of a unit or, if merging left it none, the token that swallowed it."""
    span = own_tokens(doc, start_char, end_char)
    return span or cast("Span", doc.char_span(start_char, end_char, alignment_mode="expand"))


def edu_spans(tree: Tree) -> list[Span]:
    """A Span for each EDU that has tokens of its own."""
    doc = doc_of(tree)
    spans = (own_tokens(doc, edu.start_char, edu.end_char) for edu in tree.edus)
    return [span for span in spans if len(span)]


def sentence_starts(doc: Doc) -> list[int]:
    """The character offsets of a Doc's sentences, or none if nothing has marked them."""
    if not len(doc) or not doc.has_annotation("SENT_START"):
        return []
    offsets, flags = doc.to_array(["IDX", "SENT_START"]).T
    return [0, *offsets[1:][flags[1:] == 1].tolist()]


def count_tokens(span: Span) -> int:
    return sum(not token.is_space for token in span)


def doc_of(tree: Tree) -> Doc:
    """The tree's Doc. A tree from a file gets one whose tokens are its words."""
    if tree.doc is not None:
        return tree.doc

    from spacy.lang.lex_attrs import LEX_ATTRS
    from spacy.tokens import Doc
    from spacy.util import get_words_and_spaces
    from spacy.vocab import Vocab

    words = [word for edu in tree.edus for word in re.findall(r"\S+", edu.text)]
    words, spaces = get_words_and_spaces(words, tree.text)
    return Doc(Vocab(lex_attr_getters=LEX_ATTRS), words=words, spaces=spaces)  # type: ignore[arg-type]


def with_cuts(doc: Doc, cuts: Container[int]) -> Doc:
    """A Doc of the same words alone, in which a token starts at each of some offsets."""
    from spacy.tokens import Doc

    words, spaces = [], []
    for token in doc:
        inner = [cut for cut in range(1, len(token)) if token.idx + cut in cuts] if cuts else []
        text = token.text
        words += [text[start:end] for start, end in pairwise([0, *inner, len(token)])]
        spaces += [*[False] * len(inner), bool(token.whitespace_)]
    return Doc(doc.vocab, words=words, spaces=spaces)
