"""`spacy rst download`, `calibrate` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from ..files import check_free
from ..workflows.pipelines import load_pipeline
from ..workflows.reporting import say
from .console import Overwrite
from .pipeline import Device, read_settings

Trained = Annotated[Path, typer.Argument(help="The folder that `spacy train` wrote.")]


def download(
    model: Annotated[str, typer.Argument(help="A shipped model, or a model's folder.")] = "en",
) -> None:
    """Fetch a model's encoder, so that parsing needs no network. Prints the encoder's folder."""
    from ..layers.frozen import frozen_transformers

    _, parser = load_pipeline(model, "xx", {})
    for transformer in frozen_transformers(parser.model):
        print(transformer.folder)


def calibrate(
    pipeline: Trained,
    dev: Annotated[Path, typer.Argument(help="A .spacy file that training did not learn from.")],
    keep_tokens: Annotated[
        bool, typer.Option(help="Parse the file's own tokens, for a mix of languages.")
    ] = False,
    device: Device = None,
) -> None:
    """Fit a trained pipeline's `node.confidence`, and store the fit in it."""
    from ..training.corpus import make_example, read_docs

    folder = pipeline / "model-best" if (pipeline / "model-best").is_dir() else pipeline
    if not (folder / "config.cfg").is_file():
        raise FileNotFoundError(f"{pipeline} holds no trained pipeline: it has no config.cfg.")
    nlp, parser = load_pipeline(str(folder), "xx", read_settings(None, device))
    examples = [
        make_example(nlp, doc, keep_tokens=keep_tokens) for doc in read_docs(dev, nlp.vocab)
    ]
    with nlp.select_pipes(disable=parser.name):
        docs = nlp.pipe(example.predicted for example in examples)
        for example, doc in zip(examples, docs, strict=True):
            example.predicted = doc
    parser.calibrate(examples)
    parser.to_disk(folder / parser.name)
    say(f"Calibrated {folder} on {len(examples)} documents.")


def export(
    pipeline: Trained,
    output: Annotated[Path, typer.Argument(help="The folder for the model's files.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a pipeline's parser in half precision, as a folder that `pretrained` can name."""
    from ..parsing.pretrained import NETWORK

    check_free([output / NETWORK], overwrite)
    _, parser = load_pipeline(str(pipeline), "xx", {})
    parser.to_disk(output, half=True)
    say(f"Wrote {output}.")
