"""The options of the commands that read a treebank."""

from typing import Annotated

import typer

from ..applications.tables import Table
from ..tree.relabelling import BUILT_IN
from ..treebanks.loading import Loader, read_relation_map
from .console import choice

Relations = Annotated[
    str,
    typer.Option(
        help="Rename relations: 'rstdt' (its 18 classes), 'classes' (GUM's 15), or a JSON file "
        "of old and new names."
    ),
]
Unattached = Annotated[
    str,
    typer.Option(
        help="For a file that is not one tree: 'keep' it joined, 'skip' it, or 'drop' all but its "
        "largest tree (a title, say)."
    ),
]
RightFirst = Annotated[
    bool, typer.Option("--right-first", help="Attach right satellites before left ones.")
]
Text = Annotated[
    str,
    typer.Option(
        help="For spacy, json, csv and conllu: the 'raw' text if the treebank has it, or the "
        "'tree' files' own, which is often tokenised."
    ),
]
MaxTrain = Annotated[
    int, typer.Option(min=0, help="Keep only so many training documents (0: all).")
]
SkipInvalid = Annotated[bool, typer.Option("--skip-invalid", help="Go on without malformed files.")]
Heads = Annotated[
    bool, typer.Option("--heads", help="In csv, a head EDU stands for each side's text.")
]
Links = Annotated[
    bool, typer.Option("--links", help="In csv, a row for each link in place of each relation.")
]


def make_table(to: str, heads: bool, links: bool, relations: str) -> Table:
    if links and relations.casefold() in BUILT_IN:
        raise ValueError(f"Links need the fine relations. Leave out --relations {relations}.")
    if (heads or links) and to != "csv":
        raise ValueError("--heads and --links change the csv format only.")
    return Table(heads, links)


def make_loader(
    encoding: str | None, relations: str, unattached: str, right_first: bool, raw_text: bool = True
) -> Loader:
    return Loader(
        encoding=encoding,
        right_first=right_first,
        relations=read_relation_map(relations),
        unattached=choice(unattached, ("keep", "skip", "drop"), "--unattached"),
        raw_text=raw_text,
    )
