"""A job's journal: what ties an output to its inputs and settings.

The first line holds the format version and the settings. Each later one stands for a document, and
is added once that document's result is on disk. The file is NAME.progress while there is work
left, and .NAME.done after that.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from ...files import replacing, writing
from .inputs import Record

VERSION = 2
START_AGAIN = "Repeat the first command with --resume, or start again with --overwrite."


class Entry(NamedTuple):
    #: The file of the result, in an output that is a folder.
    name: str
    #: A digest of the document as it was read.
    source: str
    size: int
    checksum: int
    error: str | None

    @classmethod
    def of(cls, name: str, record: Record, content: bytes, error: str | None) -> "Entry":
        return cls(name, digest(record), len(content), zlib.crc32(content), error)

    def is_of(self, content: bytes) -> bool:
        return (len(content), zlib.crc32(content)) == (self.size, self.checksum)


def digest(record: Record) -> str:
    given = record.segmentation and astuple(record.segmentation)
    source = [record.id, record.text, given, record.markup]
    return hashlib.sha256(json.dumps(source).encode()).hexdigest()[:16]


class Journal:
    def __init__(self, stem: Path) -> None:
        self.open_path = stem.with_name(f"{stem.name}.progress")
        self.done_path = stem.with_name(f".{stem.name.removeprefix('.')}.done")

    @property
    def path(self) -> Path:
        return self.open_path if self.open_path.exists() else self.done_path

    def read_head(self) -> dict[str, Any]:
        """The first line, or nothing if there is no journal."""
        if not self.path.exists():
            return {}
        with self._reading(), self.path.open("rb") as file:
            head = json.loads(file.readline())
            is_newer = head["version"] > VERSION
        if is_newer:
            raise ValueError(f"A later spacy-rst wrote {self.path}. Upgrade spacy-rst.")
        return head

    def entries(self) -> Iterator[Entry]:
        with self._reading(), self.path.open("rb") as file:
            file.readline()
            yield from (Entry(*json.loads(line)) for line in file if line.endswith(b"\n"))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"The journal {self.path} is empty or damaged. Start again with --overwrite."
            ) from None

    def begin(self, settings: Any, overwrite: bool, entries: Iterable[Entry] = ()) -> None:
        head = {"version": VERSION, "settings": settings, "overwrite": overwrite}
        with replacing(self.open_path) as scratch, scratch.open("wb") as file:
            file.write(_line(head))
            file.writelines(map(_line, entries))
        self.done_path.unlink(missing_ok=True)

    def add(self, entries: Iterable[Entry]) -> None:
        with writing(self.open_path), self.open_path.open("ab") as file:
            file.writelines(map(_line, entries))
            file.flush()
            os.fsync(file.fileno())

    def close(self) -> None:
        self.open_path.replace(self.done_path)

    def delete(self) -> None:
        self.open_path.unlink(missing_ok=True)


def _line(data: Any) -> bytes:
    return json.dumps(data).encode() + b"\n"
