"""`spacy rst parse`"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from ..files import check_free
from ..formats import format_of
from ..workflows.jobs import inputs, outputs, worker
from ..workflows.pipelines import load_pipeline
from ..workflows.reporting import Notes, progress, say
from .console import Encoding, Overwrite, choice
from .pipeline import Device, Lang, Model, Settings, read_settings

#: How much larger a batch is on a GPU.
GPU_SCALE = 10


def parse(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Texts, JSONL or CSV files, folders of them, or - for standard input."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file whose suffix is a format, or a folder."),
    ] = None,
    to: Annotated[
        str | None, typer.Option("--format", "-f", help=f"{', '.join(worker.FORMATS)}.")
    ] = None,
    model: Model = "auto",
    lang: Lang = "en",
    column: Annotated[str, typer.Option(help="The JSON key or CSV column of the text.")] = "text",
    id_column: Annotated[
        str | None, typer.Option(help="The key or column of the id, if it is not 'id'.")
    ] = None,
    input_format: Annotated[
        str | None, typer.Option(help="text, jsonl, json, csv or tsv, where no suffix says so.")
    ] = None,
    settings: Settings = None,
    device: Device = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
    ray: Annotated[
        str | None, typer.Option(help="Run on Ray: 'local', 'auto', or a cluster's address.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="With --ray, the models that run.")] = 2,
) -> None:
    """Parse texts. A bad document is reported, the rest go on, and the exit status is 1."""
    notes, config = Notes(), read_settings(settings, device)
    records = inputs.Inputs(
        paths,
        encoding=encoding,
        kind=input_format and choice(input_format, ("text", *inputs.TABLES), "--input-format"),
        column=column,
        id_column=id_column,
        output=output,
        skipped=lambda name: notes.skip("its suffix is not that of a text", [name]),
    )
    several = records.are_several
    to, is_folder = _plan(output, to, several)
    if resume and (overwrite or output is None):
        raise ValueError("--resume needs --output, and cannot go with --overwrite.")
    if output is None:
        sink = outputs.Output(worker.header(to))
    elif is_folder:
        suffix = "txt" if to == "tree" else to
        sink = outputs.Folder(
            output, suffix, worker.header(to), records.files, resume=resume, overwrite=overwrite
        )
    elif output.resolve() in records.files:
        raise ValueError(f"{output} is an input. Name another output.")
    else:
        part, _ = outputs.File.scratch_files(output)
        if resume and output.exists() and not part.exists():
            return say(f"{output} is complete.")
        if part.exists() and not (resume or overwrite):
            raise FileExistsError(f"A stopped run left {part}. Pass --resume, or --overwrite.")
        check_free([output], overwrite or resume)
        job = [to, model, lang, {key: config[key] for key in config if key != "device"}]
        sink = outputs.File(output, worker.header(to), job, resume=resume)

    def make_worker() -> worker.Worker:
        pipeline = load_pipeline(model, lang, config)
        return worker.Worker(*pipeline, to, titled=several and not is_folder)

    use_gpu = str(config.get("device")).startswith("cuda")
    batches = worker.batches(sink.pending(records), scale=GPU_SCALE if use_gpu else 1)
    done: Iterable[list[worker.Result]]
    if ray:
        from ..workflows.jobs.cluster import map_on_ray

        done = map_on_ray(make_worker, batches, address=ray, workers=workers, use_gpu=use_gpu)
    else:
        done = map(make_worker(), batches)
    failed = sink.failed_before
    try:
        with progress(None) as bar:
            for results in done:
                sink.write(results)
                bar.update(len(results))
                for result in results:
                    for note in result.notes:
                        notes.about(str(result.record.id))(note)
                    if result.error:
                        say(result.error)
                        failed += 1
        sink.finish()
    finally:
        notes.show()
    if failed:
        raise ValueError(f"Documents that failed: {failed}.")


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
