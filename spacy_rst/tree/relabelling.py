"""Renaming a tree's relations."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from .relations import UNATTACHED, join_label, relation_class, rstdt_class, split_label
from .tree import Tree

RelationMap = Callable[[str], str]
BUILT_IN = {"classes": relation_class, "rstdt": rstdt_class}


def relation_map(mapping: str | Mapping[str, str]) -> RelationMap:
    """A dict leaves the relations that it lacks as they are."""
    if isinstance(mapping, str):
        if mapping.casefold() not in BUILT_IN:
            raise ValueError(f"The relation map {mapping!r} is not 'classes', 'rstdt' or a dict.")
        return BUILT_IN[mapping.casefold()]
    if not isinstance(mapping, Mapping) or not all(
        isinstance(new, str) and new.strip() for new in mapping.values()
    ):
        raise ValueError('a relation map has old and new names, such as {"reason": "cause"}.')
    folded = {old.strip().casefold(): new.strip() for old, new in mapping.items()}
    return partial(_look_up, folded)  # It has to pickle, for worker processes.


def _look_up(folded: dict[str, str], relation: str) -> str:
    return folded.get(relation.casefold(), relation)


def rename(tree: Tree, name_of: RelationMap) -> Tree:
    def renamed(relation: str) -> str:
        return relation if relation == UNATTACHED else name_of(relation)

    labels = []
    for nuclearity, relation in map(split_label, tree.labels):
        with suppress(ValueError):  # A file's header may declare what no map knows.
            labels.append(join_label(nuclearity, renamed(relation)))
    units = [
        unit._replace(relation=unit.relation and renamed(unit.relation)) for unit in tree.units
    ]
    edges = tuple(edge._replace(relation=renamed(edge.relation)) for edge in tree._overlay.edges)
    # A link's confidence was fitted for the relation that the parser gave.
    same = (node for node in tree.nodes() if units[node._index].relation == node.relation)
    splits = {child.start_char for node in same for child in node.children[1:]}
    sure = {split: p for split, p in tree._overlay.link_confidences.items() if split in splits}
    overlay = replace(tree._overlay, edges=edges, link_confidences=sure)
    return tree._with(units=units, labels=labels, _overlay=overlay)
