"""The pipeline that a workflow parses with."""

from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ..component import RSTParser
from ..parsing.pretrained import shipped_names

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


def load_pipeline(model: str, lang: str, config: dict[str, Any]) -> tuple[Language, RSTParser]:
    """A pipeline with a parser that is ready to run. One that lacks a parser gets the default."""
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
