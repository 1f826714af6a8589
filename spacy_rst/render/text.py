"""Users' text in a picture: on one line, escaped, and wrapped to a width."""

import html
import re
import unicodedata
from collections.abc import Iterator

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"


def one_line(text: str) -> str:
    """Control characters, which a terminal would obey and XML forbids, become U+FFFD."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def escape(text: str) -> str:
    return html.escape(one_line(text))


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
