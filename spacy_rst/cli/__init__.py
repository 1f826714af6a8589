"""`python -m spacy rst`. spaCy imports this for every command, so torch loads only inside them."""

import typer
from spacy.cli import app as spacy_app

from . import convert, evaluate, models, parse, view
from .console import plain_errors

app = typer.Typer(help="Parse, convert, score and draw discourse trees.", no_args_is_help=True)
for command in (
    parse.parse,
    view.view,
    convert.convert,
    evaluate.evaluate,
    models.download,
    models.calibrate,
    models.export,
):
    app.command()(plain_errors(command))
spacy_app.add_typer(app, name="rst")
