"""The pipeline that a command parses with."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import spacy
import typer
from spacy.language import Language

if TYPE_CHECKING:
    from ..component import RSTParser

Model = Annotated[
    str,
    typer.Option(
        "--model",
        "-m",
        help="A shipped model (en, en-fast, xx), an exported one's folder, or a spaCy pipeline.",
    ),
]
Lang = Annotated[str, typer.Option(help="The text's language, unless --model is a pipeline.")]
Device = Annotated[str | None, typer.Option(help="Where to run, such as cuda:0.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", help="A setting of the component, such as beam_width=5. Repeatable."),
]

#: The longest text in characters. The parser's own limit, in tokens, comes first.
MAX_CHARACTERS = 10_000_000


def blank(lang: str) -> Language:
    try:
        nlp = spacy.blank(lang.lower())
    except ImportError as error:
        raise ValueError(
            f"spaCy cannot load the language {lang!r} ({str(error).splitlines()[0]}). Use its "
            "code, such as de, or xx for any language."
        ) from None
    nlp.max_length = MAX_CHARACTERS
    return nlp


def read_settings(settings: list[str] | None, device: str | None) -> dict[str, Any]:
    import srsly

    config: dict[str, Any] = {"device": device} if device else {}
    for setting in settings or []:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ValueError(
                f"--set takes a name and a value, as in beam_width=5, not {setting!r}."
            )
        try:
            is_word = value.lower() in ("true", "false", "null")
            config[key] = srsly.json_loads(value.lower() if is_word else value)
        except ValueError:
            config[key] = value
    return config


def load_pipeline(model: str, lang: str, config: dict[str, Any]) -> tuple[Language, "RSTParser"]:
    """A pipeline with a parser that is ready to run. One that lacks a parser gets the default."""
    from ..parsing.pretrained import shipped_names

    folder = Path(model)
    folder = folder / "model-best" if (folder / "model-best").is_dir() else folder
    if model not in ("auto", *shipped_names()) and spacy.util.is_package(model):
        package = spacy.util.get_package_path(model)
        folder = next(package.glob("*/config.cfg"), package / "config.cfg").parent
    if model not in shipped_names() and (folder / "config.cfg").is_file():
        components = spacy.util.load_config(folder / "config.cfg")["components"]
        names = [name for name, found in components.items() if found.get("factory") == "rst_parser"]
        nlp = spacy.load(folder, config={"components": dict.fromkeys(names, config)})
        nlp.max_length = MAX_CHARACTERS
    else:
        nlp, names, config = blank(lang), [], {"pretrained": model, **config}
    parser: Any = nlp.get_pipe(names[0]) if names else nlp.add_pipe("rst_parser", config=config)
    parser.load()
    return nlp, parser
