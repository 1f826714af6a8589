"""GUM's documents, with the genres and summaries that converting them leaves behind."""

import re
from pathlib import Path
from typing import NamedTuple

import typer

from spacy_rst import Tree
from spacy_rst.treebanks import layout
from spacy_rst.treebanks.loading import Loader


class Document(NamedTuple):
    genre: str
    tree: Tree
    #: Those that people wrote.
    summaries: list[str]
    #: For each sentence, the blocks that start with it, as in "list (5 s) | item (2 s)".
    blocks: list[str]


def read_splits(gum: Path, splits: str) -> list[Document]:
    """splits: with commas between them."""
    treebank, documents = layout.find(gum), []
    layout.assign_splits(treebank, print)
    for document in treebank.documents:
        genre = document.name.split("_")[1]
        if document.split in splits.split(",") and genre != "reddit" and document.raw:
            header = document.raw.read_text(encoding="utf-8")
            summaries = re.findall(r"(?m)^# meta::summary\d+ = \(human\d*\) (.*)", header)
            blocks = re.findall(r"(?m)^(?:# newpar_block = (.*)\n(?:#.*\n)*?)?# text =", header)
            tree = Loader().load(document, lambda cause: None)
            documents.append(Document(genre, tree, summaries, blocks))
    return documents


def check_genres(genres: str, documents: list[Document]) -> set[str]:
    """The genres in a list with commas. Each must have a document."""
    named, known = set(genres.lower().replace(",", " ").split()), {d.genre for d in documents}
    if unknown := named - known:
        raise typer.BadParameter(f"{min(unknown)} is none of {', '.join(sorted(known))}.")
    return named
