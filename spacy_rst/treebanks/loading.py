"""Reading a treebank's documents as training and scoring want them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .. import formats
from ..formats.faults import Report, decode, naming
from ..tree import Tree
from ..tree.relations import UNATTACHED, relation_class, rstdt_class
from .layout import Document
from .raw_text import read_raw, with_raw_text

RelationMap = Callable[[str], str]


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
        if self.unattached == "skip" and tree.relations(UNATTACHED):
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
    part = max(tree.root.children, key=lambda child: len(child.edus))
    start, end = part.start_char, part.end_char
    units = [
        unit._replace(start=unit.start - start, end=unit.end - start)
        for unit in tree.units
        if start <= unit.start and unit.end <= end
    ]
    sentences = [offset - start for offset in tree.sentence_starts if start <= offset < end]
    return Tree(part.text, units, labels=tree.labels, sentence_starts=sentences)


def rename(tree: Tree, name_of: RelationMap) -> Tree:
    units = [
        unit._replace(relation=name_of(unit.relation))
        if unit.relation not in (None, UNATTACHED)
        else unit
        for unit in tree.units
    ]
    return Tree(tree.text, units, sentence_starts=tree.sentence_starts)


def relation_map(name: str) -> RelationMap:
    """The map "rstdt" (18 classes), "classes" (GUM's 15), or a JSON file of old and new names."""
    built_in = {"rstdt": rstdt_class, "classes": relation_class}
    if name.casefold() in built_in:
        return built_in[name.casefold()]
    if not Path(name).is_file():
        raise ValueError(f"The relation map {name!r} is neither 'rstdt', 'classes' nor a file.")
    with naming(name):
        names = json.loads(decode(Path(name).read_bytes(), None))
        if not isinstance(names, dict) or not all(v and isinstance(v, str) for v in names.values()):
            raise ValueError('a relation map is one JSON object, such as {"reason": "cause"}.')
    folded = {old.strip().casefold(): new.strip() for old, new in names.items()}
    return lambda relation: folded.get(relation.casefold(), relation)
