"""The pipeline that a workflow parses with."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import spacy
from spacy.language import Language

from ..parsing.pretrained import shipped_names

if TYPE_CHECKING:
    from ..component import RSTParser

#: The longest text in characters. The parser's own limit, in tokens, comes first.
MAX_CHARACTERS = 10_000_000
EDUS_KEY = "edus"


def with_edus(parser: "RSTParser", given: bool) -> dict[str, dict[str, Any]]:
    """The `component_cfg` of `nlp.pipe` that has the parser take `doc.spans[EDUS_KEY]`."""
    return {parser.name: {"edus_key": EDUS_KEY}} if given else {}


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


def device_setting(gpu_id: int) -> dict[str, Any]:
    return {} if gpu_id < 0 else {"device": f"cuda:{gpu_id}"}


def load_pipeline(model: str, lang: str, config: dict[str, Any]) -> tuple[Language, "RSTParser"]:
    """A pipeline whose parser is ready for raw text. One without a parser gets the default."""
    config = {"edus_key": None, **config}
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
