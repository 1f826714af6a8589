"""`spacy rst view`"""

import webbrowser
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from .. import formats
from ..files import check_free, write_text
from ..treebanks.layout import stem
from ..workflows.jobs.inputs import Inputs
from ..workflows.language import language_hint
from ..workflows.pipelines import load_pipeline
from ..workflows.reporting import Notes, say
from .console import Encoding, Overwrite, choice
from .pipeline import Device, Lang, Model, Settings, read_settings
from .texts import Markup, read_markup


def view(
    path: Annotated[Path, typer.Argument(help="A tree file, a text, or - for standard input.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An .html or .svg file. The default is NAME.html."),
    ] = None,
    browse: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    markup: Markup = None,
    model: Model = "auto",
    lang: Lang = "en",
    settings: Settings = None,
    device: Device = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a treebank's file, or parse a text and draw that."""
    name, notes = "tree" if str(path) == "-" else stem(path), Notes()
    output = output or Path(f"{name}.html")
    kind = choice(output.suffix, ("html", "svg"), "The output's suffix")
    if output.resolve() == path.resolve():
        raise ValueError(f"The picture would replace {path}. Name another file with --output.")
    check_free([output], overwrite)
    if formats.format_of(path) in formats.FORMATS:
        tree = formats.load(path, notes.about(name), encoding=encoding)
    else:
        config = read_settings(settings, device)
        texts = Inputs([path], encoding=encoding, markup=read_markup(markup, config))
        records = list(islice(texts, 2))
        if len(records) > 1:
            raise ValueError(f"{path} holds several texts. Use `spacy rst parse --format {kind}`.")
        if records[0].error:
            raise ValueError(records[0].error)
        from ..workflows.jobs.worker import parse_records

        say("Parsing the text.")
        pipeline = load_pipeline(model, lang, config)
        if hint := language_hint(records[0].text, str(pipeline[0].lang)):
            notes.about(name)(hint)
        if (tree := parse_records(*pipeline, records)[0]._.rst_tree) is None:
            raise ValueError(f"{path} holds no text.")
    write_text(output, tree.to_svg() if kind == "svg" else tree.to_html(title=name))
    notes.show()
    say(f"Wrote {output}.")
    if browse:
        webbrowser.open(output.absolute().as_uri())
