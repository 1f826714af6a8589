"""Markdown, with tables and front matter. markdown-it gives lines, in which we find the words."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from ..tree import blocks
from ..tree.blocks import Block
from ..tree.overlay import Extent
from .blocks import Markup, lines_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LABELS = {
    "bullet_list_open": blocks.LIST,
    "ordered_list_open": blocks.LIST,
    "list_item_open": blocks.ITEM,
    "blockquote_open": blocks.QUOTE,
    "table_open": blocks.TABLE,
    "fence": blocks.CODE,
    "code_block": blocks.CODE,
}
#: YAML or TOML between two rules. It starts with a key, which tells it from a text between rules.
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\r?\n(?=(?:#.*\n|\s)*+(?:\[\w|[\w\"' -]++[:=]))"
    r"(?s:.*?)\n(?:\1|\.\.\.)[ \t]*(?=\r?\n|\Z)"
)
_TAG = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>|&#?\w+;")
#: A link's target: a reference, or brackets that may hold one pair more.
_TARGET = re.compile(r"\[[^\[\]]*\]|\((?:[^()]|\([^()]*\))*+\)")
_TASK_BOX = re.compile(r"^\[[ xX]\] ")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 60})
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # Nothing follows them.
    return parser.enable(["table", "strikethrough"]).disable("text_join")


def read(text: str) -> Markup:
    source = re.sub("\r(?!\n)", "\n", text.replace("\0", "\ufffd"))
    found, prose = list[Block](), list[Extent]()
    lines = lines_of(source)
    skipped = int(source.startswith("\ufeff"))
    if front := _FRONT_MATTER.match(source, skipped):
        found.append(Block(0, front.end(), blocks.OTHER))
    # markdown-it counts in lines, so only the line breaks have to stay.
    unread = re.sub(r"[^\r\n]", "", front[0]) + source[front.end() :] if front else source[skipped:]
    tokens = _parser().parse(unread)
    is_read = [start < (front.end() if front else 0) for start, _ in lines]
    for n, token in enumerate(tokens):
        if not token.map or token.map[0] >= len(lines) or is_read[token.map[0]]:
            continue
        first, last = token.map[0], min(max(token.map[1], token.map[0] + 1), len(lines))
        start, end, label = lines[first][0], lines[last - 1][1], _LABELS.get(token.type)
        if token.type in ("paragraph_open", "heading_open", "html_block"):
            block, words = _read_leaf(source, start, end, token, tokens[n + 1 : n + 2])
            found.append(block)
            prose += words
        elif label:
            found.append(Block(start, end, label))
        if label not in blocks.CONTAINERS:
            is_read[first:last] = [True] * (last - first)
    return Markup(text, [*found, *_unread(source, lines, is_read, found)], prose)


def _read_leaf(
    source: str, start: int, end: int, token: "Token", following: list["Token"]
) -> tuple[Block, list[Extent]]:
    content = source[start:end]
    if token.type == "html_block":
        edges = [
            max(start, source.startswith("\ufeff")),
            *(edge for tag in _TAG.finditer(source, start, end) for edge in tag.span()),
        ]
        words = list(zip(edges[::2], [*edges[1::2], end], strict=True))
        opening = re.match(r"(?i)[^<]*<(?:(table)|(pre)|h([1-6]))\b", content)
        if opening and not opening[3]:
            return Block(start, end, blocks.TABLE if opening[1] else blocks.CODE), []
        level = int(opening[3]) if opening else 0
    else:
        words = list(_words(source, start, end, following[0].children or []))
        level = int(token.tag[1]) if token.type == "heading_open" else 0
    if not any(character.isalnum() for a, b in words for character in source[a:b]):
        is_picture = "![" in content or "<img" in content
        return Block(start, end, blocks.PICTURE if is_picture else blocks.OTHER), []
    return Block(start, end, blocks.HEADING if level else blocks.TEXT, level), words


def _words(source: str, at: int, end: int, children: list["Token"]) -> Iterator[Extent]:
    """Find each piece of an inline run in the source, in turn."""

    def find(word: str) -> Extent:
        nonlocal at
        if (start := source.find(word, at, end)) < 0:
            return at, at
        at = start + len(word)
        return start, at

    def pass_target() -> None:
        nonlocal at
        find("]")
        at = target.end() if (target := _TARGET.match(source, at, end)) else at

    for n, child in enumerate(children):
        if child.type in ("text", "code_inline"):
            content = child.content if n else _TASK_BOX.sub("", child.content)
            yield from map(find, content.split())
        elif child.type == "text_special":  # An escape, or an entity.
            start, stop = find(child.markup)
            if child.content in child.markup and start < stop:
                start += child.markup.rindex(child.content)
                yield start, start + len(child.content)
        elif child.type in ("image", "html_inline"):
            for word in ["![" * (child.type == "image"), *child.content.split()]:
                find(word)
        elif child.type == "link_open":
            find("<" if child.markup == "autolink" else "[")
        if child.type == "image" or (child.type == "link_close" and child.markup != "autolink"):
            pass_target()


def _unread(
    source: str, lines: list[Extent], is_read: list[bool], found: list[Block]
) -> Iterator[Block]:
    """Runs of lines that gave no token, such as link definitions. None crosses a block's edge."""
    starts, ends = {block.start for block in found}, {block.end for block in found}
    run: list[Extent] = []
    for (start, end), was_read in zip(lines, is_read, strict=True):
        if run and (was_read or start in starts):
            yield Block(run[0][0], run[-1][1], blocks.OTHER)
            run = []
        if not was_read and re.search(r"[^\W\d_]", source[start:end]):
            run.append((start, end))
        if run and (end in ends or end == len(source)):
            yield Block(run[0][0], run[-1][1], blocks.OTHER)
            run = []
