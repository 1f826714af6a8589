"""How much of each question's evidence lies in the best chunks, up to one budget of tokens."""

import json
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import spacy
import torch
import typer
from langchain_text_splitters import RecursiveCharacterTextSplitter
from transformers import AutoModel, AutoTokenizer

from .tables import print_table

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
BUDGET, SIZES = 512, (100, 200)
Extents = list[tuple[int, int]]


class Retriever:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(EMBEDDER)
        self.model = AutoModel.from_pretrained(EMBEDDER)

    def length(self, text: str) -> int:
        return len(self.tokenizer.tokenize(text, verbose=False))

    @torch.inference_mode()
    def embed(self, texts: list[str]) -> torch.Tensor:
        inputs = (self.tokenizer(text, return_tensors="pt", truncation=True) for text in texts)
        means = [self.model(**each).last_hidden_state[0].mean(0) for each in inputs]
        return torch.nn.functional.normalize(torch.stack(means))

    def recalls(self, text: str, chunks: Extents, questions: list[dict]) -> list[float]:
        """The last chunk is cut off at the budget, so that every splitter gets as many tokens."""
        texts, found = [text[start:end] for start, end in chunks], []
        pieces = self.tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True)
        scores = self.embed([each["question"] for each in questions]) @ self.embed(texts).T
        for question, ranking in zip(questions, scores.argsort(1, descending=True), strict=True):
            seen, room = set[int](), BUDGET
            for n in ranking.tolist():
                if not (offsets := pieces["offset_mapping"][n][:room]):
                    break
                seen.update(range(chunks[n][0], chunks[n][0] + offsets[-1][1]))
                room -= len(offsets)
            evidence = (at for start, end in question["evidence"] for at in range(start, end))
            found.append(fmean(at in seen for at in evidence if not text[at].isspace()))
        return found


def recursive(text: str, size: int, length: Callable[[str], int]) -> Extents:
    splitter = RecursiveCharacterTextSplitter(
        chunk_size=size, chunk_overlap=0, length_function=length
    )
    extents = [(0, 0)]
    for chunk in splitter.split_text(text):
        start = text.index(chunk, extents[-1][1])
        extents.append((start, start + len(chunk)))
    return extents[1:]


def main(
    folder: Annotated[Path, typer.Argument(help="NAME.txt files, and questions.jsonl.")],
) -> None:
    lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line) for line in lines]
    nlp, retriever, rows = spacy.blank("en"), Retriever(), []
    nlp.add_pipe("rst_parser", config={"newline_ends_paragraph": True})
    names = sorted({question["corpus"] for question in questions})
    trees = {n: nlp((folder / f"{n}.txt").read_text(encoding="utf-8"))._.rst_tree for n in names}
    for size in SIZES:
        recalls, sizes = ([], []), ([], [])  # type: ignore[var-annotated]
        for name, tree in trees.items():
            spans = tree.chunks(max_tokens=size, length=retriever.length)
            ours = [(span.start_char, span.end_char) for span in spans]
            asked = [question for question in questions if question["corpus"] == name]
            for side, chunks in enumerate([ours, recursive(tree.text, size, retriever.length)]):
                recalls[side].extend(retriever.recalls(tree.text, chunks, asked))
                sizes[side].extend(retriever.length(tree.text[a:b]) for a, b in chunks)
        gaps = 100 * np.subtract(*recalls)
        draws = np.random.default_rng(0).choice(gaps, (5000, len(gaps))).mean(1)
        low, high = np.percentile(draws, [2.5, 97.5])
        cells = [
            f"{100 * fmean(r):.1f} ({fmean(s):.0f})" for r, s in zip(recalls, sizes, strict=True)
        ]
        rows.append(
            [f"Up to {size} tokens", *cells, f"{gaps.mean():.1f} ({low:.1f} to {high:.1f})"]
        )
    header = ["Evidence found, % (mean chunk size)", "By the tree", "Recursive splitter"]
    print_table([*header, "Gap (95% interval)"], rows)


if __name__ == "__main__":
    typer.run(main)
