"""Two sets of trees: analyses of the same texts, or two corpora."""

from pathlib import Path
from typing import Any, NamedTuple

from .. import formats
from ..metrics.agreement import agreement, disagreements
from ..metrics.rates import compare_rates
from ..render.comparison import Cells, Documents, agreement_cells, rate_cells
from ..tree import Tree
from ..tree.relabelling import rename
from ..treebanks import layout
from ..treebanks.loading import Loader
from .reading import load_all
from .reporting import Notes, say

Named = list[tuple[str, Tree]]


class Comparison(NamedTuple):
    documents: Documents
    cells: Cells
    figures: dict[str, Any]


def compare(first: Path, second: Path, loader: Loader, notes: Notes, *, rates: bool) -> Comparison:
    """Documents are paired by their text, whatever their names and spacing."""
    ours, theirs = (_load(path, loader, notes) for path in (first, second))
    pairs = [] if rates else _pair(ours, theirs)
    if 2 * len(pairs) < min(len(ours), len(theirs)):
        if not rates:
            say("A and B hold different texts, so their rates of each relation are compared.")
        found = compare_rates([tree for _, tree in ours], [tree for _, tree in theirs])
        plain = {name: [each._asdict() for each in row] for name, row in found.items()}
        return Comparison({}, rate_cells(found), {"rates": plain})
    paired = {id(tree) for _, *trees in pairs for tree in trees}
    if alone := [name for name, tree in ours + theirs if id(tree) not in paired]:
        notes.skip("the other side lacks its text; --rates compares whole corpora", alone)
    figures = agreement([(a, b) for _, a, b in pairs])
    documents: dict[str, list[Any]] = {}
    for name, a, b in pairs:
        documents.setdefault(name, []).extend(disagreements(a, b))
    return Comparison(documents, agreement_cells(figures), {"agreement": figures})


def _load(path: Path, loader: Loader, notes: Notes) -> Named:
    if formats.format_of(path) == "jsonl":
        trees = [(str(key), tree) for key, tree in formats.read_jsonl(path) if tree]
        trees = [(n, rename(t, loader.relations) if loader.relations else t) for n, t in trees]
    else:
        treebank = layout.find(path)
        for cause, names in treebank.skipped.items():
            notes.skip(cause, names)
        trees = [(doc.name, tree) for doc, tree in load_all(treebank.documents, loader, notes)]
    if not trees:
        notes.show()
        raise ValueError(f"Found no tree in {path}. `spacy rst parse` makes trees of texts.")
    return trees


def _pair(ours: Named, theirs: Named) -> list[tuple[str, Tree, Tree]]:
    by_text: dict[str, list[Tree]] = {}
    for _, tree in reversed(theirs):
        by_text.setdefault("".join(tree.text.split()), []).append(tree)
    found = ((name, tree, by_text.get("".join(tree.text.split()))) for name, tree in ours)
    return [(name, tree, others.pop()) for name, tree, others in found if others]
