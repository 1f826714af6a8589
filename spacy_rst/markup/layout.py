"""The Docs that spacy-layout makes of PDF and Word files. Its labels are Docling's."""

import re
from itertools import groupby
from typing import TYPE_CHECKING

from ..tree import blocks
from ..tree.blocks import Block
from .blocks import Markup

if TYPE_CHECKING:
    from spacy.tokens import Doc

KEY = "layout"
_FURNITURE = ("page_header", "page_footer")
_LABELS = {
    "title": blocks.HEADING,
    "section_header": blocks.HEADING,
    "list_item": blocks.ITEM,
    "table": blocks.TABLE,
    "document_index": blocks.TABLE,
    "code": blocks.CODE,
    "picture": blocks.PICTURE,
    "chart": blocks.PICTURE,
    "formula": blocks.OTHER,
}
_BULLET = re.compile(r"\s*(?:[-–•·▪◦*]|\(?\w{1,2}[.)])\s")


def read(doc: "Doc") -> Markup:
    if KEY not in doc.spans:
        raise ValueError(
            f"`markup` is 'layout', but this Doc has no doc.spans[{KEY!r}]. Pass the Doc that "
            "spacy-layout made, and not its text."
        )
    text, found, prose, at, is_new_page = doc.text, list[Block](), [], 0, False
    spans = sorted((s.start_char, s.end_char, s.label_.lower()) for s in doc.spans[KEY] if len(s))
    for start, end, name in [*spans, (len(text), len(text), _FURNITURE[0])]:
        if start < at:  # spacy-layout's spans never overlap.
            continue
        if text[at:start].strip():
            found.append(Block(at, start, blocks.TEXT))
            prose.append((at, start))
        at, label = end, _LABELS.get(name, blocks.TEXT)
        if name in _FURNITURE:
            is_new_page = True
            continue
        if label == blocks.TEXT and is_new_page and found and _runs_on(text, found[-1], start):
            found[-1] = found[-1]._replace(end=end)
        else:
            found.append(Block(start, end, label, _level(name, text[start:end])))
        if label not in blocks.ATOMIC:
            bullet = label == blocks.ITEM and _BULLET.match(text, start, end)
            prose.append((bullet.end() if bullet else start, end))
        is_new_page = False
    runs = (list(run) for label, run in groupby(found, lambda b: b.label) if label == blocks.ITEM)
    lists = [Block(run[0].start, run[-1].end, blocks.LIST) for run in runs]
    return Markup(text, lists + found, prose)


def _runs_on(text: str, before: Block, start: int) -> bool:
    """Whether a page's end cut a sentence in two."""
    is_open = not text[before.start : before.end].rstrip().endswith(tuple(".!?:"))
    return before.label == blocks.TEXT and is_open and text[start].islower()


def _level(name: str, heading: str) -> int:
    """The spans carry no level, so it comes from a number such as 2.1."""
    if name != "section_header":
        return int(name == "title")
    number = re.match(r"\s*\d+(\.\d+)*", heading)
    return 2 + (number[0].count(".") if number else 0)
