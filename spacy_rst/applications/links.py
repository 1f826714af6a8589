"""Links: what causes what, and who says what, whichever relation puts it so."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from ..tree import Node, Tree
from ..tree.relations import LINK_ROLES, link_of
from .quotations import Quotations
from .search import inventory

#: Classes that hold links, but do not say which side is which, or which nodes are links.
_TOO_COARSE = {"causal", "cause", "purpose", "enablement", "condition", "contrast"}


@dataclass(frozen=True)
class Link:
    kind: str
    #: The two sides, by the names of their roles.
    roles: dict[str, Node]
    node: Node
    #: The probability that such a link joins the two sides' head EDUs. None in a treebank's tree.
    confidence: float | None
    #: Whether the source denies, doubts or does not say the content.
    negated: bool


def find_links(tree: Tree, kind: str | None, min_confidence: float) -> list[Link]:
    if kind is not None and str(kind).casefold() not in LINK_ROLES:
        raise ValueError(f"The kinds of link are {', '.join(LINK_ROLES)}, and not {kind!r}.")
    links = all_links(tree)
    relations = inventory(tree)
    kinds = {link[0] for relation in relations if (link := link_of("NS", relation))}
    if (kind.casefold() not in kinds) if kind else (not kinds or relations & _TOO_COARSE):
        warnings.warn(
            "Links come from GUM's fine relations, and this tree lacks some. Map its own, as in "
            "`tree.relabel({'cause': 'causal-cause'}).links()`.",
            stacklevel=3,
        )
    return [
        link
        for link in links
        if (kind is None or link.kind == kind.casefold())
        and (link.confidence is None or link.confidence >= min_confidence)
    ]


def all_links(tree: Tree) -> list[Link]:
    links = list(node_links(tree))
    links += _continued([link for link in links if link.kind == "attribution"], tree)
    return sorted(
        links, key=lambda link: sorted(side._head.start_char for side in link.roles.values())
    )


def node_links(tree: Tree) -> Iterator[Link]:
    """The links between a node's children, parents first."""
    for node in tree.nodes():
        if found := link_of(str(node.nuclearity), str(node.relation)):
            kind, first = found
            negated = str(node.relation).casefold() == "attribution-negative"
            for pair in pairwise(node.children):
                roles = dict(zip(LINK_ROLES[kind], (pair[first], pair[1 - first]), strict=True))
                confidence = tree._overlay.link_confidences.get(pair[1].start_char, node.confidence)
                yield Link(kind, roles, node, confidence, negated)


def _continued(attributions: list[Link], tree: Tree) -> list[Link]:
    """A speaker who is named between two quotations says both."""
    quotations, links = Quotations(tree), []
    for link in attributions:
        quotations.claim(link.roles["source"], link.roles["content"])
    for link in attributions:
        for unit in quotations.take_rest(link.roles["source"], link.roles["content"]):
            links.append(replace(link, roles={**link.roles, "content": unit}))
    return links
