"""A tree as dependencies between EDUs."""

from typing import Literal, NamedTuple, get_args

from .node import Node
from .tree import Tree

Convention = Literal["li", "chain", "hirao"]


class Dependency(NamedTuple):
    """An EDU and its head. Ids count from 1; a root has head 0, and no relation or nuclearity."""

    id: int
    head: int
    relation: str | None
    #: Of the node that links the two: "NS", "SN" or "NN".
    nuclearity: str | None
    #: How many nodes the head EDU already heads when this one attaches. It restores the nesting.
    height: int
    text: str


def to_dependencies(tree: Tree, convention: Convention) -> list[Dependency]:
    if convention not in get_args(Convention):
        raise ValueError(f"The convention must be 'li', 'chain' or 'hirao', not {convention!r}.")
    tree = nary(tree)
    edus = tree.edus
    #: The id of each unit's first head EDU, and the number of nodes from there up to the unit.
    heads = {edu: (n, 0) for n, edu in enumerate(edus, 1)}
    for node in reversed(tree.nodes()):
        head, height = heads[node.nuclei[0]]
        heads[node] = head, height + 1

    links: dict[Node, tuple[int, str | None, str | None, int]] = {tree.root: (0, None, None, 0)}
    for node in tree.nodes():
        nuclei = node.nuclei
        links[nuclei[0]] = links[node]
        others = [node.satellite] if node.satellite else nuclei[1:]
        for previous, child in zip(nuclei, others, strict=False):
            head, height = heads[previous if convention == "chain" else nuclei[0]]
            shares_head = convention == "hirao" and node.nuclearity == "NN"
            links[child] = (
                links[node] if shares_head else (head, node.relation, node.nuclearity, height)
            )
    return [Dependency(n, *links[edu], edu.text) for n, edu in enumerate(edus, 1)]


def nary(tree: Tree) -> Tree:
    """A parser's tree flattened, since it is binary of necessity; a treebank's as it was nested."""
    is_parsed = any(unit.confidence is not None for unit in tree.units)
    return tree.flatten() if is_parsed else tree
