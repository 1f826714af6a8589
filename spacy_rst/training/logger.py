"""What a training run reports."""

import sys
from collections.abc import Callable, Iterable
from typing import IO, Any

from spacy.language import Language
from spacy.util import registry
from tqdm import tqdm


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
