"""`spacy rst distill`"""

import glob
from pathlib import Path
from typing import Annotated

import typer

from ..parsing.pretrained import find
from ..workflows.jobs.inputs import Inputs
from ..workflows.pipelines import device_setting
from ..workflows.recipe import DEGRADED, Recipe, find_config
from ..workflows.reporting import say
from .console import Encoding
from .pipeline import GpuId
from .texts import Column, InputFormat, Markup, Paths, read_kind, read_markup
from .train import Config, Degraded, Encoder, Rate, Seed, Start


def distill(
    paths: Paths,
    output: Annotated[Path, typer.Argument(help="The folder for the student's pipeline.")],
    teacher: Annotated[str, typer.Option(help="The model that labels the texts.")] = "auto",
    start: Start = "",
    config: Config = "default",
    encoder: Encoder = "",
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the texts.")] = 1,
    degraded: Degraded = DEGRADED,
    rate: Rate = 0.0,
    seed: Seed = 0,
    max_texts: Annotated[int, typer.Option(min=0, help="Take so many, at random (0: all).")] = 0,
    lang: Annotated[str, typer.Option(help="The texts' language.")] = "en",
    column: Column = "text",
    input_format: InputFormat = None,
    markup: Markup = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
    cache: Annotated[
        Path | None, typer.Option(help="Keep the teacher's trees here, for other students too.")
    ] = None,
) -> None:
    """Train a student on a teacher's trees for plain texts."""
    from ..workflows import labelling, training

    if start:
        find(start)  # A wrong name fails before the labelling.
    if lang.lower() != "en" and (start.startswith("en") or not (start or encoder)):
        say(f"The student may read English only. For {lang!r}, try --start xx, or --encoder.")
    recipe = Recipe(
        find_config(config),
        lang=lang,
        start=start,
        encoder=encoder,
        epochs=epochs,
        seed=seed,
        augment=True,
        degraded=degraded,
        rate=rate,
        keep_last=True,  # Agreement would choose a teacher over its own student.
        is_taught=True,
    )
    records = Inputs(
        paths,
        encoding=encoding,
        kind=read_kind(input_format),
        markup=read_markup(markup, {}),
        column=column,
        output=output,
        ignored=[*filter(None, [cache]), *output.parent.glob(f"{glob.escape(output.name)}.[0-9]*")],
    )
    texts = labelling.choose_texts(records, lang, max_texts)
    records.notes.show()

    def convert(corpus: Path) -> None:
        labelling.write_corpus(
            texts,
            corpus,
            teacher=teacher,
            lang=lang,
            config=device_setting(gpu_id),
            cache=cache or output / "labelled",
        )

    training.train(None, output, recipe, convert, gpu_id=gpu_id, cache=None, score=False)
    say(
        "The scores above are agreement with the teacher, not accuracy. To fit the confidence, "
        f"go on with `spacy rst train TREEBANK OUTPUT --start {output}`, or `spacy rst calibrate`."
    )
