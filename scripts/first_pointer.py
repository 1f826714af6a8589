"""Keep the first of a model's pointers, as the start of a student that parses faster."""

from pathlib import Path
from typing import Annotated

import torch
import typer

from spacy_rst.cli.console import run
from spacy_rst.layers.packing import pack, unpack
from spacy_rst.parsing.pretrained import SavedModel, find

FIRST = "head.0."


def main(
    model: Annotated[
        str, typer.Argument(help="A shipped model's name, or a trained one's folder.")
    ],
    output: Annotated[Path, typer.Argument(help="The folder to give to `--start`.")],
) -> None:
    saved = SavedModel.read(find(model))
    state = unpack(saved.network)
    first = {name.removeprefix(FIRST): state[name] for name in state if name.startswith(FIRST)}
    if not first:
        raise ValueError(f"{model} is no ensemble of pointers.")
    saved.config["model"]["heads"], saved.network = 1, pack(first, torch.float32)
    saved.write(output)


if __name__ == "__main__":
    run(main)
