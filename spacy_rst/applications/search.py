"""Finding nodes by relation."""

import warnings
from collections.abc import Sequence
from difflib import get_close_matches

from ..tree import Node, Tree
from ..tree.relations import GUM_RELATIONS, LINK_ROLES, UNATTACHED, matches, split_label


def find_relations(
    tree: Tree,
    names: Sequence[str] | None,
    nuclearity: str | None,
    min_confidence: float,
    signal: str | None,
) -> list[Node]:
    if nuclearity is not None and nuclearity.upper() not in ("NS", "SN", "NN"):
        raise ValueError(f"`nuclearity` must be 'NS', 'SN' or 'NN', not {nuclearity!r}.")
    for name in names or ():
        _check_name(tree, name)
    return [
        node
        for node in tree.nodes()
        if (names is None or any(matches(node.relation, name) for name in names))
        and (nuclearity is None or node.nuclearity == nuclearity.upper())
        and (node.confidence is None or node.confidence >= min_confidence)
        and (signal is None or _has_signal(node, signal))
    ]


def _has_signal(node: Node, wanted: str) -> bool:
    names = (name for each in node.signals for name in (each.text, each.type, each.subtype))
    return any(name.casefold().split() == wanted.casefold().split() for name in names)


def inventory(tree: Tree) -> set[str]:
    """A file may list only the relations that it uses, so some of GUM's stand for all of them."""
    relations = {split_label(label)[1].casefold() for label in tree.labels} - {UNATTACHED}
    return set(GUM_RELATIONS) if relations <= set(GUM_RELATIONS) else relations


def _check_name(tree: Tree, name: str) -> None:
    relations = inventory(tree)
    if any(matches(relation, name) for relation in (*relations, UNATTACHED)):
        return
    parts = relations | {part for relation in relations for part in relation.split("-", 1)}
    nearest = get_close_matches(name.casefold(), sorted(parts), cutoff=0.5)
    hint = f"The nearest are {', '.join(map(repr, nearest))}." if nearest else "See `tree.labels`."
    if (kind := name.casefold().removesuffix("s")) in LINK_ROLES:
        hint += f" `tree.links({kind!r})` finds the relations that mean this."
    warnings.warn(f"This tree's inventory has no relation {name!r}. {hint}", stacklevel=4)
