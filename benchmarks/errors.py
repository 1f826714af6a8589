"""Where a model goes wrong on GUM: by cause, by genre, and on text with fewer cues."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Annotated

import typer
from spacy.language import Language

from spacy_rst import Tree, metrics
from spacy_rst.metrics import Pair
from spacy_rst.metrics.trees import parseval_constituents
from spacy_rst.training.degrading import FORMS
from spacy_rst.tree import spacing
from spacy_rst.workflows.pipelines import load_pipeline

from .gum import read_splits
from .tables import print_table

OUTCOMES = ("Right", "Wrong segmentation", "Wrong structure", "Wrong label")
LEVELS = ("Inside a sentence", "Above sentences")
SCORES = ("Segmentation", "Span", "Nuclearity", "Relation", "Full")


def outcomes(gold: Tree, predicted: Tree) -> Counter[tuple[str, str]]:
    """Count the gold nodes by their level, and by the first thing that the parser got wrong."""
    sentences = spacing.positions(gold.text)[list(gold.sentence_starts)].tolist()
    edges = [0, *(edu.end_char for edu in predicted.edus)]
    boundaries = set(spacing.positions(predicted.text)[edges].tolist())
    found, counts = parseval_constituents(predicted), Counter[tuple[str, str]]()
    for (start, end), label in parseval_constituents(gold).items():
        if not {start, end} <= boundaries:
            outcome = "Wrong segmentation"
        elif (start, end) not in found:
            outcome = "Wrong structure"
        else:
            outcome = "Right" if found[start, end] == label else "Wrong label"
        is_above = bisect_right(sentences, start) != bisect_right(sentences, end - 1)
        counts[LEVELS[is_above], outcome] += 1
    return counts


def score_constructions(nlp: Language, path: Path) -> None:
    """A row has labels with commas between them, and a text with a bar at one boundary."""
    right = sure_and_wrong = 0
    _, *rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    for labels, marked in rows:
        tree = nlp(marked.replace("| ", ""))._.rst_tree
        found = [n for n in tree.nodes() if n.children[1].start_char == marked.index("|")]
        is_right = any(f"{n.nuclearity}:{n.relation}" in labels.split(",") for n in found)
        right += is_right
        sure_and_wrong += not is_right and any(node.confidence > 0.8 for node in found)
    header = ["Constructions", "Right", "Wrong at a confidence above 0.8"]
    print_table(header, [[str(len(rows)), str(right), str(sure_and_wrong)]])


def parse(nlp: Language, golds: Sequence[Tree]) -> list[tuple[Tree, Tree]]:
    docs = nlp.pipe(gold.text for gold in golds)
    return [(gold, doc._.rst_tree) for gold, doc in zip(golds, docs, strict=True)]


def print_scores(title: str, groups: dict[str, Sequence[Pair]]) -> None:
    rows = []
    for name, pairs in groups.items():
        scores = metrics.score(pairs)
        figures = [scores["segmentation"]["all"], *scores["parseval"]["fine"]["micro"].values()]
        figures.append(fmean(row["f"] for row in scores["relations"].values() if row["gold"]))
        error = scores["confidence"]["calibration_error"]
        rows.append([name, *(f"{100 * figure:.1f}" for figure in figures), f"{error:.3f}"])
    print_table([title, *SCORES, "Mean over relations", "Calibration error"], rows)


def main(
    gum: Annotated[Path, typer.Argument()] = Path("assets/gum"),
    model: str = "en",
    split: str = "dev",
    constructions: Annotated[Path | None, typer.Option(help="A TSV file of plain cases.")] = None,
) -> None:
    documents, (nlp, _) = read_splits(gum, split), load_pipeline(model, "en", {})
    parsed = {"As written": parse(nlp, [document.tree for document in documents])}
    for name, degrade in FORMS.items():
        parsed[name] = parse(nlp, [degrade(d.tree, Random(n)) for n, d in enumerate(documents)])
    pairs = parsed["As written"]
    counts = sum((outcomes(*pair) for pair in pairs), Counter[tuple[str, str]]())
    print_table(
        ["Gold nodes, %", *OUTCOMES],
        (
            [level, *(f"{100 * counts[level, o] / counts.total():.1f}" for o in OUTCOMES)]
            for level in LEVELS
        ),
    )
    genres: dict[str, list[Pair]] = {}
    for document, pair in zip(documents, pairs, strict=True):
        genres.setdefault(document.genre, []).append(pair)
    print_scores("Genre", dict(sorted(genres.items())))
    print_scores("Text", dict(parsed))
    if constructions:
        score_constructions(nlp, constructions)


if __name__ == "__main__":
    typer.run(main)
