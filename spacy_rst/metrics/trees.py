"""Parseval, RST-Parseval and segmentation F1, and the worth of the nodes' confidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from ..tree import Tree, spacing
from ..tree.relations import relation_class
from .tallies import Pair, Tally, calibration_error

#: From a constituent's start and end to its nuclearity and relation.
Constituents = dict[tuple[int, int], tuple[str, str]]


def parseval_constituents(tree: Tree | None) -> Constituents:
    """The internal nodes of the binary tree (Morey et al. 2017), parents first."""
    if tree is None:
        return {}
    at = spacing.positions(tree.text).tolist()
    return {
        (at[start], at[end]): (nuclearity, relation.casefold())
        for start, end, nuclearity, relation, _ in tree.binarize().units
        if nuclearity and relation
    }


def rst_parseval_constituents(tree: Tree | None) -> Constituents:
    """Every node but the root, with its role and its relation to its parent (Marcu 2000)."""
    if tree is None:
        return {}
    at = spacing.positions(tree.text).tolist()
    constituents = {}
    for node in tree.binarize().nodes():
        for child, role in zip(node.children, str(node.nuclearity), strict=True):
            relation = "span" if role == "N" and node.nuclearity != "NN" else str(node.relation)
            constituents[at[child.start_char], at[child.end_char]] = (role, relation.casefold())
    return constituents


def tallies(
    gold: Constituents, predicted: Constituents, *, name_of: Callable[[str], str] = str
) -> dict[str, Tally]:
    """Span, Nuclearity, Relation and Full for one document."""
    views: dict[str, Callable[[str, str], Any]] = {
        "span": lambda nuclearity, relation: None,
        "nuclearity": lambda nuclearity, relation: nuclearity,
        "relation": lambda nuclearity, relation: name_of(relation),
        "full": lambda nuclearity, relation: (nuclearity, name_of(relation)),
    }

    def seen(side: Constituents, view: Callable[[str, str], Any]) -> set[Any]:
        return {(span, view(*label)) for span, label in side.items()}

    return {name: Tally.of(seen(gold, view), seen(predicted, view)) for name, view in views.items()}


def segmentation(gold: Tree, predicted: Tree | None, *, inside_sentences: bool = False) -> Tally:
    def boundaries(tree: Tree | None) -> set[int]:
        if tree is None:
            return set()
        return set(spacing.positions(tree.text)[[e.start_char for e in tree.edus[1:]]].tolist())

    sentences = list(gold.sentence_starts) if inside_sentences else []
    excluded = set(spacing.positions(gold.text)[sentences].tolist())
    return Tally.of(boundaries(gold) - excluded, boundaries(predicted) - excluded)


def score_trees(pairs: Sequence[Pair]) -> dict[str, Any]:
    for gold, predicted in pairs:
        if predicted is not None:
            spacing.check_same_text(gold.text, predicted.text)
    nodes = [(parseval_constituents(gold), parseval_constituents(other)) for gold, other in pairs]
    children = [(rst_parseval_constituents(g), rst_parseval_constituents(p)) for g, p in pairs]
    inside = [
        segmentation(*pair, inside_sentences=True) for pair in pairs if pair[0].sentence_starts
    ]
    return {
        "documents": len(pairs),
        "segmentation": {
            "all": Tally.total(segmentation(*pair) for pair in pairs).f,
            "inside_sentences": Tally.total(inside).f if inside else None,
        },
        "parseval": _averages(nodes),
        "rst_parseval": _averages(children),
        "relations": _by_relation(nodes),
        "confusion": _confusion(nodes),
        "confidence": _confidence(pairs),
    }


def _averages(documents: Sequence[tuple[Constituents, Constituents]]) -> dict[str, Any]:
    averages = {}
    for labels, name_of in (("fine", str), ("classes", relation_class)):
        rows = [tallies(*document, name_of=name_of) for document in documents]
        averages[labels] = {
            "micro": {metric: Tally.total(row[metric] for row in rows).f for metric in rows[0]},
            "macro": {metric: fmean(row[metric].f for row in rows) for metric in rows[0]},
        }
    return averages


def _by_relation(documents: Sequence[tuple[Constituents, Constituents]]) -> dict[str, Any]:
    """Full precision, recall and F1 of each relation, the most frequent first."""
    found: dict[str, tuple[set[Any], set[Any]]] = defaultdict(lambda: (set(), set()))
    for n, document in enumerate(documents):
        for side, constituents in enumerate(document):
            for span, (nuclearity, relation) in constituents.items():
                found[relation][side].add((n, span, nuclearity))
    ranked = sorted(found, key=lambda relation: (-len(found[relation][0]), relation))
    return {relation: Tally.of(*found[relation]).prf() for relation in ranked}


def _confusion(documents: Sequence[tuple[Constituents, Constituents]]) -> dict[str, Any]:
    """For each gold relation, what was predicted on the nodes whose span is right."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for gold, predicted in documents:
        for span in gold:
            if span in predicted:
                counts[gold[span][1]][predicted[span][1]] += 1
    return {relation: dict(row) for relation, row in counts.items()}


def rightness(gold: Tree, predicted: Tree) -> list[bool]:
    """For each node of a binary tree, parents first: whether gold has it, with its label."""
    expected = parseval_constituents(gold)
    return [expected.get(span) == label for span, label in parseval_constituents(predicted).items()]


def _confidence(pairs: Sequence[Pair]) -> dict[str, Any] | None:
    """The calibration error, and what is left above some thresholds."""
    nodes = [
        (node.confidence, right)
        for gold, predicted in pairs
        if predicted is not None
        for node, right in zip(
            predicted.binarize().nodes(), rightness(gold, predicted), strict=True
        )
        if node.confidence is not None
    ]
    if not nodes:
        return None
    kept = {
        t: [right for sure, right in nodes if sure >= t] for t in (0.0, 0.3, 0.5, 0.7, 0.8, 0.9)
    }
    return {
        "calibration_error": calibration_error(*zip(*nodes, strict=True)),
        "thresholds": [
            {"at_least": threshold, "kept": len(rights) / len(nodes), "precision": fmean(rights)}
            for threshold, rights in kept.items()
            if rights
        ],
    }
