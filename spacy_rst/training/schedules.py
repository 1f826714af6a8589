"""Schedules for the learning rate, and the count of steps that they need."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from spacy.util import registry
from spacy.vocab import Vocab

from .corpus import read_docs


@registry.misc("spacy-rst.steps.v1")
def count_steps(path: Path | None, documents: int | str, epochs: int | str = 1) -> int:
    """The steps in some epochs over a corpus, at `documents` a step, or 0 if that is unknown.

    It is unknown in `nlp.create_optimizer`, which leaves a config's ${variables} as they are.
    """
    if path is None or "${" in f"{path}{documents}{epochs}":
        return 0
    if int(epochs) < 1:
        raise ValueError("Counting steps needs --training.max_epochs above 0.")
    return int(epochs) * -(-sum(1 for _ in read_docs(Path(path), Vocab())) // int(documents))


@dataclass
class _Schedule:
    """An endless iterator over a function's values. Unlike a generator, it can be pickled."""

    rate_at: Callable[[int], float]
    step: int = -1

    def __iter__(self) -> "_Schedule":
        return self

    def __next__(self) -> float:
        self.step += 1
        return self.rate_at(self.step)


@registry.schedules("spacy-rst.warmup_linear.v1")
def warmup_linear(rate: float, warmup_steps: int, total_steps: int) -> Iterable[float]:
    """Up from 0, for at most a tenth of the steps, and down to 0. With no total, `rate` holds."""
    return _Schedule(partial(_warmup_linear, rate, warmup_steps, total_steps))


def _warmup_linear(rate: float, warmup: int, total: int, step: int) -> float:
    warmup = min(warmup, total // 10)
    if not total:
        return rate
    if step < warmup:
        return step / warmup * rate
    return max(0.0, (total + 1 - step) / (total + 1 - warmup)) * rate


@registry.schedules("spacy-rst.exponential.v1")
def exponential(rate: float, factor: float, steps: int) -> Iterable[float]:
    """A rate that shrinks by `factor` over every `steps` steps. With 0 steps, it holds."""
    return _Schedule(partial(_exponential, rate, factor, steps))


def _exponential(rate: float, factor: float, steps: int, step: int) -> float:
    return rate * factor ** (step / steps) if steps else rate
