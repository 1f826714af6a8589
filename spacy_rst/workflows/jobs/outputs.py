"""Where results go. A kill leaves no part of a result under its own name."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ...files import replacing, write_text
from .inputs import Record
from .worker import Result

_UNSAFE = r'[\x00-\x1f\\:*?"<>|%]|^\.'


class Output:
    """Standard output. The subclasses write files."""

    #: The documents that failed before a resumed run began.
    failed_before = 0

    def __init__(self, header: bytes) -> None:
        self.header = header

    def pending(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records that are yet to be written."""
        return iter(records)

    def write(self, results: Sequence[Result]) -> None:
        sys.stdout.buffer.write(self.header + b"".join(r.content or b"" for r in results))
        sys.stdout.buffer.flush()
        self.header = b""

    def finish(self) -> None:
        pass


class Folder(Output):
    """A file for each document, named by its id."""

    def __init__(
        self,
        folder: Path,
        suffix: str,
        header: bytes,
        inputs: set[Path],
        *,
        resume: bool,
        overwrite: bool,
    ) -> None:
        self.folder, self.suffix, self.header, self.inputs = folder, suffix, header, inputs
        self.resume, self.overwrite = resume, overwrite

    def _path(self, record: Record) -> Path:
        name = str(record.id)
        if not record.is_path:
            name = re.sub(f"{_UNSAFE}|/", lambda found: f"%{ord(found[0]):02X}", name)
        return self.folder / f"{name}.{self.suffix}"

    def pending(self, records: Iterable[Record]) -> Iterator[Record]:
        taken: set[str] = set()
        for record in records:
            path, cause = self._path(record), None
            if record.error:
                yield record
                continue
            if str(path).casefold() in taken:  # Some file systems ignore letter case.
                cause = f"an earlier document has its id, and so its file, {path}. Change one id."
            elif len(os.fsencode(path.name)) > 255:
                cause = "its id is too long for a file's name. Shorten it, or write .jsonl."
            elif path.resolve() in self.inputs:
                cause = f"its result would replace {path}, an input. Name another output folder."
            elif path.exists() and not self.overwrite:
                cause = f"{path} exists. Pass --overwrite to replace it, or --resume to keep it."
                if self.resume:
                    taken.add(str(path).casefold())
                    continue
            taken.add(str(path).casefold())
            yield replace(record, error=cause and f"{record.place}: {cause}")

    def write(self, results: Sequence[Result]) -> None:
        for result in results:
            if result.content is not None:
                with replacing(self._path(result.record)) as scratch:
                    scratch.write_bytes(self.header + result.content)


class File(Output):
    """Grows as NAME.part, beside a NAME.progress that says how much of it is whole."""

    VERSION = 1

    def __init__(self, path: Path, header: bytes, job: object, *, resume: bool) -> None:
        self.path, self.header = path, header
        self.part, self.journal = self.scratch_files(path)
        self.digest = hashlib.sha256(json.dumps(job, sort_keys=True).encode())
        self.state = {"version": self.VERSION, "documents": 0, "failed": 0, "bytes": 0}
        self.expected = self.digest.hexdigest()
        if resume and self.journal.exists() and self.part.exists():
            self.state = json.loads(self.journal.read_text(encoding="utf-8"))
            self.expected = str(self.state.pop("digest"))
            self.failed_before = self.state["failed"]

    @staticmethod
    def scratch_files(path: Path) -> tuple[Path, Path]:
        return path.with_name(f"{path.name}.part"), path.with_name(f"{path.name}.progress")

    def _count(self, record: Record) -> None:
        self.digest.update(json.dumps([record.id, record.text]).encode())

    def pending(self, records: Iterable[Record]) -> Iterator[Record]:
        records = iter(records)
        for record in islice(records, self.state["documents"]):
            self._count(record)
        if self.digest.hexdigest() != self.expected or self.state["version"] != self.VERSION:
            raise ValueError(
                f"{self.part} comes from other inputs or options than these. Repeat the first "
                "command with --resume, or start again with --overwrite."
            )
        return records

    def write(self, results: Sequence[Result]) -> None:
        self.part.parent.mkdir(parents=True, exist_ok=True)
        with self.part.open("ab") as file:
            file.truncate(self.state["bytes"])
            header = b"" if self.state["bytes"] else self.header
            self.state["bytes"] += file.write(header + b"".join(r.content or b"" for r in results))
            file.flush()
            os.fsync(file.fileno())
        for result in results:
            self._count(result.record)
            self.state["documents"] += 1
            self.state["failed"] += result.error is not None
        write_text(self.journal, json.dumps({**self.state, "digest": self.digest.hexdigest()}))

    def finish(self) -> None:
        self.write([])
        if self.state["bytes"] and self.state["failed"] < self.state["documents"]:
            self.part.replace(self.path)
        self.part.unlink(missing_ok=True)
        self.journal.unlink()
