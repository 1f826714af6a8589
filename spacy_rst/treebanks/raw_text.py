"""Giving a treebank's tokenised trees the spacing and the sentences of the original text."""

import re
from pathlib import Path

from ..formats.faults import Report, decode_lines, naming
from ..tree import Tree, spacing

#: How many characters of a raw text, such as a byline, may be missing from its tree at one place.
_GAP = 200


def read_raw(path: Path, *, has_lines: bool, encoding: str | None) -> tuple[str, list[int]]:
    """A text, and the offsets of its sentences if the file marks them."""
    with naming(path):
        content = decode_lines(path.read_bytes(), encoding)
    if path.suffix.lower() == ".conllu":
        marks = re.findall(r"(?m)^#[ \t]*(?:(newpar)\b|text[ \t]*=(.*))", content)
        lines = ["" if newpar else sentence.strip() for newpar, sentence in marks]
    elif has_lines:
        lines = [spacing.normalize_space(line) for line in content.splitlines()]
    else:
        return content, []
    text, starts, gap = "", [], ""
    for line in lines:
        if line:
            starts.append(len(text) + len(gap))
            text, gap = text + gap + line, " "
        elif text:
            gap = "\n\n"
    return text, starts


def with_raw_text(tree: Tree, raw: str, sentence_starts: list[int], report: Report) -> Tree:
    """The tree with the spacing of `raw`. An EDU that `raw` spells otherwise keeps its own text."""
    squeezed, offsets = "".join(raw.split()), spacing.offsets(raw).tolist()
    sentences = set(spacing.positions(raw)[sentence_starts].tolist())
    parts, starts, length, cursor, missed = list[str](), [], 0, 0, 0
    for edu in tree.edus:
        wanted = "".join(edu.text.split())
        found = squeezed.find(wanted, cursor, cursor + missed + _GAP + len(wanted))
        at = found if found >= 0 else min(cursor + missed, len(offsets) - 1)
        gap = (raw[offsets[at - 1] + 1 : offsets[at]] if at > 0 else " ") if parts else ""
        if found >= 0:
            text = raw[offsets[at] : offsets[at + len(wanted) - 1] + 1]
            cursor, missed = at + len(wanted), 0
        else:
            report("its raw text spells some EDUs otherwise, and they keep the tree's text")
            text, missed, gap = edu.text, missed + len(wanted), gap or " " * bool(parts)
        if sentences and (at in sentences or not parts):
            starts.append(length + len(gap))
        parts.append(gap + text)
        length += len(parts[-1])
    return tree.with_text("".join(parts))._with(sentence_starts=starts)
