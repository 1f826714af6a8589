"""Move a trained model to the encoder of another config, as a start for training.

A regression predicts the old encoder's vectors from the new one's, and goes into the first layer
of each pointer and of the signal head. That saves the epochs in which a network learns to parse.
"""

from itertools import islice
from pathlib import Path
from typing import Annotated

import torch
import typer
from spacy.util import load_config, registry
from thinc.api import fix_random_seed
from torch import Tensor

from spacy_rst.cli.console import run
from spacy_rst.layers import frozen
from spacy_rst.layers.migration import save_encoder
from spacy_rst.layers.packing import pack, unpack
from spacy_rst.parsing.pretrained import SavedModel, find
from spacy_rst.training.corpus import read_docs
from spacy_rst.workflows.pipelines import load_pipeline
from spacy_rst.workflows.recipe import find_config
from spacy_rst.workflows.reporting import progress

#: The regression reads the first so many tokens of a document, which fit one window.
TOKENS = 350
RIDGE = 10.0


def main(
    model: Annotated[
        str, typer.Argument(help="A shipped model's name, or a trained one's folder.")
    ],
    corpus: Annotated[Path, typer.Argument(help="A folder with train.spacy, for its texts.")],
    output: Annotated[Path, typer.Argument(help="The folder to give to `train --start`.")],
    config: Annotated[str, typer.Option(help="The config that has the new encoder.")] = "large",
    every: Annotated[int, typer.Option(min=1, help="Read one document in so many.")] = 2,
) -> None:
    fix_random_seed(0)
    nlp, parser = load_pipeline(model, "en", {})
    settings = dict(
        load_config(find_config(config))["components"]["rst_parser"]["model"]["encoder"]
    )
    old = parser.model.get_ref("encoder")
    new = registry.resolve({"encoder": settings})["encoder"].initialize()
    frozen.set_runtime(new, parser.runtime)
    references = list(islice(read_docs(corpus / "train.spacy", nlp.vocab), 0, None, every))
    docs = [nlp.make_doc(doc[:TOKENS].text) for doc in references]
    pairs = [[torch.from_numpy(e.predict([doc])[0]) for e in (new, old)] for doc in progress(docs)]
    matrix, shift = regression(*(torch.cat(side) for side in zip(*pairs, strict=True)))

    saved = SavedModel.read(find(model))
    saved.config["model"]["encoder"], saved.config["inputs"] = settings, new.get_dim("nO")
    saved.encoder = save_encoder(new, compact=False)
    saved.network = folded(saved.network, matrix, shift)
    saved.signals = saved.signals and folded(saved.signals, matrix, shift)
    saved.write(output)


def regression(inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """A matrix and a shift, such that `inputs @ matrix + shift` comes near `targets`."""
    centred = (inputs - inputs.mean(0)).double()
    gram = centred.T @ centred + RIDGE * torch.eye(inputs.shape[1])
    matrix = torch.linalg.solve(gram, centred.T @ targets.double()).float()
    return matrix, targets.mean(0) - inputs.mean(0) @ matrix


def folded(weights: bytes, matrix: Tensor, shift: Tensor) -> bytes:
    state = {name: weight.float() for name, weight in unpack(weights).items()}
    for name in [name for name in state if name.endswith("project.1.weight")]:
        state[name.removesuffix("weight") + "bias"] += state[name] @ shift
        state[name] = state[name] @ matrix.T
    return pack(state, torch.float32)


if __name__ == "__main__":
    run(main)
