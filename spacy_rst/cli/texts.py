"""The options of the commands that read texts."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..workflows.jobs.inputs import TABLES
from .console import choice

Paths = Annotated[
    list[Path],
    typer.Argument(help="Texts, JSONL or CSV files, folders of them, or - for standard input."),
]
Column = Annotated[str, typer.Option(help="The JSON key or CSV column of the text.")]
IdColumn = Annotated[
    str | None, typer.Option(help="The key or column of the id, if it is not 'id'.")
]
InputFormat = Annotated[
    str | None,
    typer.Option(help="text, jsonl, json, csv, tsv or quoted-tsv, where no suffix says so."),
]
Markup = Annotated[
    str | None,
    typer.Option(help="markdown, html, chat or none. Without it, each file's suffix decides."),
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")]


def read_kind(input_format: str | None) -> str | None:
    return input_format and choice(input_format, ("text", *TABLES), "--input-format")


def read_markup(markup: str | None, config: dict[str, Any]) -> str | None:
    """`--set markup=...` means the same, and is taken out of the settings."""
    if "markup" in config:
        markup = str(config.pop("markup")) if markup is None else markup
    return markup and choice(markup, ("markdown", "html", "chat", "text", "none"), "--markup")


def check_resume(resume: bool, overwrite: bool, output: Path | None) -> None:
    if resume and (overwrite or output is None):
        raise ValueError("--resume needs --output, and cannot go with --overwrite.")
