"""A long text's diagram as panels that each fit a screen. A folded unit opens the next panel."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from ..tree import Node, Tree, spacing
from ..tree.dependencies import nary
from .svg import draw

COLUMNS = 7


def panels(tree: Tree) -> Iterator[str]:
    """HTML for each panel, the top one first. Each unit is drawn unfolded once."""
    tree = _narrowed(nary(tree))
    breaks = spacing.paragraph_starts(tree.text), tree.sentence_starts

    def level(unit: Node) -> int:
        """2 for several paragraphs, 1 for several sentences, and 0 for less."""
        has = [bisect_right(at, unit.start_char) < bisect_left(at, unit.end_char) for at in breaks]
        return 2 if has[0] else int(has[1])

    waiting = [tree.root]
    while waiting:
        top = waiting.pop()
        least = min(level(top), 1) if len(top._edu_range) > COLUMNS else 0
        leaves = top.children
        while options := [
            leaf
            for leaf in leaves
            if level(leaf) >= least and 0 < len(leaf.children) <= COLUMNS + 1 - len(leaves)
        ]:
            largest = max(options, key=lambda leaf: (level(leaf), len(leaf._edu_range)))
            leaves = [leaf for leaf in leaves if leaf != largest] + largest.children
        folded = [leaf for leaf in leaves if not leaf.is_edu]
        hidden = " hidden" * (top != tree.root)
        yield f'<div class="panel" id="panel-{top._index}"{hidden}>{draw(top, folded)}</div>'
        waiting += folded


def _narrowed(tree: Tree) -> Tree:
    """A list that has more items than a panel has columns goes on in a node of its own."""
    tails = [
        tree.units[node._index]._replace(start=child.start_char, confidence=None)
        for node in tree.nodes()
        if len(node.children) > COLUMNS
        for child in node.children[COLUMNS - 1 : -1 : COLUMNS - 1]
    ]
    return tree._with(units=[*tree.units, *tails])
