"""Where results go: one file, or a folder of them. A job decides what is written, and when."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from ...files import SCRATCH, create_for, put_in_place, replacing, writing
from .inputs import Record
from .journal import START_AGAIN, Entry, digest
from .worker import Result

_UNSAFE = r'[\x00-\x1f\\:*?"<>|%]|^\.'
#: A record, and the entry of an earlier run if its result stands.
Matched = Iterator[tuple[Record, Entry | None]]


class Output(ABC):
    """Without `overwrite`, what is there already may only be written again as it is."""

    overwrite = False

    def __init__(self, path: Path, header: bytes, inputs: set[Path]) -> None:
        self.path, self.header, self.inputs = path.resolve(), header, inputs
        #: What the names of the lock and of the journal start with.
        self.lock_stem = self.journal_stem = self.path

    @abstractmethod
    def path_of(self, record: Record) -> Path:
        """The file that holds a record's result in the end."""

    @abstractmethod
    def match(self, records: Iterable[Record], entries: Iterable[Entry]) -> Matched:
        """Check a journal against the inputs and against the disk."""

    @abstractmethod
    def write(self, results: Sequence[Result]) -> list[Entry]: ...

    @abstractmethod
    def finish(self, has_results: bool) -> None: ...

    def other_inputs(self) -> ValueError:
        cause = f"{self.path} comes from other inputs or options than these."
        return ValueError(f"{cause} {START_AGAIN}")

    def _differs(self, path: Path) -> ValueError:
        return ValueError(
            f"{path} exists, and is not what these inputs and options give. Move it away, or "
            "start again with --overwrite."
        )


class File(Output):
    """Grows as NAME.part, and takes its name when it is whole."""

    def __init__(self, path: Path, header: bytes, inputs: set[Path]) -> None:
        super().__init__(path, header, inputs)
        if self.path in inputs:
            raise ValueError(f"{path} is an input. Name another output.")
        self.part = self.path.with_name(f"{self.path.name}.part")
        #: The bytes that the journal vouches for.
        self.size = 0

    def path_of(self, record: Record) -> Path:
        return self.path

    def match(self, records: Iterable[Record], entries: Iterable[Entry]) -> Matched:
        records, written = iter(records), self.part if self.part.exists() else self.path
        with ExitStack() as stack:
            file = stack.enter_context(written.open("rb")) if written.exists() else None
            for entry in entries:
                record = next(records, None)
                if record is None or digest(record) != entry.source:
                    raise self.other_inputs()
                if not entry.is_of(file.read(entry.size) if file else b""):
                    raise self.cut_short(written)
                self.size += entry.size
                yield record, entry
        yield from ((record, None) for record in records)

    def cut_short(self, written: Path) -> ValueError:
        return ValueError(
            f"{written} lacks what its journal lists: it was cut short, changed or deleted. Start "
            "again with --overwrite."
        )

    def write(self, results: Sequence[Result]) -> list[Entry]:
        contents = [result.content or b"" for result in results]
        if contents and not self.size:
            contents[0] = self.header + contents[0]
        content = b"".join(contents)
        if self.path.exists() and not self.overwrite:
            with self.path.open("rb") as old:
                old.seek(self.size)
                if not content.startswith(old.read(len(content))):
                    raise self._differs(self.path)
        with writing(self.part):
            if self.size and not self.part.exists():  # A whole output gets more documents.
                with replacing(self.part) as scratch:
                    shutil.copy(self.path, scratch)
            create_for(self.path, self.part)
            with self.part.open("ab") as file:
                file.truncate(self.size)
                self.size += file.write(content)
                file.flush()
                os.fsync(file.fileno())
        pairs = zip(results, contents, strict=True)
        return [Entry.of("", result.record, content, result.error) for result, content in pairs]

    def finish(self, has_results: bool) -> None:
        if self.path.exists() and self.path.stat().st_size > self.size and not self.overwrite:
            raise self._differs(self.path)
        if self.part.exists() or (self.path.exists() and self.path.stat().st_size > self.size):
            self.write([])
            if has_results and (self.size or self.path.exists()):
                put_in_place(self.part, self.path)
            self.part.unlink(missing_ok=True)


class Folder(Output):
    """A file for each document, named by its id."""

    def __init__(self, path: Path, header: bytes, inputs: set[Path], suffix: str) -> None:
        super().__init__(path, header, inputs)
        self.suffix = suffix
        # The folder holds results alone, unless there is no lasting place beside it.
        is_alone = self.path.exists() and (
            os.path.ismount(self.path) or not os.access(self.path.parent, os.W_OK)
        )
        self.lock_stem = self.path / ".spacy-rst" if is_alone else self.path
        self.journal_stem = self.lock_stem.with_name(f"{self.lock_stem.name}-{suffix}")

    def _name(self, record: Record) -> str:
        name = str(record.id)
        if not record.is_path:
            name = re.sub(f"{_UNSAFE}|/", lambda found: f"%{ord(found[0]):02X}", name)
        return f"{name}.{self.suffix}"

    def path_of(self, record: Record) -> Path:
        return self.path / self._name(record)

    def match(self, records: Iterable[Record], entries: Iterable[Entry]) -> Matched:
        """A document that failed, or whose file is gone, is parsed again."""
        by_name = {entry.name: entry for entry in entries if not entry.error}
        for record in records:
            entry = None if record.error else by_name.get(self._name(record))
            if entry and entry.size and not self.path_of(record).exists():
                entry = None
            if entry and entry.source != digest(record):
                raise self.other_inputs()
            if entry and entry.size and not entry.is_of(self.path_of(record).read_bytes()):
                raise self._differs(self.path_of(record))
            yield record, entry

    def write(self, results: Sequence[Result]) -> list[Entry]:
        contents = [self.header + r.content if r.content is not None else None for r in results]
        pairs = list(zip(results, contents, strict=True))
        files = {self.path_of(result.record): new for result, new in pairs if not result.error}
        for path, content in files.items():
            if path.exists() and not self.overwrite and path.read_bytes() != content:
                raise self._differs(path)
        for path, content in files.items():
            if content is None:
                path.unlink(missing_ok=True)  # It held the tree of some other text.
            else:
                with replacing(path) as scratch:
                    scratch.write_bytes(content)
        return [Entry.of(self._name(r.record), r.record, new or b"", r.error) for r, new in pairs]

    def strays(self, own: set[str]) -> list[Path]:
        """Files of this format that are no input, and not among the lower-cased paths `own`."""
        found = self.path.rglob(f"*.{self.suffix}")
        return sorted(p for p in found if str(p).casefold() not in own and p not in self.inputs)

    def finish(self, has_results: bool) -> None:
        for scratch in self.path.rglob(SCRATCH):
            scratch.unlink()
