"""Join converted treebanks, split by split."""

from pathlib import Path

from spacy.tokens import DocBin

from spacy_rst.cli.console import run
from spacy_rst.treebanks.layout import SPLITS


def main(output: Path, corpora: list[Path]) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        docs = DocBin(store_user_data=True)
        for corpus in corpora:
            docs.merge(DocBin(store_user_data=True).from_disk(corpus / f"{split}.spacy"))
        docs.to_disk(output / f"{split}.spacy")


if __name__ == "__main__":
    run(main)
