"""`spacy rst train`"""

from pathlib import Path
from typing import Annotated

import typer

from ..workflows import conversion
from ..workflows.recipe import Recipe, find_config
from .console import Encoding, choice
from .pipeline import GpuId, KeepTokens
from .treebank import MaxTrain, Relations, RightFirst, SkipInvalid, Text, Unattached, make_loader

Start = Annotated[
    str, typer.Option(help="Adapt this model: a shipped one's name, or a trained one's folder.")
]
Config = Annotated[
    str, typer.Option(help="A config's file, or a shipped one's name, such as best.")
]
Encoder = Annotated[str, typer.Option(help="A transformer's name on the hub, or folder.")]
Seed = Annotated[int, typer.Option(help="The random seed.")]
Rate = Annotated[float, typer.Option(min=0, help="The peak learning rate (0: the config's).")]
Degraded = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Augment, and degrade this share of the examples."),
]


def train(
    treebank: Annotated[
        Path, typer.Argument(help="A folder of trees, or one with train.spacy and dev.spacy.")
    ],
    output: Annotated[Path, typer.Argument(help="The folder for the pipeline and its scores.")],
    start: Start = "",
    config: Config = "default",
    encoder: Encoder = "",
    revision: Annotated[str, typer.Option(help="The encoder's commit on the hub.")] = "",
    layers: Annotated[str, typer.Option(help="The encoder's layers to mix, as in 2,4,6,8.")] = "",
    width: Annotated[int, typer.Option(min=0, help="The network's width (0: the config's).")] = 0,
    epochs: Annotated[int, typer.Option(min=0, help="Passes over train (0: the config's).")] = 0,
    rate: Rate = 0.0,
    seed: Seed = 0,
    lang: Annotated[str, typer.Option(help="The treebank's language.")] = "en",
    augment: Annotated[
        bool, typer.Option("--augment", help="Train on degraded copies and short texts too.")
    ] = False,
    constructions: Annotated[
        Path | None, typer.Option(help="Augment with this file of short labelled texts as well.")
    ] = None,
    degraded: Degraded = None,
    keep_last: Annotated[
        bool, typer.Option("--keep-last", help="Keep the last epoch, not the best one on dev.")
    ] = False,
    keep_tokens: KeepTokens = False,
    relations: Relations = "",
    unattached: Unattached = "keep",
    right_first: RightFirst = False,
    text: Text = "raw",
    max_train: MaxTrain = 0,
    skip_invalid: SkipInvalid = False,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
    cache: Annotated[
        Path | None, typer.Option(help="Keep the encoder's output in this folder, for later runs.")
    ] = None,
    score: Annotated[bool, typer.Option(help="Score the result on the test split.")] = True,
) -> None:
    """Convert a treebank, train, calibrate and score. Repeat a stopped command to go on."""
    from ..workflows import training

    recipe = Recipe(
        find_config(config),
        lang=lang,
        start=start,
        encoder=encoder,
        revision=revision,
        layers=layers,
        width=width,
        epochs=epochs,
        seed=seed,
        keep_tokens=keep_tokens,
        augment=augment,
        constructions=constructions,
        degraded=degraded,
        rate=rate,
        keep_last=keep_last,
    )
    wants_raw = choice(text, ("raw", "tree"), "--text") == "raw"
    loader = make_loader(encoding, relations, unattached, right_first, wants_raw)

    def convert(corpus: Path) -> None:
        conversion.convert(
            [treebank],
            corpus,
            "spacy",
            loader,
            lang=lang,
            max_train=max_train,
            skip_invalid=skip_invalid,
        )

    training.train(treebank, output, recipe, convert, gpu_id=gpu_id, cache=cache, score=score)
