"""Whether one recipe beats another on GUM, by a paired bootstrap over documents."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated, Any

import numpy as np
import typer

from spacy_rst import Tree
from spacy_rst.cli.pipeline import Settings, read_settings
from spacy_rst.metrics.tallies import Tally
from spacy_rst.metrics.trees import parseval_constituents, tallies
from spacy_rst.workflows.pipelines import load_pipeline

from .errors import parse
from .gum import check_genres, read_splits
from .tables import print_table

SAMPLES = 10_000
Models = Annotated[str, typer.Argument(help="One model for each seed, with commas between them.")]


def full_tallies(model: str, config: dict[str, Any], golds: list[Tree]) -> list[Tally]:
    pairs = parse(load_pipeline(model, "en", config)[0], golds)
    return [tallies(*map(parseval_constituents, pair))["full"] for pair in pairs]


def full_f1(tallies: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """tallies: (seeds, documents, 3). weights: (samples, documents). Returns (seeds, samples)."""
    right, gold, predicted = np.moveaxis(weights @ tallies, -1, 0)
    return 200 * right / (gold + predicted)


def gain_interval(old: np.ndarray, new: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the gain in mean F1. Both sides see the same resampled documents."""
    count = old.shape[1]
    weights = np.random.default_rng(0).multinomial(count, [1 / count] * count, size=SAMPLES)
    gains = full_f1(new, weights).mean(0) - full_f1(old, weights).mean(0)
    low, high = np.percentile(gains, [2.5, 97.5])
    return low, high


def main(
    old: Models,
    new: Models,
    gum: Path = Path("assets/gum"),
    split: str = "dev",
    genres: str = "",
    settings: Settings = None,
) -> None:
    """--split and --genres take lists with commas. --set changes the new side alone."""
    documents = read_splits(gum, split)
    chosen = check_genres(genres, documents)
    golds = [document.tree for document in documents if not chosen or document.genre in chosen]
    sides = [
        np.array([full_tallies(model, config, golds) for model in side.split(",")])
        for side, config in ((old, {}), (new, read_settings(settings, None)))
    ]
    scores = [full_f1(side, np.ones((1, len(golds))))[:, 0].tolist() for side in sides]
    print_table(
        ["", "Seeds", "Full", "Standard deviation"],
        (
            [name, str(len(f1)), f"{fmean(f1):.1f}", f"{stdev(f1):.1f}" if len(f1) > 1 else ""]
            for name, f1 in zip((old, new), scores, strict=True)
        ),
    )
    low, high = gain_interval(*sides)
    print(f"Gain: {fmean(scores[1]) - fmean(scores[0]):.1f} (95% interval {low:.1f} to {high:.1f})")


if __name__ == "__main__":
    typer.run(main)
