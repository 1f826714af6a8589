"""Fit the summary's ranker to the summaries that people wrote for GUM's train split."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.gum import Document, read_splits
from spacy_rst.applications.claims import find_sentences
from spacy_rst.applications.ranking import TREE_FEATURES, WEIGHTS, Ranker
from spacy_rst.cli.console import run
from spacy_rst.files import write_text
from spacy_rst.parsing import confidence
from spacy_rst.tree import spacing


def fit(documents: Sequence[Document], *, with_tree: bool = True) -> list[float]:
    """Each use of a word in a sentence is a case: do the summaries use that word so often?"""
    rows, shares = [], []
    for _, tree, summaries, _ in (document for document in documents if document.summaries):
        humans = [Counter(spacing.words(summary.lower())) for summary in summaries]
        sentences = find_sentences(tree)
        ranker = Ranker(tree, sentences)
        for sentence in sentences:
            used = Counter[str]()
            for edu in sentence.edus:
                for word, row in zip(ranker.words[edu], ranker.rows[edu], strict=True):
                    used[word] += 1
                    rows.append([*ranker.repeat_features(word, used[word]), *row])
                    shares.append(sum(human[word] >= used[word] for human in humans) / len(humans))
    table = np.array(rows)
    table[:, -TREE_FEATURES:] *= with_tree
    return confidence.fit(table, shares)


def main(gum: Path) -> None:
    write_text(WEIGHTS, json.dumps(fit(read_splits(gum, "train"))) + "\n")


if __name__ == "__main__":
    run(main)
