"""Extractive summaries, by nuclearity."""

from bisect import bisect_right
from collections import defaultdict

from spacy.tokens import Span

from ..tree import Node, Tree
from ..tree.relations import is_same_unit
from ..tree.tokens import count_tokens, doc_of, own_tokens


def summarize(tree: Tree, *, max_tokens: int, sentences: bool) -> list[Span]:
    if max_tokens < 0:
        raise ValueError(f"`max_tokens` must be at least 0, not {max_tokens}.")
    if sentences and not tree.sentence_starts:
        raise ValueError("This tree has no sentences, as most files have none. Summarise by EDUs.")
    ranks, wholes = _rank(tree)
    groups: dict[object, list[Node]] = defaultdict(list)
    for edu in tree.edus:
        key = bisect_right(tree.sentence_starts, edu.start_char) if sentences else wholes[edu]
        groups[key].append(edu)

    edu_by_id = dict(enumerate(tree.edus, 1))
    heads = {edu_by_id[d.id]: edu_by_id.get(d.head) for d in tree.to_dependencies("hirao")}
    doc, chosen, taken = doc_of(tree), list[Span](), set[Node | None]([None])
    for edus in sorted(groups.values(), key=lambda edus: min(ranks[edu] for edu in edus)):
        # Without its nucleus, a clause such as "she said" is noise. A sentence stands alone.
        if chosen and not sentences and heads[edus[0]] not in taken:
            continue
        pieces = [(edus[0], edus[-1])] if sentences else [(edu, edu) for edu in edus]
        spans = [own_tokens(doc, first.start_char, last.end_char) for first, last in pieces]
        if (cost := sum(map(count_tokens, spans))) <= max_tokens:
            chosen += [span for span in spans if len(span)]
            taken.update(edus)
            max_tokens -= cost
    return sorted(chosen, key=lambda span: span.start)


def _rank(tree: Tree) -> tuple[dict[Node, tuple[int, int]], dict[Node, Node]]:
    """Each unit's rank, the lower the more central, and the `same-unit` node that it is part of.

    A rank is the satellites on the path to the root, then the depth of the nearest of them.
    """
    ranks, depths, wholes = {tree.root: (0, 0)}, {tree.root: 0}, {tree.root: tree.root}
    for node in tree.nodes():
        is_joined, satellite = is_same_unit(node.relation) or wholes[node] != node, node.satellite
        for child in node.children:
            depths[child] = depths[node] + 1
            ranks[child] = (
                (ranks[node][0] + 1, depths[child]) if child == satellite else ranks[node]
            )
            wholes[child] = wholes[node] if is_joined and child != satellite else child
    return ranks, wholes
