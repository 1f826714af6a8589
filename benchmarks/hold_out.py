"""Write GUM's train and dev splits without some genres, to test a recipe out of its domain."""

from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.tokens import DocBin

from spacy_rst.training.corpus import reference_doc

from .gum import check_genres, read_splits


def main(
    genres: Annotated[str, typer.Argument(help="With commas between them, as fiction,news.")],
    gum: Path = Path("assets/gum"),
    output: Path = Path("corpus/held-out"),
) -> None:
    nlp, splits = spacy.blank("en"), {name: read_splits(gum, name) for name in ("train", "dev")}
    held_out = check_genres(genres, splits["train"])
    for split, documents in splits.items():
        docs = [reference_doc(nlp, d.tree) for d in documents if d.genre not in held_out]
        output.mkdir(parents=True, exist_ok=True)
        DocBin(store_user_data=True, docs=docs).to_disk(output / f"{split}.spacy")
        print(f"{split}: {len(docs)} of {len(documents)} documents")


if __name__ == "__main__":
    typer.run(main)
