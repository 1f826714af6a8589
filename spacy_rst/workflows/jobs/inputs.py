"""The documents in files, folders and standard input, one at a time."""

import dataclasses
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os.path import commonpath
from pathlib import Path
from typing import Any

from ... import formats
from ...files import files_in
from ...formats.disrpt import SEGMENTATIONS, Segmentation, read_segmentation
from ...formats.faults import FormatError, decode, naming
from ...markup.html import html_to_markdown
from ..reporting import Notes
from .rows import check_decoded, field, read_rows

TABLES = ("jsonl", "ndjson", "json", "csv", "tsv", "quoted-tsv")
MARKUP_OF = {"md": "markdown", "markdown": "markdown", "html": "html", "htm": "html"}
MARKUP_OF |= {"vtt": "chat", "srt": "chat"}
#: Every page that `view` and `parse` have written holds this.
_OUR_PAGE = b"Point at a node to read its text here."
#: What is read from a folder. A file that is named by itself is text unless its suffix says else.
IN_FOLDERS = ("txt", "text", "", *MARKUP_OF, *TABLES, *SEGMENTATIONS)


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
    markup: str | None = None


@dataclass
class Inputs:
    paths: Sequence[Path]
    encoding: str | None = None
    #: The format of every file, whatever its suffix.
    kind: str | None = None
    column: str = "text"
    id_column: str | None = None
    #: A file or folder of results, which is no input even if it lies inside an input folder.
    output: Path | None = None
    #: Other folders that the command writes.
    ignored: Sequence[Path] = ()
    #: The suffix of the results in such a folder.
    output_suffix: str = ""
    #: The markup of every text, or "none". Otherwise a file's suffix decides.
    markup: str | None = None
    notes: Notes = dataclasses.field(default_factory=Notes)

    def __post_init__(self) -> None:
        decode(b"    ", self.encoding)
        self._files = _tell_apart([found for path in self.paths for found in self._list(path)])

    @property
    def files(self) -> set[Path]:
        return {path.resolve() for path, _ in self._files}

    def _list(self, path: Path) -> Iterator[tuple[Path, str]]:
        if not path.is_dir():
            yield path, path.stem
            return
        files = files_in(path, lambda cause, file: self.notes.skip(cause, [file.name]))
        stems = Counter(file.with_suffix("") for file in files)
        for file in files:
            if self._is_result(file, path, has_namesake=stems[file.with_suffix("")] > 1):
                self.notes.skip("it is output", [file.name])
            elif formats.format_of(file) == "html" and _is_our_page(file):
                self.notes.skip("it is the picture of a tree", [file.name])
            elif self.kind or formats.format_of(file) in IN_FOLDERS:
                yield file, file.relative_to(path).with_suffix("").as_posix()
            else:
                self.notes.skip("its suffix is not that of a text", [file.name])

    def _is_result(self, file: Path, folder: Path, *, has_namesake: bool) -> bool:
        if self.output is None:
            return False
        output, file = self.output.resolve(), file.resolve()
        if any(file.is_relative_to(each.resolve()) for each in self.ignored):
            return True
        if file.parent == output.parent and file.name.startswith(f"{output.name}."):
            return file.suffix in (".part", ".progress")
        if not file.is_relative_to(output):
            return False
        if not folder.resolve().is_relative_to(output):
            return True
        # The results lie among the inputs.
        if formats.format_of(file) != self.output_suffix:
            return False
        with file.open("rb") as stream:
            first_line = stream.readline()
        if self.output_suffix in ("json", "jsonl"):
            return first_line.startswith(b'{"id": ') and b'"edus": [' in first_line
        if self.output_suffix == "csv":
            return first_line.startswith(b"id,relation,nuclearity,")
        return has_namesake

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
                        yield self._marked(_checked(record), path)
            except FormatError as error:
                found = True
                yield Record(name, place, error=str(error))
            except OSError as error:
                found = True
                yield Record(name, place, error=f"{place}: {error.strerror}.")
        if not found:
            raise ValueError(f"Found no documents in {self.paths[0]}.")

    def _marked(self, record: Record, path: Path) -> Record:
        markup = self.markup or MARKUP_OF.get(self._kind(path))
        if markup == "none" or record.segmentation or record.error:
            return record
        if markup == "html":
            return replace(record, text=html_to_markdown(record.text), markup="markdown")
        return replace(record, markup=markup)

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
                for where, row in read_rows(file, kind, self.column, self.notes.about(place)):
                    fallback = where.split()[1] if is_stdin else f"{name}-{where.split()[1]}"
                    yield self._record(row, fallback, f"{place}, {where}")
        elif kind in formats.FORMATS:
            tree = formats.load(path, lambda cause: None, encoding=self.encoding)
            yield Record(name, place, tree.text, is_path=True)
        else:
            text = decode(sys.stdin.buffer.read() if is_stdin else path.read_bytes(), self.encoding)
            yield Record("stdin" if is_stdin else name, place, text, is_path=True)

    def _record(self, row: Any, fallback: str, place: str) -> Record:
        try:
            if not isinstance(row, dict):
                raise row if isinstance(row, ValueError) else ValueError("it is no JSON object.")
            text = field(row, self.column, "--column")
            key = field(row, self.id_column or "id", self.id_column and "--id-column")
            if not isinstance(text, str):
                raise ValueError(f"its {self.column!r} is {json.dumps(text)[:40]}, not text.")
            if not _is_plain(key):
                raise ValueError("its id is NaN, infinite or deeply nested. Give it a plain one.")
        except ValueError as error:
            return Record(fallback, place, error=f"{place}: {error}")
        return Record(fallback if key in (None, "") else key, place, text)


def _is_our_page(file: Path) -> bool:
    with suppress(OSError):  # Reading it as a text will say so.
        return _OUR_PAGE in file.read_bytes()
    return False


def _is_plain(key: Any) -> bool:
    try:
        nesting = re.sub(r'"(?:[^"\\]|\\.)*"', "", json.dumps(key, allow_nan=False))
    except (RecursionError, ValueError):
        return False
    return nesting.count("[") + nesting.count("{") < 100


def _checked(record: Record) -> Record:
    try:
        if all(re.search("[\udc80-\udcff]", name) for name in (str(record.id), record.place)):
            raise ValueError("the file's name is not UTF-8. Rename it.")
        check_decoded(f"{record.id}{record.text}")
    except ValueError as error:
        return replace(record, text="", error=record.error or f"{record.place}: {error}")
    return record


def _tell_apart(files: list[tuple[Path, str]]) -> list[tuple[Path, str]]:
    """Where files share a name, all are named by their paths, with suffixes if need be."""
    if len({name for _, name in files}) == len(files):
        return files
    whole = {path: path.parent.resolve() / path.name for path, _ in files}
    common = commonpath([path.parent for path in whole.values()])
    below = {path: name.relative_to(common) for path, name in whole.items()}
    repeats = Counter(name.with_suffix("") for name in below.values())
    return [
        (path, (name if repeats[name.with_suffix("")] > 1 else name.with_suffix("")).as_posix())
        for path, name in below.items()
    ]
