"""`spacy rst parse`"""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..formats import format_of
from ..treebanks.loading import read_relation_map
from ..workflows.jobs import inputs, outputs, worker
from ..workflows.jobs.cluster import map_on_ray
from ..workflows.jobs.job import Job
from ..workflows.jobs.processes import map_on_processes
from ..workflows.reporting import Notes
from .console import Encoding, Overwrite, choice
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
from .treebank import Heads, Links, Relations, make_table

#: How much larger a batch is on a GPU.
GPU_SCALE = 10


def parse(
    paths: Paths,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file whose suffix is a format, or a folder."),
    ] = None,
    to: Annotated[
        str | None, typer.Option("--format", "-f", help=f"{', '.join(worker.FORMATS)}.")
    ] = None,
    model: Model = "auto",
    lang: Lang = "en",
    column: Column = "text",
    id_column: IdColumn = None,
    input_format: InputFormat = None,
    markup: Markup = None,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Write NAME.txt beside each rs3, rs4, dis or rsd.")
    ] = False,
    heads: Heads = False,
    links: Links = False,
    relations: Relations = "",
    settings: Settings = None,
    device: Device = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
    resume: Resume = False,
    ray: Annotated[
        str | None, typer.Option(help="Run on Ray: 'local', 'auto', or a cluster's address.")
    ] = None,
    workers: Annotated[
        int, typer.Option(min=0, help="The processes that parse (0: one, or two with --ray).")
    ] = 0,
) -> None:
    """Parse texts. A bad document is reported, the rest go on, and the exit status is 1."""
    notes, config = Notes(), read_settings(settings, device)
    to_folder = (to or "json").lower().removeprefix(".")
    records = inputs.Inputs(
        paths,
        encoding=encoding,
        kind=read_kind(input_format),
        markup=read_markup(markup, config),
        column=column,
        id_column=id_column,
        output=output,
        output_suffix=_suffix(to_folder),
        notes=notes,
    )
    to, is_folder = _plan(output, to, records.are_several)
    titled = records.are_several and not is_folder and to == "tree"
    check_resume(resume, overwrite, output)
    if with_text and (output is None or to not in ("rs3", "rs4", "dis", "rsd")):
        raise ValueError("--with-text needs --output, and the format rs3, rs4, dis or rsd.")
    shape = worker.Shape(
        to, titled, make_table(to, heads, links, relations), read_relation_map(relations)
    )

    def parse_all(pending: Iterable[inputs.Record]) -> Iterable[list[worker.Result]]:
        use_gpu = str(config.get("device")).startswith("cuda")
        batches = worker.batches(pending, scale=GPU_SCALE if use_gpu else 1)
        make = partial(worker.make_worker, model, lang, config, shape)
        if ray:
            return map_on_ray(make, batches, address=ray, workers=workers or 2, use_gpu=use_gpu)
        return (
            map_on_processes(make, batches, workers=workers)
            if workers > 1
            else map(make(), batches)
        )

    options = {"format": to, "titled": titled, "with_text": with_text, **asdict(shape.table)}
    options["relations"] = (
        Path(relations).read_bytes().hex() if Path(relations).is_file() else relations
    )
    parser = journal_settings(model, lang, config, with_weights=bool(output))
    job = Job(records, parse_all, options | parser, notes, resume=resume, overwrite=overwrite)
    if output and is_folder:
        job.run(outputs.Folder(output, shape.header, records.files, _suffix(to)))
    else:
        job.run(outputs.File(output, shape.header, records.files) if output else None, shape.header)


def _suffix(to: str) -> str:
    return "txt" if to == "tree" else to


def _plan(output: Path | None, to: str | None, several: bool) -> tuple[str, bool]:
    """The format, and whether the output is a folder."""
    suffix = "" if output is None or output.is_dir() else format_of(output)
    named = "tree" if suffix == "txt" else suffix if suffix in worker.FORMATS else None
    if suffix and not named and not to:
        raise ValueError(f"{output} names no format. Pass --format: {', '.join(worker.FORMATS)}.")
    is_folder = output is not None and not named and (not suffix or several)
    to = choice(to or named or ("json" if is_folder else "tree"), worker.FORMATS, "--format")
    if to == "json" and (named == "jsonl" or (several and output is None)):
        to = "jsonl"
    if named and named != to and suffix != "txt":
        raise ValueError(f"--format is {to}, but the output is named {output}. Change one.")
    if several and not is_folder and to not in worker.STREAMS:
        raise ValueError(
            f"A {to} file holds one document. Name a folder with --output, or write one of "
            f"{', '.join(worker.STREAMS)}."
        )
    return to, is_folder
