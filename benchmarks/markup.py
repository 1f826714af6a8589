"""GUM written out as Markdown and as timestamped turns, and scored on its prose alone."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import spacy
import typer

from spacy_rst import Tree, Unit, metrics
from spacy_rst.tree import spacing

from .gum import Document, read_splits
from .tables import print_table

SPOKEN = {"conversation", "court", "interview", "podcast", "vlog"}
#: The marks before each paragraph, from its `newpar_block` line.
Style = Callable[[list[str]], Iterator[str]]


def as_markdown(blocks: list[str]) -> Iterator[str]:
    """A block such as "item (3 s)" covers so many sentences. `blocks` has a line a sentence."""
    open_blocks: list[tuple[str, int]] = []
    for n, line in enumerate(blocks):
        open_blocks = [(name, end) for name, end in open_blocks if end > n]
        prefix = "".join({"item": "  ", "quote": "> "}.get(name, "") for name, _ in open_blocks)
        new = re.findall(r"(?:^|\| )(\w+)[^|]*\((\d+) s\)", line)
        open_blocks += [(name, n + int(size)) for name, size in new]
        marks = {"item": "- ", "quote": "> ", "head": "## " if n else "# "}
        yield prefix + "".join(marks.get(name, "") for name, _ in new)


def as_turns(blocks: list[str]) -> Iterator[str]:
    for n, line in enumerate(blocks):
        speaker = re.match(r'sp who:::"#?([A-Za-z]+)', line)
        yield f"[{n // 10:02}:{n % 10 * 6:02}] {speaker[1]}: " if speaker else ""


def written(document: Document, style: Style) -> tuple[str, list[bool]]:
    """The text with marks, and whether each of its non-space characters is prose."""
    text, starts = document.tree.text, document.tree.sentence_starts
    paragraphs = [0, *spacing.paragraph_starts(text)]
    marks = dict(zip(starts, style(document.blocks), strict=False))
    parts, is_prose = [], []
    for start, end in pairwise([*paragraphs, len(text)]):
        mark, prose = marks.get(start, ""), text[start:end]
        parts.append(mark + prose)
        is_prose += [False] * len("".join(mark.split())) + [True] * len("".join(prose.split()))
    return "".join(parts), is_prose


def on_prose(tree: Tree, is_prose: list[bool], text: str) -> Tree:
    """The tree over the unmarked text. An EDU of marks alone goes, and with it its parent."""
    at = np.cumsum([0, *is_prose])[spacing.positions(tree.text)]
    offsets, units = spacing.offsets(text).tolist(), []
    for unit in [*tree.edus, *tree.nodes()]:
        if all(at[part.start_char] < at[part.end_char] for part in unit.children or [unit]):
            start, end = offsets[at[unit.start_char]], offsets[at[unit.end_char] - 1] + 1
            units.append(Unit(start, end, unit.nuclearity, unit.relation))
    return Tree(text, units)


def main(gum: Annotated[Path, typer.Argument()] = Path("assets/gum"), split: str = "dev") -> None:
    nlp = spacy.blank("en")
    parser: Any = nlp.add_pipe("rst_parser")
    documents = read_splits(gum, split)
    plain = {d.tree.text: nlp(d.tree.text)._.rst_tree for d in documents}

    def full(pairs: list[metrics.Pair]) -> str:
        return f"{100 * metrics.score(pairs)['parseval']['fine']['micro']['full']:.1f}"

    def row(title: str, chosen: list[Document], style: Style, markup: str) -> list[str]:
        texts = [written(document, style) for document in chosen]
        cells = [title, full([(d.tree, plain[d.tree.text]) for d in chosen])]
        for setting in (None, markup):
            trees = parser.predict([nlp.make_doc(text) for text, _ in texts], markup=setting)
            found = zip(chosen, trees, texts, strict=True)
            cells.append(
                full([(d.tree, on_prose(t, kept, d.tree.text)) for d, t, (_, kept) in found])
            )
        return cells

    spoken = [document for document in documents if document.genre in SPOKEN]
    print_table(
        ["Full F1", "Plain text", "With marks, without `markup`", "With `markup`"],
        [
            row("Markdown, all genres", documents, as_markdown, "markdown"),
            row("Timestamped turns, spoken genres", spoken, as_turns, "chat"),
        ],
    )


if __name__ == "__main__":
    typer.run(main)
