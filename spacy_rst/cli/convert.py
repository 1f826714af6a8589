"""`spacy rst convert`"""

from pathlib import Path
from typing import Annotated

import typer

from .. import formats
from ..formats.disrpt import SEGMENTATIONS
from ..workflows import conversion
from .console import Encoding, Overwrite, choice
from .treebank import (
    Heads,
    Links,
    MaxTrain,
    Relations,
    RightFirst,
    SkipInvalid,
    Text,
    Unattached,
    make_loader,
    make_table,
)


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Tree files, or treebanks' folders.")],
    output: Annotated[Path, typer.Argument(help="A folder, or a file whose suffix is a format.")],
    to: Annotated[
        str | None,
        typer.Option(
            help="rs3, rs4, dis, rsd, json, tok, conllu, csv, or spacy for training data."
        ),
    ] = None,
    lang: Annotated[str, typer.Option(help="The tokenizer's language for .spacy files.")] = "en",
    relations: Relations = "",
    unattached: Unattached = "keep",
    right_first: RightFirst = False,
    text: Text = "raw",
    max_train: MaxTrain = 0,
    skip_invalid: SkipInvalid = False,
    heads: Heads = False,
    links: Links = False,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Convert trees between formats, or into training data with train, dev and test splits."""
    targets = (*formats.WRITTEN, *SEGMENTATIONS, "csv", "spacy")
    is_file = formats.format_of(output) in targets and not output.is_dir()
    if to is None and not is_file:
        raise ValueError(
            f"Name a format with --to, or by the output's suffix: {', '.join(targets)}."
        )
    to = choice(to or output.suffix, targets, "--to")
    if is_file and to != formats.format_of(output):
        raise ValueError(f"--to is {to}, but the output is named {output.name}. Change one.")
    if all(formats.format_of(path) in SEGMENTATIONS and path.is_file() for path in inputs):
        file = output if is_file else None
        return conversion.convert_segmentations(inputs, file, encoding, overwrite)

    holds_text = to in ("spacy", "json", "conllu", "csv")
    wants_raw = choice(text, ("raw", "tree"), "--text") == "raw" and holds_text
    conversion.convert(
        inputs,
        output,
        to,
        make_loader(encoding, relations, unattached, right_first, wants_raw),
        lang=lang,
        is_file=is_file,
        table=make_table(to, heads, links, relations),
        max_train=max_train,
        skip_invalid=skip_invalid,
        overwrite=overwrite,
    )
