"""The time that each chart decoder takes on 300 EDUs, beside the time to encode them."""

from pathlib import Path
from timeit import repeat
from typing import Any

import spacy
import torch
import typer

from spacy_rst.nn.bottom_up.chart import MAX_EDUS, ChartNetwork
from spacy_rst.training.corpus import read_docs

from .tables import print_table

EDUS = 300


@torch.no_grad()
def main(corpus: Path = Path("corpus/en")) -> None:
    """A chart does the same work whatever its weights, so they are random."""
    nlp = spacy.blank("en")
    parser: Any = nlp.add_pipe("rst_parser")
    labels = parser.labels
    edus = [e.text for doc in read_docs(corpus / "dev.spacy", nlp.vocab) for e in doc._.rst_edus]
    doc, encoder = nlp.make_doc(" ".join(edus[:EDUS])), parser.model.get_ref("encoder")
    steps = {"Encoding": lambda: encoder.predict([doc])}
    vectors, depths = torch.randn(EDUS + 1, 800), torch.zeros(EDUS + 1)
    for decoder in MAX_EDUS:
        sizes = {"hidden": 200, "layers": 1, "width": 200, "dropout": 0.0}
        network = ChartNetwork(768, labels, decoder=decoder, **sizes)  # type: ignore[arg-type]
        steps[f"Decoding, {decoder}"] = lambda network=network: network.build(vectors, depths)  # type: ignore[misc]
    seconds = {name: min(repeat(step, number=1, repeat=3)) for name, step in steps.items()}
    print_table(
        [f"{EDUS} EDUs", "Seconds", "× encoding"],
        ([name, f"{t:.2f}", f"{t / seconds['Encoding']:.2f}"] for name, t in seconds.items()),
    )


if __name__ == "__main__":
    typer.run(main)
