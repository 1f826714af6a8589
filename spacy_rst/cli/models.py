"""`spacy rst download`, `calibrate` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from ..files import check_free
from ..workflows.pipelines import load_pipeline
from ..workflows.reporting import say
from .console import Overwrite
from .pipeline import Device, KeepTokens, read_settings

Trained = Annotated[Path, typer.Argument(help="The folder that `spacy train` wrote.")]


def download(
    model: Annotated[str, typer.Argument(help="A shipped model, or a model's folder.")] = "en",
) -> None:
    """Fetch a model's encoder, so that parsing needs no network. Prints the encoder's folder."""
    from ..layers.frozen import fetch

    _, parser = load_pipeline(model, "xx", {})
    for folder in fetch(parser.model):
        print(folder)


def calibrate(
    pipeline: Trained,
    dev: Annotated[Path, typer.Argument(help="A .spacy file that training did not learn from.")],
    keep_tokens: KeepTokens = False,
    degraded: Annotated[
        bool, typer.Option("--degraded", help="Fit to a degraded copy of each text as well.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a fit even with one on doubtful trees.")
    ] = False,
    device: Device = None,
) -> None:
    """Fit a trained pipeline's `node.confidence`, and store the fit in it."""
    from ..workflows.calibration import calibrate

    calibrate(
        pipeline,
        dev,
        read_settings(None, device),
        keep_tokens=keep_tokens,
        force=force,
        degraded=degraded,
    )


def export(
    pipeline: Trained,
    output: Annotated[Path, typer.Argument(help="The folder for the model's files.")],
    compact: Annotated[
        bool, typer.Option("--compact", help="Store 8 bits a weight, as the shipped models do.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a pipeline's parser in half precision, as a folder that `pretrained` can name."""
    from ..parsing.pretrained import NETWORK

    check_free([output / NETWORK], overwrite)
    _, parser = load_pipeline(str(pipeline), "xx", {})
    parser.to_disk(output, half=True, compact=compact)
    say(f"Wrote {output}.")
