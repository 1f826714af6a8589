"""Chats and transcripts: turns that start with a name or a time, and WebVTT or SRT cues."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from ..tree import blocks
from ..tree.blocks import Block
from ..tree.overlay import Extent
from .blocks import Markup, lines_of

_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[,T]? ?"
_TIME = rf"[\[(]?(?:{_DATE})?\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?Z?(?:\s?[AaPp]\.?[Mm]\b\.?)?[\])]?"
_NAME = r"@?[^\W\d][\w.'’#-]{0,30}(?: [\w.'’#()-]{1,30}){0,3}?"
#: What may stand before a message. Each part is optional, so it matches every line.
_LEAD = re.compile(
    rf"[\s\ufeff\u200e]*+(?:(?P<time>{_TIME})(?:\s+[-–])?\s*+)?(?:<(?P<nick>[^\s<>]+)>|"
    r"(?(time)(?P<sender>[^\sa-z:][^:.!?]{0,60}):(?=\s|$)|(?!))|"  # A number, or "From A to B".
    rf"\**+(?P<name>{_NAME})\**+(?: ?(?P<later>{_TIME}))?(?::\**+(?=\s|$)|：))?"
)
#: A line of its own above a message, as meeting and chat programs write it.
_HEADER = re.compile(rf"[\s\ufeff]*+(?P<name>{_NAME})\s++(?:[—-] )?{_TIME}\s*+$")
_TIMING = re.compile(r"[\s\ufeff]*+(?:\d+:)?\d\d?:\d\d[.,]\d+\s*-->")
_CUE_MARK = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}|&(?:nbsp|lrm|rlm);|(?<=&)amp;")
_VOICE = re.compile(r"\s*+(?:<[ibu]>)?(?:<v(?:\.\S*)? (?P<name>[^<>]*)>|[-–](?!\d)|>>|&gt;&gt;)")


class Line(NamedTuple):
    #: Its start, with any cue's number and timing before it; its prose's start; and its end.
    start: int
    prose: int
    end: int
    starts_turn: bool
    starts_paragraph: bool = False


def read(text: str) -> Markup:
    extents = lines_of(text)
    has_cues = any(_TIMING.match(text, *line) for line in extents)
    lines = list(_cue_lines(text, extents) if has_cues else _chat_lines(text, extents))
    prose = [piece for line in lines for piece in _prose(text, line, has_cues)]
    found: list[Block] = []
    if any(line.starts_turn for line in lines):
        found += _runs(lines, [line.starts_turn for line in lines], blocks.TURN)
    found += _runs(
        lines, [line.starts_turn or line.starts_paragraph for line in lines], blocks.TEXT
    )
    return Markup(text, found, prose)


def _runs(lines: list[Line], starts: list[bool], label: str) -> Iterator[Block]:
    firsts = [n for n, is_start in enumerate(starts) if is_start or n == 0]
    for first, after in pairwise([*firsts, len(lines)]):
        yield Block(lines[first].start, lines[after - 1].end, label)


def _prose(text: str, line: Line, has_cues: bool) -> Iterator[Extent]:
    at = line.prose
    for mark in _CUE_MARK.finditer(text, at, line.end) if has_cues else ():
        yield at, mark.start()
        at = mark.end()
    yield at, line.end


def _is_speaker(name: str | None, counts: Counter[str]) -> bool:
    """Words before a colon name someone if they come again, or are one word, or have capitals."""
    words = (name or "").split()
    return bool(words) and (
        counts[str(name)] > 1 or not words[1:] or not any(w[0].islower() for w in words)
    )


def _chat_lines(text: str, extents: list[Extent]) -> Iterator[Line]:
    leads = [lead for line in extents if (lead := _LEAD.match(text, *line))]
    counts, follows_blank = Counter(lead["name"] for lead in leads), False
    for (start, end), lead in zip(extents, leads, strict=True):
        if not text[start:end].strip():
            follows_blank = True
            continue
        has_time = lead["later"] or (lead["time"] and not _reads_on(text, lead, end))
        if (header := _HEADER.match(text, start, end)) and _is_speaker(header["name"], counts):
            yield Line(start, end, end, True)
        elif (
            lead["nick"]
            or lead["sender"]
            or _is_speaker(lead["name"], counts)
            or (lead["name"] and has_time)
        ):
            yield Line(start, lead.end(), end, True)
        else:  # A time alone only says how far a transcript has come.
            prose = lead.end("time") if has_time else start
            yield Line(start, prose, end, False, follows_blank)
        follows_blank = False


def _reads_on(text: str, lead: re.Match[str], end: int) -> bool:
    """Whether a time is a sentence's own start, as in "10:30 is fine"."""
    is_bare = re.fullmatch(r"\d\d?:\d\d", lead["time"]) is not None
    return (
        is_bare
        and not (lead["name"] or lead["nick"] or lead["sender"])
        and text[lead.end() : end][:1].islower()
    )


def _cue_lines(text: str, extents: list[Extent]) -> Iterator[Line]:
    """A sentence may run over many cues, so only a new speaker starts a turn."""
    speaker = None
    for is_blank, group in groupby(extents, key=lambda line: not text[slice(*line)].strip()):
        cue = list(group)
        timings = [n for n, line in enumerate(cue) if _TIMING.match(text, *line)]
        if is_blank or not timings:  # The header, a note or a style.
            continue
        start = cue[0][0]
        for n, (at, end) in enumerate(cue[timings[0] + 1 :], timings[0] + 1):
            if n in timings or (n + 1 in timings and text[at:end].strip().isdecimal()):
                continue  # A cue that no blank line sets off.
            lead = _VOICE.match(text, at, end) or _LEAD.match(text, at, end)
            if lead and (lead.re is _VOICE or _is_speaker(lead["name"], Counter())):
                yield Line(start, lead.end(), end, not lead["name"] or lead["name"] != speaker)
                speaker = lead["name"]
            else:
                yield Line(start, at, end, False)
            start = end
