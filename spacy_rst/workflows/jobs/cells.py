"""The cells of a table's rows. Some TSV files quote their cells, and in others a quote is text."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...formats.faults import Report

#: A row's first and last line, and its cells.
Row = tuple[int, int, list[str] | csv.Error]
#: The lines that settle a file's quoting, from the first cell that starts with a quote.
_SAMPLE = 1000
_OPENING_QUOTE, _BARE_QUOTE = re.compile(r'(^|\t)"'), re.compile(r'(^|\t)[^"\t]+"')


def read_cells(
    lines: Iterator[str], delimiter: str, width: int, is_quoted: bool, report: Report, *, start: int
) -> Iterator[Row]:
    """Unless the file is known to be quoted, it is TSV whose quoting is decided here, once."""
    if is_quoted:
        yield from _quoted(lines, delimiter, start)
        return
    bare_quotes = 0
    for n, line in enumerate(lines, start):
        if _OPENING_QUOTE.search(line):
            sample = [line, *islice(lines, _SAMPLE)]
            lead, rest = _lead_of_quoting(sample, width) - min(bare_quotes, 1), chain(sample, lines)
            if lead == 0:
                report("quotes were read as text; --input-format quoted-tsv reads them as quoting")
            yield from _quoted(rest, "\t", n) if lead > 0 else _plain(rest, n)
            return
        bare_quotes += '"' in line
        yield from _plain([line], n)


def _lead_of_quoting(sample: list[str], width: int) -> int:
    """The rows that only a quoting writer would write, less those that it never would."""
    lead = 0
    for first, last, cells in _quoted(sample, "\t", 0):
        lines = sample[first : last + 1]
        if isinstance(cells, csv.Error):
            lead -= 1
        elif not _OPENING_QUOTE.search(lines[0]):
            lead -= bool(_BARE_QUOTE.search(lines[0]))
        elif len(cells) == width:
            is_ragged = any(line.count("\t") + 1 != width or line.isspace() for line in lines)
            lead += is_ragged or re.search(r'""|"\t"', "".join(lines)) is not None
    return lead


def _plain(lines: Iterable[str], start: int) -> Iterator[Row]:
    return ((n, n, line.rstrip("\r\n").split("\t")) for n, line in enumerate(lines, start))


def _quoted(lines: Iterable[str], delimiter: str, start: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    while True:
        first = start + reader.line_num
        cells: list[str] | csv.Error
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = error
        yield first, start + reader.line_num - 1, cells
