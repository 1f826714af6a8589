"""The reading view: the text as typed, in pieces that the page's script lights up."""

import json
from itertools import pairwise
from typing import Any

from ..applications.links import all_links
from ..tree import Node, Tree
from ..tree.relations import LINK_ROLES
from .text import as_typed, one_line, preview

_ROLES = {"NS": ("nucleus", "satellite"), "NN": ("first", "second")}


def reading_view(tree: Tree) -> tuple[str, str]:
    """The text's HTML, and JSON of the links and relations, which name its pieces by number."""
    tree = tree.binarize()
    ranges = [unit[:2] for unit in tree.units]
    ranges += [piece for tie in tree._overlay.ties for piece in tie.signal.ranges]
    cuts = sorted({edge for piece in ranges for edge in piece})
    number = {cut: n for n, cut in enumerate(cuts)}

    def side(role: str, unit: Node) -> dict[str, Any]:
        return {
            "role": role,
            "pieces": [number[unit.start_char], number[unit.end_char]],
            "head": [number[unit._head.start_char], number[unit._head.end_char]],
            "text": one_line(preview(unit if len(unit._edu_range) <= 3 else unit._head, 160)),
        }

    def item(node: Node, roles: dict[str, Node], confidence: float | None) -> dict[str, Any]:
        return {
            "relation": one_line(str(node.relation)),
            "confidence": confidence,
            "sides": [side(*pair) for pair in roles.items()],
            "signals": [[number[a], number[b]] for each in node.signals for a, b in each.ranges],
        }

    links: dict[str, list[Any]] = {kind: [] for kind in LINK_ROLES}
    for link in all_links(tree):
        links[link.kind].append(item(link.node, link.roles, link.confidence))
    relations: dict[str, list[Any]] = {}
    for node in sorted(tree.nodes(), key=lambda node: node.children[1].start_char):
        roles = _ROLES["NS" if node.satellite else "NN"]
        sides = [node.nuclei[0], node.satellite or node.nuclei[1]]
        found = item(node, dict(zip(roles, sides, strict=True)), node.confidence)
        relations.setdefault(found["relation"], []).append(found)
    groups = [["Links", list(links.items())], ["Relations", sorted(relations.items())]]
    pieces = (f"<span>{as_typed(tree.text[start:end])}</span>" for start, end in pairwise(cuts))
    return "".join(pieces), json.dumps(groups, separators=(",", ":")).replace("<", "\\u003c")
