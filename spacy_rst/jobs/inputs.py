"""The documents in files, folders and standard input, one at a time."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from .. import formats
from ..files import files_in
from ..formats.disrpt import SEGMENTATIONS, Segmentation, read_segmentation
from ..formats.faults import NAME_THE_ENCODING, FormatError, decode, naming

TABLES = ("jsonl", "ndjson", "json", "csv", "tsv")
#: What is read from a folder. A file that is named by itself is text unless its suffix says else.
IN_FOLDERS = ("txt", "text", "md", "", *TABLES, *SEGMENTATIONS)
#: Lines that may stand above a table's header, such as a title.
_PREAMBLE = 20
_UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass
class Record:
    """A document, or the reason why it could not be read."""

    id: Any
    #: Where it came from, for messages.
    place: str
    text: str = ""
    segmentation: Segmentation | None = None
    error: str | None = None
    #: Whether the id is a path below an input folder, which a folder of results mirrors.
    is_path: bool = False


@dataclass
class Inputs:
    paths: Sequence[Path]
    encoding: str | None = None
    #: The format of every file, whatever its suffix.
    kind: str | None = None
    column: str = "text"
    id_column: str | None = None
    #: Hears of each file in a folder that is not read.
    skipped: Callable[[str], None] = lambda name: None

    def __post_init__(self) -> None:
        decode(b"    ", self.encoding)
        self._files = [found for path in self.paths for found in self._list(path)]

    def _list(self, path: Path) -> Iterator[tuple[Path, str]]:
        if not path.is_dir():
            yield path, path.stem
            return
        for file in files_in(path):
            if self.kind or formats.format_of(file) in IN_FOLDERS:
                yield file, file.relative_to(path).with_suffix("").as_posix()
            else:
                self.skipped(file.name)

    @property
    def are_several(self) -> bool:
        """Whether there can be more than one document."""
        kinds = (self._kind(path) for path, _ in self._files)
        return len(self._files) > 1 or any(kind in (*TABLES, *SEGMENTATIONS) for kind in kinds)

    def _kind(self, path: Path) -> str:
        return self.kind or formats.format_of(path)

    def __iter__(self) -> Iterator[Record]:
        found = False
        for path, name in self._files:
            place = "standard input" if str(path) == "-" else str(path)
            try:
                with naming(place):
                    for record in self._read(path, name, place):
                        found = True
                        yield record
            except FormatError as error:
                found = True
                yield Record(name, place, error=str(error))
            except OSError as error:
                found = True
                yield Record(name, place, error=f"{place}: {error.strerror}.")
        if not found:
            raise ValueError(f"Found no documents in {self.paths[0]}.")

    def _read(self, path: Path, name: str, place: str) -> Iterator[Record]:
        kind, is_stdin = self._kind(path), str(path) == "-"
        if kind in SEGMENTATIONS:
            for key, document in read_segmentation(path, encoding=self.encoding).items():
                yield Record(key, f"{place}, {key}", " ".join(document.tokens), document)
        elif kind in TABLES:
            # A byte that does not decode spoils its own document only.
            source: Any = sys.stdin.fileno() if is_stdin else path
            with open(  # noqa: PTH123
                source,
                encoding=self.encoding or "utf-8",
                errors="surrogateescape",
                newline="",
                closefd=not is_stdin,
            ) as file:
                for where, row in self._rows(file, kind):
                    fallback = where.split()[1] if is_stdin else f"{name}-{where.split()[1]}"
                    yield self._record(row, fallback, f"{place}, {where}")
        elif kind in formats.FORMATS:
            tree = formats.load(path, lambda cause: None, encoding=self.encoding)
            yield Record(name, place, tree.text, is_path=True)
        else:
            text = decode(sys.stdin.buffer.read() if is_stdin else path.read_bytes(), self.encoding)
            yield Record("stdin" if is_stdin else name, place, text, is_path=True)

    def _rows(self, file: IO[str], kind: str) -> Iterator[tuple[str, Any]]:
        """Each row's place, and its fields or what is wrong with it."""
        lines = (line.removeprefix("\ufeff") if n == 0 else line for n, line in enumerate(file))
        if kind in ("csv", "tsv"):
            yield from _table_rows(lines, self.column, "\t,;|" if kind == "tsv" else ",;\t|")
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

    def _record(self, row: Any, fallback: str, place: str) -> Record:
        try:
            if not isinstance(row, dict):
                raise row if isinstance(row, ValueError) else ValueError("it is no JSON object.")
            text = _field(row, self.column, "--column")
            key = _field(row, self.id_column or "id", self.id_column and "--id-column")
            if not isinstance(text, str):
                raise ValueError(f"its {self.column!r} is {json.dumps(text)[:40]}, not text.")
            _check_decoded(f"{key}{text}")
        except ValueError as error:
            return Record(fallback, place, error=f"{place}: {error}")
        return Record(fallback if key in (None, "") else key, place, text)


def _same_name(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def _field(row: dict[str, Any], name: str, required_by: str | None) -> Any:
    keys = [name] if name in row else [key for key in row if _same_name(key, name)]
    if required_by and not keys:
        raise ValueError(f"it has no {name!r}, only {list(row)[:10]}. Name one with {required_by}.")
    return row[keys[0]] if keys else None


def _check_decoded(text: str) -> None:
    if _UNDECODED.search(text):
        raise ValueError(f"it holds bytes that are no characters. {NAME_THE_ENCODING}")


def _from_json(text: str) -> Any:
    try:
        _check_decoded(text)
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
        _check_decoded("".join(above))
        raise ValueError(
            f"no header names a column {column!r}: the file starts with "
            f"{''.join(above).strip()[:60]!r}. Name the column of the texts with --column."
        )
    header = splits[delimiter]
    if sum(_same_name(cell, column) for cell in header) > 1:
        raise ValueError(f"the header has two columns named {column!r}. Rename one.")
    reader, n = csv.reader(lines, delimiter=delimiter, strict=True), 0
    while True:
        row: Any
        try:
            cells = next(reader)
            if not "".join(cells).strip() or cells == header:
                continue
            row = dict(zip(header, cells, strict=False))
            if "".join(cells[len(header) :]).strip():
                row = ValueError(f"it has more cells than the header. Quote any {delimiter!r}.")
        except StopIteration:
            return
        except csv.Error as error:
            row = ValueError(f"its quotes are out of place ({error}). Double those inside a cell.")
        n += 1
        yield f"row {n} (line {len(above) + reader.line_num})", row
