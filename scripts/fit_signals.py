"""Give a finished model a signal head, and fit its links' confidence. Its trees stay as they are.

Training does both by itself. This is quicker where only they are wanted: the encoder runs once.
"""

import random
from pathlib import Path
from typing import Annotated

import safetensors
import torch
import typer
from thinc.api import Adam, fix_random_seed

from spacy_rst.cli.console import run
from spacy_rst.cli.pipeline import KeepTokens
from spacy_rst.layers.wrapper import shim_of, signal_shim_of
from spacy_rst.nn.signals import PREDICTED, Ancestors
from spacy_rst.parsing.pretrained import NETWORK
from spacy_rst.parsing.source import Source
from spacy_rst.training.corpus import gold_tree, make_example, read_docs
from spacy_rst.training.schedules import warmup_linear
from spacy_rst.workflows.pipelines import load_pipeline
from spacy_rst.workflows.reporting import progress


def main(
    model: Annotated[Path, typer.Argument(help="An exported model's folder, changed in place.")],
    corpus: Annotated[Path, typer.Argument(help="A folder with train.spacy and dev.spacy.")],
    epochs: int = 10,
    keep_tokens: KeepTokens = False,
) -> None:
    fix_random_seed(0)
    nlp, parser = load_pipeline(str(model), "en", {})
    train, dev = (
        [make_example(nlp, doc, keep_tokens=keep_tokens) for doc in read_docs(path, nlp.vocab)]
        for path in (corpus / "train.spacy", corpus / "dev.spacy")
    )
    encoder, head, texts = parser.model.get_ref("encoder"), signal_shim_of(parser.model), []
    for example in progress(train):
        passage = Source(example.predicted).project(gold_tree(example.reference), parser.labels)
        if (gold := passage.gold) and gold.splits and gold.anchors:
            vectors = torch.from_numpy(encoder.predict([passage.doc])[0][passage.rows])
            labels = [parser.labels[label] for label in gold.labels]
            texts.append((vectors, Ancestors.of(gold.splits, labels, vectors.device), gold.anchors))
    seen = {anchor.name for *_, anchors in texts for anchor in anchors}
    if not (names := [name for name in PREDICTED if name in seen]):
        raise ValueError(f"{corpus} holds no signals. Convert rs4 files that have some.")

    head.build(shim_of(parser.model).cfg["inputs"], names)
    rates = warmup_linear(0.002, 100, epochs * len(texts))
    optimizer = Adam(rates, beta2=0.98, L2=0.05, grad_clip=0.0)  # type: ignore[arg-type]
    for _ in progress(range(epochs)):
        for text in random.sample(texts, len(texts)):
            (head.learner.loss(*text) / parser.loss_divisor).backward()
            head.finish_update(optimizer)
            optimizer.step_schedules()

    nodes = parser.cfg["calibration"]
    parser.calibrate(dev)
    parser.cfg["calibration"] = nodes
    with safetensors.safe_open(model / NETWORK, "pt") as file:
        names = file.keys()
        is_compact = any(file.get_slice(name).get_dtype() == "I8" for name in names)
    parser.to_disk(model, half=True, compact=is_compact)


if __name__ == "__main__":
    run(main)
