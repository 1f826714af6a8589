"""Two analyses of one text: where they differ, and how far they agree beyond chance."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from ..tree import Node, Tree, spacing
from ..tree.relations import join_label


class Disagreement(NamedTuple):
    #: "boundary", "span" or "label".
    kind: str
    #: The EDU that starts at a boundary, or the node. None on the side that lacks it.
    first: Node | None
    second: Node | None


def _edus(tree: Tree) -> dict[int, Node]:
    at = spacing.positions(tree.text)
    return {int(at[edu.start_char]): edu for edu in tree.edus[1:]}


def _nodes(tree: Tree) -> dict[tuple[int, int], Node]:
    at = spacing.positions(tree.text).tolist()
    return {(at[node.start_char], at[node.end_char]): node for node in tree.binarize().nodes()}


def label_of(node: Node) -> str:
    return join_label(str(node.nuclearity), str(node.relation).casefold())


def disagreements(first: Tree, second: Tree) -> list[Disagreement]:
    """In text order, the smaller first."""
    found: dict[tuple[int, int], Disagreement] = {}
    ours, theirs = _edus(first), _edus(second)
    for at in ours.keys() ^ theirs.keys():
        found[at, at] = Disagreement("boundary", ours.get(at), theirs.get(at))
    our_nodes, their_nodes = _nodes(first), _nodes(second)
    for extent in our_nodes.keys() | their_nodes.keys():
        a, b = our_nodes.get(extent), their_nodes.get(extent)
        if not (a and b) or label_of(a) != label_of(b):
            found[extent] = Disagreement("label" if a and b else "span", a, b)
    return [found[extent] for extent in sorted(found)]


def kappa(decisions: Iterable[tuple[Hashable, Hashable]]) -> dict[str, Any]:
    """Cohen's kappa. It is None where chance alone would agree every time."""
    pairs = Counter(decisions)
    first, second = (Counter(pair[side] for pair in pairs.elements()) for side in (0, 1))
    total, same = pairs.total(), sum(count for (a, b), count in pairs.items() if a == b)
    chance = sum(first[value] * second[value] for value in first)
    return {
        "decisions": total,
        "agreement": same / total if total else None,
        "kappa": (same * total - chance) / (total**2 - chance) if total**2 > chance else None,
    }


def agreement(pairs: Sequence[tuple[Tree, Tree]]) -> dict[str, dict[str, Any]]:
    """A boundary is decided at each gap between words, and labels on the nodes that both have."""
    boundaries, shared = [], []
    for first, second in pairs:
        ours, theirs = _edus(first), _edus(second)
        gaps = (_gaps(first) & _gaps(second)) | ours.keys() | theirs.keys()
        boundaries += [(gap in ours, gap in theirs) for gap in gaps]
        their_nodes = _nodes(second)
        shared += [(a, their_nodes[at]) for at, a in _nodes(first).items() if at in their_nodes]
    return {
        "boundaries": kappa(boundaries),
        "nuclearity": kappa((a.nuclearity, b.nuclearity) for a, b in shared),
        "relation": kappa(
            (str(a.relation).casefold(), str(b.relation).casefold()) for a, b in shared
        ),
        "both": kappa((label_of(a), label_of(b)) for a, b in shared),
    }


def _gaps(tree: Tree) -> set[int]:
    """Where a word starts. In Chinese and Japanese, each character counts as one."""
    at = spacing.positions(tree.text)
    return set(at[spacing.word_starts(tree.text)].tolist()) - {0}
