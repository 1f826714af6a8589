"""White space: normalising it, finding paragraphs in it, and counting characters without it."""

import re

import numpy as np
from numpy.typing import NDArray

_UNSPACED = "[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0002fa1f]"
_SPACE_IN_UNSPACED_SCRIPT = re.compile(f"(?<={_UNSPACED}) | (?={_UNSPACED})")
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028]")
_SPACE_WITH_BREAK = re.compile("[\n\r\x85\u2028\u2029]\\s*")
#: By code point. The last stands for all from there on, none of which is space.
_IS_CONTENT = np.array([not chr(code).isspace() for code in range(0x3002)])


def normalize_space(text: str) -> str:
    """Make each run of white space one space, or none beside Chinese or Japanese characters."""
    return _SPACE_IN_UNSPACED_SCRIPT.sub("", " ".join(text.split()))


def paragraph_starts(text: str, *, line_breaks: int = 2) -> list[int]:
    """The offsets that follow `line_breaks` or more line breaks in a row."""
    return [
        space.end()
        for space in _SPACE_WITH_BREAK.finditer(text)
        if "\u2029" in space[0] or len(_LINE_BREAK.findall(space[0])) >= line_breaks
    ]


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Some characters without the space at their ends. Of space alone, start >= end."""
    content = text[start:end]
    return end - len(content.lstrip()), start + len(content.rstrip())


def word_starts(text: str) -> list[int]:
    return [found.start() for found in re.finditer(rf"(?<!\S)\S|{_UNSPACED}", text)]


def words(text: str) -> list[str]:
    return re.findall(rf"(?=\w){_UNSPACED}|(?:(?!{_UNSPACED})\w)+", text)


def positions(text: str) -> NDArray[np.int64]:
    """For each offset from 0 to len(text), the number of non-space characters before it.

    A position names the same place in every spacing and tokenisation of a text.
    """
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    return np.concatenate([[0], _IS_CONTENT.take(codes, mode="clip").cumsum()])


def offsets(text: str) -> NDArray[np.int64]:
    """The offset of each non-space character: the inverse of `positions`."""
    return np.flatnonzero(np.diff(positions(text)))


def check_same_text(text: str, other: str) -> None:
    """Raise a ValueError that shows where two texts differ in more than spacing."""
    ours, theirs = "".join(text.split()), "".join(other.split())
    if ours != theirs:
        pairs = enumerate(zip(ours, theirs, strict=False))
        at = next((i for i, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
        around = slice(max(at - 15, 0), at + 15)
        raise ValueError(
            f"the texts differ in more than spacing: {ours[around]!r} against {theirs[around]!r}"
        )
