"""Every score of predicted trees against gold ones. Positions count non-space characters."""

from collections.abc import Sequence
from typing import Any

from .links import score_links
from .signals import score_signals
from .tallies import Pair
from .trees import score_trees

__all__ = ["Pair", "score"]


def score(pairs: Sequence[Pair]) -> dict[str, Any]:
    """Every metric, as fractions. For example, `["parseval"]["fine"]["micro"]["full"]`."""
    return {**score_trees(pairs), "signals": score_signals(pairs), "links": score_links(pairs)}
