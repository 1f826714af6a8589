"""`spacy rst compare`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..files import check_free, write_text
from ..render.comparison import to_list, to_page
from ..workflows import comparison
from ..workflows.reporting import Notes, say
from .console import Encoding, Overwrite, choice
from .treebank import Relations, RightFirst, Unattached, make_loader

Trees = Annotated[Path, typer.Argument(help="A tree, a folder of trees, or parsed JSONL.")]


def compare(
    a: Trees,
    b: Trees,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An .html page, or a .json file of the figures."),
    ] = None,
    rates: Annotated[
        bool,
        typer.Option("--rates", help="Compare the rates of relations, even on the same texts."),
    ] = False,
    relations: Relations = "",
    unattached: Unattached = "keep",
    right_first: RightFirst = False,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """List where two analyses of the same texts differ, or compare two corpora's relations."""
    kind = output and choice(output.suffix, ("html", "json"), "The output's suffix")
    check_free([output] if output else [], overwrite)
    loader, notes = make_loader(encoding, relations, unattached, right_first), Notes()
    documents, cells, figures = comparison.compare(a, b, loader, notes, rates=rates)
    notes.show()
    typer.echo(to_list({} if kind == "html" else documents, cells).encode())
    if output and kind == "html":
        write_text(output, to_page((str(a), str(b)), documents, cells))
    elif output:
        write_text(output, json.dumps(figures, indent=1, ensure_ascii=False) + "\n")
    if output:
        say(f"Wrote {output}.")
