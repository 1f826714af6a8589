"""Take the spaces from around punctuation in some documents of a converted, tokenised treebank.

A model that saw only "word , word" would stumble over its users' "word, word".
"""

import re
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import DocBin

from spacy_rst.cli.console import run
from spacy_rst.extensions import get_tree
from spacy_rst.training.corpus import read_docs, reference_doc
from spacy_rst.treebanks.layout import SPLITS
from spacy_rst.workflows.pipelines import blank

_TOKENISERS_SPACE = re.compile(r" (?=[,.;:!?…%)\]»”])|(?<=[(\[«“]) ")


def main(
    corpus: Path,
    output: Path,
    lang: str = "en",
    every: Annotated[int, typer.Option(min=1, help="Change one document in so many.")] = 2,
) -> None:
    nlp = blank(lang)
    output.mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        docs = list(read_docs(corpus / f"{split}.spacy", nlp.vocab))
        for n in range(0, len(docs), every):
            if tree := get_tree(docs[n]):
                docs[n] = reference_doc(nlp, tree.with_text(_TOKENISERS_SPACE.sub("", tree.text)))
        DocBin(docs=docs, store_user_data=True).to_disk(output / f"{split}.spacy")


if __name__ == "__main__":
    run(main)
