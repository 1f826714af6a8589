"""Schedules for the learning rate, and the count of steps that they need."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

import thinc.api
from spacy.util import registry
from spacy.vocab import Vocab

from .corpus import read_docs


@registry.misc("spacy-rst.steps.v1")
def count_steps(path: Path | None, documents: int, epochs: int = 1) -> int:
    """The steps in some epochs over a corpus, at `documents` a step."""
    if path is None or epochs < 1:
        raise ValueError("Counting steps needs --paths.train, and --training.max_epochs above 0.")
    return epochs * -(-sum(1 for _ in read_docs(Path(path), Vocab())) // documents)


@registry.schedules("spacy-rst.warmup_linear.v1")
def warmup_linear(rate: float, warmup_steps: int, total_steps: int) -> Iterable[float]:
    """Thinc's schedule, except that a short run spends at most a tenth of its steps warming up."""
    return thinc.api.warmup_linear(rate, min(warmup_steps, total_steps // 10), total_steps + 1)


@registry.schedules("spacy-rst.exponential.v1")
def exponential(rate: float, factor: float, steps: int) -> Iterable[float]:
    """A rate that shrinks by `factor` over every `steps` steps."""
    return (rate * factor ** (step / steps) for step in count())
