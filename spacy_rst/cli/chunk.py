"""`spacy rst chunk`"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..formats import format_of, json_tree
from ..splitter import Splitter
from ..workflows.jobs import outputs, worker
from ..workflows.jobs.inputs import Inputs, Record
from ..workflows.jobs.job import Job
from ..workflows.language import language_hint
from ..workflows.reporting import Notes
from .console import Encoding, Overwrite
from .pipeline import Device, Lang, Model, Settings, journal_settings, read_settings
from .texts import (
    Column,
    IdColumn,
    InputFormat,
    Markup,
    Paths,
    Resume,
    check_resume,
    read_kind,
    read_markup,
)


def chunk(
    paths: Paths,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .jsonl file.")] = None,
    max_tokens: Annotated[int, typer.Option(min=1, help="The most that a chunk may count.")] = 200,
    overlap: Annotated[
        int, typer.Option(min=0, help="How much of the chunk before to repeat.")
    ] = 0,
    count: Annotated[
        str,
        typer.Option(help="What counts: tokens, characters, or a hub tokenizer's pieces."),
    ] = "tokens",
    markup: Markup = None,
    model: Model = "auto",
    lang: Lang = "en",
    column: Column = "text",
    id_column: IdColumn = None,
    input_format: InputFormat = None,
    settings: Settings = None,
    device: Device = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
    resume: Resume = False,
) -> None:
    """Cut texts into chunks for retrieval, and write a line of JSON for each."""
    check_resume(resume, overwrite, output)
    if output and format_of(output) != "jsonl":
        raise ValueError(f"Chunks are written as JSONL. Give {output} the suffix .jsonl.")
    notes, config = Notes(), read_settings(settings, device)
    records = Inputs(
        paths,
        encoding=encoding,
        kind=read_kind(input_format),
        column=column,
        id_column=id_column,
        output=output,
        markup=read_markup(markup, config),
        notes=notes,
    )
    splitter = Splitter(
        max_tokens=max_tokens,
        length=_length(count),
        overlap=overlap,
        model=model,
        lang=lang,
        config=config,
    )

    def result_of(record: Record) -> worker.Result:
        if record.error:
            return worker.Result(record, error=record.error)
        chunks = splitter.split(record.text, markup=record.markup)
        rows = ({"id": record.id, "chunk": n, **asdict(each)} for n, each in enumerate(chunks))
        hint = language_hint(record.text, lang.lower()) if chunks else "there is no text"
        content = "".join(map(json_tree.to_line, rows)).encode()
        return worker.Result(record, content, notes=[hint] if hint else [])

    def split_all(pending: Iterable[Record]) -> Iterator[list[worker.Result]]:
        return (list(map(result_of, batch)) for batch in worker.batches(pending))

    options = {"format": "chunks", "max_tokens": max_tokens, "overlap": overlap, "count": count}
    options |= journal_settings(model, lang, config, with_weights=bool(output))
    job = Job(records, split_all, options, notes, resume=resume, overwrite=overwrite)
    job.run(outputs.File(output, b"", records.files) if output else None)


def _length(count: str) -> Callable[[str], int] | None:
    if count.lower() in ("tokens", "characters"):
        return len if count.lower() == "characters" else None
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(count)
    return lambda text: len(tokenizer(text, verbose=False)["input_ids"])
