"""Signals, scored by their words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..tree import Tree, spacing
from ..tree.overlay import CONNECTIVE, signal_name
from .tallies import Pair, Tally

_WORD = re.compile(r"\w+|\S")
#: The words of connectives again, each with its node's extent and relation.
TIED = "dm on its node"


def score_signals(pairs: Sequence[Pair]) -> dict[str, Any] | None:
    """P, R and F1 for each kind of signal that is predicted, over the gold trees that have any."""
    words = [(_words(gold), _words(other)) for gold, other in pairs if gold._overlay.ties]
    names = sorted({name for _, predicted in words for name in predicted})
    tallies = {name: [Tally.of(gold[name], other[name]) for gold, other in words] for name in names}
    return {name: Tally.total(rows).prf() for name, rows in tallies.items()} or None


def _words(tree: Tree | None) -> dict[str, set[Any]]:
    found: dict[str, set[Any]] = defaultdict(set)
    if tree is None:
        return found
    at = spacing.positions(tree.text).tolist()
    for node in tree.binarize().nodes():
        label = at[node.start_char], at[node.end_char], str(node.relation).casefold()
        for signal in node.signals:
            words = {
                at[w.start()] for piece in signal.ranges for w in _WORD.finditer(tree.text, *piece)
            }
            found[signal_name(signal)] |= words
            if signal_name(signal) == CONNECTIVE:
                found[TIED] |= {(word, *label) for word in words}
    return found
