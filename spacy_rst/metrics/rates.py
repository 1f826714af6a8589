"""Two corpora's rates of each relation, with intervals from a bootstrap over documents."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..applications.tables import count_relations
from ..tree import Tree

DRAWS = 2000


class Estimate(NamedTuple):
    """A share of all relations, with its 95% interval unless a corpus has only one document."""

    value: float
    low: float | None
    high: float | None


def compare_rates(first: Sequence[Tree], second: Sequence[Tree]) -> dict[str, list[Estimate]]:
    """For each relation: the first rate, the second, and the second less the first."""
    corpora = [[_counts(tree) for tree in trees] for trees in (first, second)]
    names = sorted({name for corpus in corpora for counts in corpus for name in counts})
    random = np.random.default_rng(0)
    a, b = (_rates(np.array([[c[n] for n in names] for c in corpus]), random) for corpus in corpora)
    sides = (a, len(first) > 1), (b, len(second) > 1), (b - a, min(len(first), len(second)) > 1)

    def estimate(rates: NDArray[np.float64], has_spread: bool) -> Estimate:
        low, high = np.percentile(rates[1:], [2.5, 97.5]).tolist() if has_spread else (None, None)
        return Estimate(float(rates[0]), low, high)

    rows = {
        name: [estimate(r[:, n], spread) for r, spread in sides] for n, name in enumerate(names)
    }
    return dict(sorted(rows.items(), key=lambda row: -abs(row[1][2].value)))


def _counts(tree: Tree) -> Counter[str]:
    return Counter(name.casefold() for name in count_relations(tree).elements())


def _rates(counts: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.float64]:
    """counts: (documents, relations). Returns the corpus's own rates, and then each draw's."""
    size = len(counts)
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(DRAWS))
    totals = np.array([counts.sum(0), *(weights @ counts for weights in draws)])
    return totals / totals.sum(1, keepdims=True).clip(min=1)
