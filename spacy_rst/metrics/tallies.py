"""What the metrics share."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..tree import Tree

#: A gold tree and a predicted one, or None where the parser gave none.
Pair = tuple[Tree, Tree | None]


class Tally(NamedTuple):
    right: int = 0
    gold: int = 0
    predicted: int = 0

    @classmethod
    def of(cls, gold: set[Any], predicted: set[Any]) -> "Tally":
        return cls(len(gold & predicted), len(gold), len(predicted))

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))

    @property
    def f(self) -> float:
        """F1. Where there was nothing to find and nothing was found, it is 1."""
        return 2 * self.right / (self.gold + self.predicted) if self.gold + self.predicted else 1.0

    def prf(self) -> dict[str, float]:
        precision, recall = self.right / max(self.predicted, 1), self.right / max(self.gold, 1)
        return {"p": precision, "r": recall, "f": self.f, "gold": self.gold}


def calibration_error(confidences: Sequence[float], is_right: Sequence[bool]) -> float:
    """Expected calibration error, over ten bins of equal width."""
    gaps = [0.0] * 10
    for confidence, right in zip(confidences, is_right, strict=True):
        gaps[min(int(confidence * 10), 9)] += confidence - right
    return sum(map(abs, gaps)) / len(confidences)
