"""`spacy rst evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from ..files import check_free
from ..render.scores import score_tables
from ..treebanks import layout
from ..workflows.pipelines import device_setting
from ..workflows.reporting import Notes
from .console import Encoding, Overwrite, choice
from .pipeline import Device, GpuId, Lang, Model, Settings, read_settings
from .treebank import Relations, RightFirst, Unattached, make_loader


def evaluate(
    gold: Annotated[Path, typer.Argument(help="A treebank's folder, a tree, or a .spacy file.")],
    predicted: Annotated[
        Path | None, typer.Argument(help="Trees to score. Without them, a model parses the text.")
    ] = None,
    model: Model = "auto",
    lang: Lang = "en",
    gold_edus: Annotated[
        bool, typer.Option("--gold-edus", help="Give the model the EDUs.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(help="train, dev, test or all. A model takes test, if the treebank names it."),
    ] = None,
    relations: Relations = "",
    unattached: Unattached = "keep",
    right_first: RightFirst = False,
    by_relation: Annotated[
        bool, typer.Option("--by-relation", help="Show each relation's scores too.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write every score to this JSON file.")
    ] = None,
    confusion: Annotated[
        Path | None, typer.Option(help="Draw the confusion matrix in this SVG file.")
    ] = None,
    settings: Settings = None,
    device: Device = None,
    gpu_id: GpuId = -1,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model against a treebank, or one folder of trees against another."""
    from ..workflows import evaluation

    check_free([path for path in (output, confusion) if path], overwrite)
    split = split and choice(split, (*layout.SPLITS, "all"), "--split")
    loader, notes = make_loader(encoding, relations, unattached, right_first), Notes()
    if predicted is not None:
        if gold_edus or model != "auto":
            raise ValueError("Give either trees to score, or --model and --gold-edus, not both.")
        pairs = evaluation.pair_folders(gold, predicted, split or "all", loader, notes)
    else:
        pipeline = (model, lang, {**device_setting(gpu_id), **read_settings(settings, device)})
        pairs = evaluation.pair_with_model(
            gold, pipeline, split, loader, notes, gold_edus=gold_edus
        )
    notes.show()
    scores = evaluation.score(pairs)
    typer.echo(score_tables(scores, by_relation).encode())  # As UTF-8, whatever the locale.
    evaluation.save(scores, output, confusion)
