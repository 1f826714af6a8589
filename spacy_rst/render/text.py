"""Users' text in a picture: on one line, escaped, and wrapped to a width."""

import html
import re
import unicodedata
from collections.abc import Iterator

from ..tree import Node

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"


def one_line(text: str) -> str:
    """Control characters, which a terminal would obey and XML forbids, become U+FFFD."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def escape(text: str) -> str:
    return html.escape(one_line(text))


def as_typed(text: str) -> str:
    """HTML that keeps line breaks and tabs."""
    return "".join(
        part if n % 2 else html.escape(_UNPRINTABLE.sub("\ufffd", part))
        for n, part in enumerate(re.split(r"(\s+)", text))
    )


def preview(unit: Node, size: int) -> str:
    text = unit.tree.text[unit.start_char : min(unit.end_char, unit.start_char + size)]
    return text if unit.end_char - unit.start_char <= size else f"{text.rsplit(' ', 1)[0]} …"


def edu_numbers(unit: Node) -> str:
    """As "3–7", from 1."""
    edus = unit._edu_range
    return str(edus.stop) if unit.is_edu else f"{edus.start + 1}–{edus.stop}"


def fading(confidence: float | None) -> str:
    """The attributes that make an unsure relation faint, and let the page's slider hide it."""
    if confidence is None:
        return ""
    return f' style="opacity:{0.45 + 0.55 * confidence:.2f}" data-confidence="{confidence}"'


def direction(text: str) -> str:
    strong = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return "ltr" if next(strong, "L") == "L" else "rtl"


def width(text: str) -> float:
    """A text's width in ems, erring on the wide side, since the viewer chooses the font."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if unicodedata.category(character) == "So" else 1.0
    if character in "mwMW@%—…":
        return 1.0
    if character in " ijltfr.,:;'!-()":
        return 0.36
    return 0.8 if character.isupper() else 0.58 if character.isascii() else 0.66


def wrap(text: str, ems: float) -> Iterator[str]:
    """Break lines at a space or, where a line has none, at any character."""
    line = ""
    for character in one_line(text):
        if line and character != " " and width(line + character) > ems:
            done, line = line.rsplit(" ", 1) if " " in line else (line, "")
            yield done
        line += character
    yield line
