"""The rows of JSON, JSONL, CSV and TSV files."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from ...formats.faults import NAME_THE_ENCODING, TOO_DEEP, Report
from .cells import read_cells

#: Lines that may stand above a table's header, such as a title.
_PREAMBLE = 20


def read_rows(file: IO[str], kind: str, column: str, report: Report) -> Iterator[tuple[str, Any]]:
    """Each row's place, and its fields or what is wrong with it."""
    lines = (line.removeprefix("\ufeff") if n == 0 else line for n, line in enumerate(file))
    if kind in ("csv", "tsv", "quoted-tsv"):
        yield from _table_rows(lines, column, kind, report)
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
    if "\0" in text:
        raise ValueError(f"it holds NULs, as UTF-16 and binary files do. {NAME_THE_ENCODING}")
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
    except RecursionError:
        return ValueError(TOO_DEEP)
    except ValueError as error:
        return error


def _table_rows(
    lines: Iterator[str], column: str, kind: str, report: Report
) -> Iterator[tuple[str, Any]]:
    """The header is the first line that names the column. It also shows the delimiter."""
    csv.field_size_limit(2**31 - 1)
    above, delimiters = [], ",;\t|" if kind == "csv" else "\t,;|"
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
    is_quoted = delimiter != "\t" or kind == "quoted-tsv" or line.startswith('"')
    rows = read_cells(lines, delimiter, len(header), is_quoted, report, start=len(above) + 1)
    for first, last, cells in rows:
        row: Any
        if isinstance(cells, csv.Error):
            row = ValueError(f"its quotes are out of place ({cells}). Double those inside a cell.")
        elif not "".join(cells).strip():
            continue
        elif cells == header and len(header) > 1:
            report("a row repeats the header, and was skipped")
            continue
        elif "".join(cells[len(header) :]).strip():
            row = ValueError(f"it has more cells than the header. Quote any {delimiter!r}.")
        else:
            row = dict(zip(header, cells, strict=False))
        n += 1
        yield f"row {n} (line {first})" if first == last else f"row {n} (lines {first}-{last})", row
