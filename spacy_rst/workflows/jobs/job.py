"""One run over a corpus: under a lock, from a journal, to an output that equals a plain run's."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...files import check_free, locked, write_text
from ...formats import disrpt
from ..reporting import Notes, progress, say
from . import migration
from .inputs import Record
from .journal import Journal
from .outputs import File, Folder, Output
from .worker import Result

#: Turns records into their results, in order and in batches.
Parse = Callable[[Iterable[Record]], Iterable[list[Result]]]


@dataclass
class Job:
    records: Iterable[Record]
    parse: Parse
    #: All that shapes the results, apart from the documents.
    settings: dict[str, Any]
    notes: Notes
    resume: bool = False
    overwrite: bool = False
    #: The counts of this run's documents, with those of the run that it goes on from.
    documents: int = 0
    failed: int = 0
    #: The places of this run's results, which must differ.
    _taken: set[str] = field(default_factory=set)

    def run(self, output: Output | None, header: bytes = b"") -> None:
        """Without an output, the header and the results go to standard output."""
        try:
            if output:
                self._to(output)
            else:
                self._to_stdout(header)
        finally:
            self.notes.show()
        if self.failed:
            raise ValueError(f"Documents that failed: {self.failed}.")

    def _to_stdout(self, start: bytes) -> None:
        for results in self._results(self._screened(self.records, None)):
            sys.stdout.buffer.write(start + b"".join(result.content or b"" for result in results))
            sys.stdout.buffer.flush()
            start = b""

    def _to(self, output: Output) -> None:
        with locked(output.lock_stem):
            journal = Journal(output.journal_stem)
            was_done = journal.path == journal.done_path and journal.path.exists() and self.resume
            records, has_written = self._begin(output, journal), False
            try:
                for results in self._results(self._pending(records, output, journal)):
                    has_written, entries = True, output.write(results)
                    for result in results:
                        self._write_text(result.record, output, result.content is not None)
                    journal.add(entries)
                output.finish(has_results=self.failed < self.documents)
            except (OSError, ValueError):  # A run that was refused leaves things as they were.
                if was_done and not has_written:
                    journal.close()
                elif not (output.overwrite or any(journal.entries())):
                    journal.delete()
                raise
            if self.documents == 1:  # It is quickly parsed again, and so leaves no journal.
                journal.delete()
            else:
                journal.close()
        if isinstance(output, Folder) and self.documents > 1:
            for path in output.strays(self._taken):
                self.notes.about(path.name)(f"it is in {output.path}, but comes from no input here")
        if not (has_written or self.failed):
            say(f"{output.path} is complete.")

    def _begin(self, output: Output, journal: Journal) -> Iterable[Record]:
        """Check the flags against what is there, and write the journal before any work."""
        is_stopped = journal.open_path.exists()
        head = journal.read_head() if self.resume or (is_stopped and not self.overwrite) else {}
        if not self.resume:
            has_part = isinstance(output, File) and output.part.exists() and not self.overwrite
            if has_part or (head and (head["version"] == 1 or any(journal.entries()))):
                raise FileExistsError(
                    f"A stopped run left part of {output.path}. Pass --resume, or --overwrite."
                )
            check_free([output.path] if isinstance(output, File) else [], self.overwrite)
            output.overwrite = self.overwrite
            journal.begin(self.settings, self.overwrite)
        elif head.get("version") == 1:
            assert isinstance(output, File)
            output.overwrite = True  # A run of that format began only where it had the right.
            rest = iter(self.records)
            done = list(islice(rest, head["documents"]))
            journal.begin(self.settings, True, migration.entries(head, done, self.settings, output))
            return chain(done, rest)
        elif head and head["settings"] != self.settings:
            raise output.other_inputs()
        else:
            output.overwrite = is_stopped and head["overwrite"]
            journal.begin(self.settings, output.overwrite, journal.entries() if head else ())
        return self.records

    def _pending(
        self, records: Iterable[Record], output: Output, journal: Journal
    ) -> Iterator[Record]:
        for record, entry in output.match(self._screened(records, output), journal.entries()):
            if entry is None:
                yield record
            else:
                self._write_text(record, output, entry.size > 0 and not entry.error)
                self._count(entry.error)

    def _results(self, records: Iterator[Record]) -> Iterator[list[Result]]:
        first = next(records, None)  # With nothing to do, no model is loaded.
        with progress(None) as bar:
            for results in self.parse(chain([first], records)) if first else []:
                yield results
                bar.update(len(results))
                for result in results:
                    self._count(result.error)
                    for note in result.notes:
                        self.notes.about(str(result.record.id))(note)

    def _count(self, error: str | None) -> None:
        self.documents += 1
        if error:
            self.failed += 1
            say(error)

    def _screened(self, records: Iterable[Record], output: Output | None) -> Iterator[Record]:
        """The records, with an error on each one whose result has no place to go."""
        taken = self._taken
        for record in records:
            key, cause = None, None
            if isinstance(output, Folder):
                key = str(output.path_of(record)).casefold()  # Some file systems ignore case.
            elif self.settings["format"] in disrpt.SEGMENTATIONS:
                key = disrpt.written_id(record.id)
            if key in taken:
                cause = f"an earlier document has its id, {record.id!r}. Change one id."
            elif output and not record.error:
                cause = self._obstacle(record, output)
            if key is not None and not record.error:
                taken.add(key)
            yield replace(record, error=record.error or (cause and f"{record.place}: {cause}"))

    def _obstacle(self, record: Record, output: Output) -> str | None:
        path, text = output.path_of(record), self._text_path(record, output)
        if isinstance(output, Folder):
            if len(os.fsencode(path.name)) > 255:
                return "its id is too long for a file's name. Shorten it, or write .jsonl."
            if path.resolve() in output.inputs:
                return f"its result would replace {path}, an input. Name another output folder."
            if path.is_dir() or any(folder.is_file() for folder in path.parents):
                return f"a file or folder is in the way of {path}. Name another output folder."
            if path.exists() and not (self.resume or self.overwrite):
                return f"{path} exists. Pass --overwrite to replace it, or --resume to keep it."
        if text and text.exists() and text.read_bytes() != record.text.encode():
            if text.resolve() in output.inputs:
                return f"its text would replace {text}, an input. Name another output folder."
            if not output.overwrite:
                return f"{text} holds another text. Pass --overwrite to replace it."
        return None

    def _text_path(self, record: Record, output: Output) -> Path | None:
        """Where the raw text goes, unless it is not wanted or was read from there."""
        if not self.settings.get("with_text"):
            return None
        path = output.path_of(record).with_suffix(".txt")
        return None if record.is_path and path.resolve() == Path(record.place).resolve() else path

    def _write_text(self, record: Record, output: Output, has_result: bool) -> None:
        if has_result and (path := self._text_path(record, output)):
            write_text(path, record.text)
