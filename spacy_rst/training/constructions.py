"""Short labelled texts in a compact file, and splicing them into others."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..formats.faults import naming
from ..tree import Tree, Unit
from ..tree.overlay import Extent
from ..tree.relations import split_label

#: What joins texts that have nothing to do with each other.
UNRELATED = "NN:joint-other"


def read_constructions(path: Path) -> list[Tree]:
    """assets/constructions.txt describes its format."""
    trees, shape = [], None
    for n, line in enumerate(map(str.strip, path.read_text(encoding="utf-8-sig").splitlines()), 1):
        with naming(f"{path}, line {n}"):
            if re.match(r'\[\s*"', line):
                shape = json.loads(line)
            elif line and not line.startswith("#"):
                trees.append(_tree(shape, [edu.strip() for edu in line.split("|")]))
    return trees


def _tree(shape: Any, edus: list[str]) -> Tree:
    leaves, start = [], 0
    for edu in edus:
        leaves.append(Unit(start, start + len(edu)))
        start += len(edu) + 1
    nodes = []

    def extent(item: Any) -> Extent:
        if item in range(len(leaves)):
            return leaves[item][:2]
        if not isinstance(item, list) or len(item) < 3:
            raise ValueError("the tree in brackets above it does not fit its EDUs.")
        children = list(map(extent, item[1:]))
        nodes.append(Unit(children[0][0], children[-1][1], *split_label(str(item[0]))))
        return nodes[-1][:2]

    extent(shape)
    later = (leaf.start for leaf, last in zip(leaves[1:], edus, strict=False) if last[-1:] in ".?!")
    return Tree(" ".join(edus), leaves + nodes, sentence_starts=[0, *later])


def spliced(trees: Sequence[Tree], gap: str) -> Tree:
    """Several texts as one. Signals do not carry over."""
    units, sentences, text = list[Unit](), list[int](), ""
    for tree in trees:
        text += gap * bool(text)
        units += [u._replace(start=u.start + len(text), end=u.end + len(text)) for u in tree.units]
        sentences += [start + len(text) for start in tree.sentence_starts or [0]]
        text += tree.text
    return Tree(
        text, [*units, Unit(0, len(text), *split_label(UNRELATED))], sentence_starts=sentences
    )
