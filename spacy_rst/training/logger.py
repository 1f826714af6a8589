"""What a training run reports."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import srsly
from spacy.language import Language
from spacy.util import registry
from tqdm import tqdm


@registry.loggers("spacy-rst.EpochLogger.v1")
def create_logger(path: Path | None = None) -> Callable[..., tuple[Callable, Callable]]:
    """A progress bar, and a row of losses and dev scores for each evaluation.

    path: a file to which each row is also added, as a line of JSON.
    """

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
            row = {
                "epoch": info["epoch"] + (info["step"] > 0),
                "seconds": info["seconds"],
                "losses": {name: float(info["losses"].get(name, 0)) for name in losses},
                "scores": {name: float(info["other_scores"].get(name) or 0) for name in scores},
            }
            figures = list(row["losses"].values()) + [100 * f for f in row["scores"].values()]
            write([row["epoch"], *(f"{figure:.1f}" for figure in [row["seconds"] / 60, *figures])])
            if path:
                srsly.write_jsonl(path, [row], append=True, append_new_line=False)
            bar.reset(total=bar.n if info["step"] else None)

        return log_step, bar.close

    return setup
