"""Going on with a job whose journal has format 1: one digest of all that was done."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from .inputs import Record
from .journal import Entry
from .outputs import File


def entries(
    head: dict[str, Any], done: Iterable[Record], settings: dict[str, Any], output: File
) -> list[Entry]:
    """done: the records that the journal counts. The first one's entry stands for all bytes."""
    job = [settings[key] for key in ("format", "model", "lang", "set")]
    digest, found = hashlib.sha256(json.dumps(job, sort_keys=True).encode()), list[Entry]()
    content = output.part.read_bytes()[: head["bytes"]] if output.part.exists() else b""
    if len(content) < head["bytes"]:
        raise output.cut_short(output.part)
    for n, record in enumerate(done):
        digest.update(json.dumps([record.id, record.text]).encode())
        error = "A document failed before the run was stopped." if n < head["failed"] else None
        found.append(Entry.of("", record, b"" if n else content, error))
    if digest.hexdigest() != head["digest"] or settings.get("relations") != "":
        raise output.other_inputs()
    return [] if settings["format"] == "csv" else found  # Its rows had fewer columns.
