"""Registered functions that let `spacy train` count in epochs."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

import thinc.api
from spacy.language import Language
from spacy.util import minibatch, registry
from spacy.vocab import Vocab
from tqdm import tqdm

from .checkpoints import epochs_done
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


@registry.batchers("spacy-rst.batch_by_documents.v1")
def create_batcher(
    documents: int, checkpoint: Path | None = None
) -> Callable[[Iterable[Any]], Iterator[list[Any]]]:
    """Batches of `documents`, after one empty batch. The epochs in a `checkpoint` get none.

    spaCy evaluates after steps 0, n, 2n and so on. With an empty step 0, those are the ends of
    epochs, so that the last epoch is scored too, and so are the weights that training starts from.
    """
    step_zero: Iterator[list[Any]] = iter([[]])
    epochs = count(-epochs_done(checkpoint))

    def batches(examples: Iterable[Any]) -> Iterator[list[Any]]:
        if next(epochs) >= 0:
            yield from chain(step_zero, minibatch(examples, size=documents))

    return batches


@registry.loggers("spacy-rst.EpochLogger.v1")
def create_logger() -> Callable[..., tuple[Callable, Callable]]:
    """A progress bar, and a row of losses and dev scores for each evaluation."""

    def setup(
        nlp: Language, stdout: IO = sys.stdout, stderr: IO = sys.stderr
    ) -> tuple[Callable, Callable]:
        weights = nlp.config["training"]["score_weights"]
        scores = [name for name, weight in weights.items() if weight is not None]
        bar = tqdm(file=stderr, unit="step", leave=False, disable=None)
        losses: list[str] = []

        def write(cells: Iterable[Any]) -> None:
            names = ["epoch", "minutes", *losses, *scores]
            row = (f"{cell:>{max(len(n), 8)}}" for cell, n in zip(cells, names, strict=True))
            bar.write("  ".join(row), file=stdout)
            stdout.flush()

        def log_step(info: dict[str, Any] | None) -> None:
            bar.update()
            if info is None:
                return
            if info["step"] == 0 or set(info["losses"]) - set(losses):
                losses[:] = info["losses"]
                write(["epoch", "minutes", *losses, *scores])
            write(
                [
                    info["epoch"] + (info["step"] > 0),
                    f"{info['seconds'] / 60:.1f}",
                    *(f"{info['losses'].get(name, 0):.1f}" for name in losses),
                    *(f"{100 * info['other_scores'].get(name, 0):.1f}" for name in scores),
                ]
            )
            bar.reset(total=bar.n if info["step"] else None)

        return log_step, bar.close

    return setup
