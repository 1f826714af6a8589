"""The rows of JSON, JSONL, CSV and TSV files."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from ...formats.faults import NAME_THE_ENCODING

#: Lines that may stand above a table's header, such as a title.
_PREAMBLE = 20


def read_rows(file: IO[str], kind: str, column: str) -> Iterator[tuple[str, Any]]:
    """Each row's place, and its fields or what is wrong with it."""
    lines = (line.removeprefix("\ufeff") if n == 0 else line for n, line in enumerate(file))
    if kind in ("csv", "tsv"):
        yield from _table_rows(lines, column, "\t,;|" if kind == "tsv" else ",;\t|")
    elif kind == "json":
        data = _from_json("".join(lines))
        if isinstance(data, ValueError):
            raise ValueError(f"{data} For an object on each line, pass --input-format jsonl.")
        rows = data if isinstance(data, list) else [data]
        yield from ((f"item {n}", row) for n, row in enumerate(rows, 1))
    else:
        for n, line in enumerate(lines, 1):
            if line.strip():
                yield f"line {n}", _from_json(line)


def _same_name(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def field(row: dict[str, Any], name: str, required_by: str | None) -> Any:
    keys = [name] if name in row else [key for key in row if _same_name(key, name)]
    if required_by and not keys:
        raise ValueError(f"it has no {name!r}, only {list(row)[:10]}. Name one with {required_by}.")
    return row[keys[0]] if keys else None


def check_decoded(text: str) -> None:
    if re.search("[\udc80-\udcff]", text):
        raise ValueError(f"it holds bytes that are no characters. {NAME_THE_ENCODING}")
    if half := re.search("[\ud800-\udfff]", text):
        raise ValueError(f"it holds {half[0]!a}, half of a character that was cut. Remove it.")


def _from_json(text: str) -> Any:
    try:
        check_decoded(text)
        return json.loads(text)
    except json.JSONDecodeError as error:
        return ValueError(f"bad JSON at character {error.pos + 1}: {error.msg}.")
    except ValueError as error:
        return error


def _table_rows(lines: Iterable[str], column: str, delimiters: str) -> Iterator[tuple[str, Any]]:
    """The header is the first line that names the column. It also shows the delimiter."""
    csv.field_size_limit(2**31 - 1)
    above = []
    for line in islice(lines, _PREAMBLE):
        above.append(line)
        splits = {mark: next(csv.reader([line], delimiter=mark), []) for mark in delimiters}
        if fitting := [m for m in splits if any(_same_name(cell, column) for cell in splits[m])]:
            delimiter = max(fitting, key=lambda mark: len(splits[mark]))
            break
    else:
        check_decoded("".join(above))
        raise ValueError(
            f"no header names a column {column!r}: the file starts with "
            f"{''.join(above).strip()[:60]!r}. Name the column of the texts with --column."
        )
    header = splits[delimiter]
    if sum(_same_name(cell, column) for cell in header) > 1:
        raise ValueError(f"the header has two columns named {column!r}. Rename one.")
    n = 0
    for first, last, cells in _cells(lines, delimiter, len(header), start=len(above) + 1):
        row: Any
        if isinstance(cells, csv.Error):
            row = ValueError(f"its quotes are out of place ({cells}). Double those inside a cell.")
        elif not "".join(cells).strip() or cells == header:
            continue
        elif "".join(cells[len(header) :]).strip():
            row = ValueError(f"it has more cells than the header. Quote any {delimiter!r}.")
        else:
            row = dict(zip(header, cells, strict=False))
        n += 1
        yield f"row {n} (line {first})" if first == last else f"row {n} (lines {first}-{last})", row


def _cells(
    lines: Iterable[str], delimiter: str, width: int, *, start: int
) -> Iterator[tuple[int, int, list[str] | csv.Error]]:
    """Each row's first and last line, and its cells."""
    read: list[str] = []

    def noting() -> Iterator[str]:
        for line in lines:
            read.append(line)
            yield line

    reader = csv.reader(noting(), delimiter=delimiter, strict=True)
    while True:
        cells: list[str] | csv.Error
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = error
        # Many TSV files quote nothing. There a quote is text, and every line is a whole row.
        plain = {n: line.rstrip("\r\n").split("\t") for n, line in enumerate(read, start)}
        are_rows = all(len(row) == width or row == [""] for row in plain.values())
        is_suspect = isinstance(cells, csv.Error) or (len(read) > 1 and width > 1)
        if delimiter == "\t" and are_rows and is_suspect:
            yield from ((n, n, row) for n, row in plain.items())
        else:
            yield start, start + len(read) - 1, cells
        start += len(read)
        read.clear()
