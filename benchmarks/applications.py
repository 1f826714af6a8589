"""Summaries and chunks on GUM's test split, beside simple baselines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean
from typing import Annotated

import spacy
import typer
from spacy.tokens import Doc, Span

from scripts.fit_summary import fit
from spacy_rst import Tree
from spacy_rst.applications.summary import summarize
from spacy_rst.tree.tokens import count_tokens, span_of

from .gum import read_splits
from .tables import print_table

SUMMARY_TOKENS = 60
CHUNK_TOKENS = (64, 128, 256)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def rouge(summary: list[str], reference: list[str]) -> list[float]:
    """The F1 of ROUGE-1, ROUGE-2 and ROUGE-L, without stemming."""
    scores = []
    for n in (1, 2):
        ours, theirs = (
            Counter(tuple(text[i : i + n]) for i in range(len(text) - n + 1))
            for text in (summary, reference)
        )
        scores.append(2 * (ours & theirs).total() / (ours.total() + theirs.total()))
    row = [0] * (len(reference) + 1)
    for word in summary:
        above, row = row, [0]
        for n, other in enumerate(reference):
            row.append(above[n] + 1 if word == other else max(above[n + 1], row[n]))
    return [*scores, 2 * row[-1] / (len(summary) + len(reference))]


def fixed_size(span: Span, budget: int) -> list[Span]:
    tokens = [token.i for token in span if not token.is_space]
    runs = (tokens[n : n + budget] for n in range(0, len(tokens), budget))
    return [span.doc[run[0] : run[-1] + 1] for run in runs]


def packed_sentences(doc: Doc, budget: int) -> list[Span]:
    """As many of the parser's sentences as fit. A longer one is cut at the budget."""
    starts, chunks = [*doc._.rst_tree.sentence_starts, len(doc.text)], list[Span]()
    for start, end in zip(starts, starts[1:], strict=False):
        for piece in fixed_size(span_of(doc, start, end), budget):
            if chunks and count_tokens(joined := doc[chunks[-1].start : piece.end]) <= budget:
                chunks[-1] = joined
            else:
                chunks.append(piece)
    return chunks


def summaries(
    docs: list[Doc], golds: list[Tree], references: list[list[str]], plain: list[float]
) -> None:
    def row(name: str, chosen: Iterable[list[Span]]) -> list[str]:
        scores = []
        for spans, humans in zip(chosen, references, strict=True):
            summary = words(" ".join(span.text for span in spans))
            scores.append(
                [*map(fmean, zip(*(rouge(summary, words(h)) for h in humans), strict=True))]
            )
        return [name, *(f"{100 * fmean(column):.1f}" for column in zip(*scores, strict=True))]

    trees, size = [doc._.rst_tree for doc in docs], SUMMARY_TOKENS
    print_table(
        [f"Summaries of {size} tokens", "ROUGE-1", "ROUGE-2", "ROUGE-L"],
        [
            row("The first tokens", (fixed_size(doc[:], size)[:1] for doc in docs)),
            row("By EDUs", (tree.summary(max_tokens=size) for tree in trees)),
            row("By sentences", (tree.summary(max_tokens=size, sentences=True) for tree in trees)),
            row(
                "By EDUs, ranked without the tree",
                (
                    summarize(tree, max_tokens=size, sentences=False, length=None, weights=plain)
                    for tree in trees
                ),
            ),
            row("By EDUs, from gold trees", (tree.summary(max_tokens=size) for tree in golds)),
        ],
    )


def chunks(docs: list[Doc], golds: list[Tree]) -> None:
    def cell(chunker: Callable[[Doc, int], list[Span]], budget: int) -> str:
        cuts, sizes = [], list[int]()
        for doc, gold in zip(docs, golds, strict=True):
            units = [node.span for node in [*gold.nodes(), *gold.edus]]
            fitting = [unit for unit in units if count_tokens(unit) <= budget]
            found = chunker(doc, budget)
            sizes += map(count_tokens, found)
            cuts += [any(u.start < chunk.start < u.end for u in fitting) for chunk in found[1:]]
        return f"{fmean(cuts):.0%} ({fmean(sizes):.0f})"

    chunkers: dict[str, Callable[[Doc, int], list[Span]]] = {
        "Fixed size": lambda doc, budget: fixed_size(doc[:], budget),
        "Packed sentences": packed_sentences,
        "`tree.chunks`": lambda doc, budget: doc._.rst_tree.chunks(max_tokens=budget),
    }
    print_table(
        ["Bad cuts (mean chunk size)", *(f"{budget} tokens" for budget in CHUNK_TOKENS)],
        ([name, *(cell(way, n) for n in CHUNK_TOKENS)] for name, way in chunkers.items()),
    )


def main(gum: Annotated[Path, typer.Argument()] = Path("assets/gum"), split: str = "test") -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser")
    golds, references = [], []
    for document in read_splits(gum, split):
        reference = nlp.make_doc(document.tree.text)
        reference._.rst_tree = document.tree
        golds.append(reference._.rst_tree)
        references.append(document.summaries)
    print(f"{len(golds)} documents, {sum(map(len, references))} summaries by people\n")
    docs = list(nlp.pipe(tree.text for tree in golds))
    summaries(docs, golds, references, fit(read_splits(gum, "train"), with_tree=False))
    chunks(docs, golds)


if __name__ == "__main__":
    typer.run(main)
