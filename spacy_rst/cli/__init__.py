"""`python -m spacy rst`. spaCy imports this for every command, so torch loads only inside them."""

import typer
from spacy.cli import app as spacy_app

from . import chunk, compare, convert, distill, evaluate, models, parse, train, view
from .console import Command, plain_errors

app = typer.Typer(help="Parse, draw, convert, train on and score trees.", no_args_is_help=True)
for command in (
    parse.parse,
    view.view,
    chunk.chunk,
    convert.convert,
    train.train,
    distill.distill,
    evaluate.evaluate,
    compare.compare,
    models.download,
    models.calibrate,
    models.export,
):
    app.command(cls=Command)(plain_errors(command))
spacy_app.add_typer(app, name="rst")
