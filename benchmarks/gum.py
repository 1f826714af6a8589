"""GUM's documents, with the genres and summaries that converting them leaves behind."""

import re
from pathlib import Path
from typing import NamedTuple

from spacy_rst import Tree
from spacy_rst.treebanks import layout
from spacy_rst.treebanks.loading import Loader


class Document(NamedTuple):
    genre: str
    tree: Tree
    #: Those that people wrote.
    summaries: list[str]


def read_split(gum: Path, split: str) -> list[Document]:
    treebank, documents = layout.find(gum), []
    layout.assign_splits(treebank)
    for document in treebank.documents:
        genre = document.name.split("_")[1]
        if document.split == split and genre != "reddit" and document.raw:
            header = document.raw.read_text(encoding="utf-8")
            summaries = re.findall(r"(?m)^# meta::summary\d+ = \(human\d*\) (.*)", header)
            tree = Loader().load(document, lambda cause: None)
            documents.append(Document(genre, tree, summaries))
    return documents
