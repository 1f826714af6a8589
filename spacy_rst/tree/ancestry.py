"""What lies above each unit, found in one pass, since a long list makes a deep tree."""

from typing import NamedTuple

from .node import Node
from .relations import is_same_unit
from .tree import Tree


class Ancestry(NamedTuple):
    depth: int
    #: The satellites on the path to the root, the unit included.
    satellites: int
    #: The highest `same-unit` node that the unit is, or is reached from through nuclei alone.
    whole: Node | None


def ancestries(tree: Tree) -> list[Ancestry]:
    """One for each of `tree.units`."""
    found: list[Ancestry] = []
    for n, parent in enumerate(tree._parents):
        node = Node(tree, n)
        depth, satellites, whole = Ancestry(-1, 0, None) if parent is None else found[parent]
        if node.is_satellite:
            satellites, whole = satellites + 1, None
        whole = whole or (node if is_same_unit(node.relation) else None)
        found.append(Ancestry(depth + 1, satellites, whole))
    return found
