"""Fitting the confidence of a trained pipeline."""

from pathlib import Path
from typing import Any

from ..training.augmenting import twins
from ..training.corpus import make_example, read_docs
from .pipelines import load_pipeline
from .reporting import say


def calibrate(
    pipeline: Path,
    dev: Path,
    settings: dict[str, Any],
    *,
    keep_tokens: bool,
    force: bool = False,
    degraded: bool = False,
) -> None:
    folder = pipeline / "model-best" if (pipeline / "model-best").is_dir() else pipeline
    if not (folder / "config.cfg").is_file():
        raise FileNotFoundError(f"{pipeline} holds no trained pipeline: it has no config.cfg.")
    nlp, parser = load_pipeline(str(folder.absolute()), "xx", settings)
    examples = [
        make_example(nlp, doc, keep_tokens=keep_tokens) for doc in read_docs(dev, nlp.vocab)
    ]
    if degraded:
        examples = [twin for example in examples for twin in twins(nlp, example)]
    with nlp.select_pipes(disable=parser.name):
        docs = nlp.pipe(example.predicted for example in examples)
        for example, doc in zip(examples, docs, strict=True):
            example.predicted = doc
    if parser.calibrate(examples, force=force):
        parser.to_disk(folder / parser.name)
        say(f"Calibrated {folder} on {len(examples)} documents.")
