"""Where a model goes wrong on GUM: by cause, by genre, and on text with fewer cues."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language

from spacy_rst import Tree, metrics
from spacy_rst.metrics import Pair
from spacy_rst.metrics.trees import parseval_constituents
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


def without_paragraphs(tree: Tree) -> Tree:
    return tree.with_text(" ".join(tree.text.split()))


def as_transcript(tree: Tree) -> Tree:
    """The tree over one line of lower-case words. An EDU of punctuation alone stays as it is."""
    texts, starts, ends, offset = [], {}, {}, 0
    for edu in tree.edus:
        texts.append(" ".join(re.findall(r"\w+(?:['’]\w+)*", edu.text.lower())) or edu.text)
        starts[edu.start_char], ends[edu.end_char] = offset, offset + len(texts[-1])
        offset += len(texts[-1]) + 1
    units = (unit._replace(start=starts[unit.start], end=ends[unit.end]) for unit in tree.units)
    return Tree(" ".join(texts), units)


TEXTS: dict[str, Callable[[Tree], Tree]] = {
    "As written": lambda tree: tree,
    "No paragraph breaks": without_paragraphs,
    "No paragraphs, capitals or punctuation": as_transcript,
}


def parse(nlp: Language, golds: Sequence[Tree]) -> list[tuple[Tree, Tree]]:
    docs = nlp.pipe(gold.text for gold in golds)
    return [(gold, doc._.rst_tree) for gold, doc in zip(golds, docs, strict=True)]


def print_scores(title: str, groups: dict[str, Sequence[Pair]]) -> None:
    rows = []
    for name, pairs in groups.items():
        scores = metrics.score(pairs)
        figures = [scores["segmentation"]["all"], *scores["parseval"]["fine"]["micro"].values()]
        rows.append([name, *(f"{100 * figure:.1f}" for figure in figures)])
    print_table([title, *SCORES], rows)


def main(
    gum: Annotated[Path, typer.Argument()] = Path("assets/gum"),
    model: str = "en",
    split: str = "dev",
) -> None:
    documents, (nlp, _) = read_splits(gum, split), load_pipeline(model, "en", {})
    parsed = {name: parse(nlp, [way(d.tree) for d in documents]) for name, way in TEXTS.items()}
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


if __name__ == "__main__":
    typer.run(main)
