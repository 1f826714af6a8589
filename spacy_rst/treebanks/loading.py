"""Reading a treebank's documents as training and scoring want them."""

import json
from dataclasses import dataclass
from pathlib import Path

from .. import formats
from ..formats.faults import Report, decode, naming
from ..tree import Tree
from ..tree.relabelling import BUILT_IN, RelationMap, relation_map, rename
from ..tree.relations import UNATTACHED
from .layout import Document
from .raw_text import read_raw, with_raw_text


class Skipped(Exception):
    """A document is sound, but of no use here. The message says why."""


@dataclass
class Loader:
    encoding: str | None = None
    right_first: bool = False
    relations: RelationMap | None = None
    #: What to do with a document that is not one tree: "keep", "skip", or "drop" its lesser parts.
    unattached: str = "keep"
    raw_text: bool = True
    skip_masked: bool = True

    def load(self, document: Document, report: Report) -> Tree:
        tree = formats.load(
            document.path, report, encoding=self.encoding, right_first=self.right_first
        )
        if self.skip_masked and is_masked(tree):
            raise Skipped("underscores stand in place of its text")
        if self.raw_text and document.raw and formats.format_of(document.path) != "json":
            raw, starts = read_raw(
                document.raw, has_lines=document.has_lines, encoding=self.encoding
            )
            tree = with_raw_text(tree, raw, starts, report)
        if self.unattached == "skip" and any(unit.relation == UNATTACHED for unit in tree.units):
            raise Skipped("it is not one tree")
        if self.unattached == "drop" and tree.root.relation == UNATTACHED:
            report("only the largest of its trees was kept")
            tree = largest_part(tree)
        with naming(document.path):
            return rename(tree, self.relations) if self.relations else tree


def is_masked(tree: Tree) -> bool:
    """Whether the text is withheld, as that of GUM's Reddit documents is."""
    return 2 * tree.text.count("_") > len("".join(tree.text.split()))


def largest_part(tree: Tree) -> Tree:
    return tree._subtree(max(tree.root.children, key=lambda child: len(child.edus)))


def read_relation_map(name: str) -> RelationMap | None:
    """The map "rstdt" (18 classes), "classes" (GUM's 15), or a JSON file of old and new names."""
    if name.casefold() in ("", "none", *BUILT_IN):
        return BUILT_IN.get(name.casefold())
    if not Path(name).is_file():
        raise ValueError(f"The relation map {name!r} is neither 'rstdt', 'classes' nor a file.")
    with naming(name):
        return relation_map(json.loads(decode(Path(name).read_bytes(), None)))
