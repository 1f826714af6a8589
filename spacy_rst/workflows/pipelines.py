"""The pipeline that a workflow parses with."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..parsing.pretrained import CONFIG, ENCODER, NETWORK, find, shipped_names
from ..tree.relabelling import RelationMap
from ..tree.relations import UNATTACHED, split_label

if TYPE_CHECKING:
    from ..component import RSTParser

#: The longest text in characters. The parser's own limit, in tokens, comes first.
MAX_CHARACTERS = 10_000_000
EDUS_KEY = "edus"
#: spaCy's tokenizer takes quadratic time, so it gets a long run of characters in pieces.
_LONG_RUN = re.compile(r"(?=\S{301})(?:\S{150,299}[^\w\s]|\S{300})")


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


def tokenize(nlp: Language, text: str) -> Doc:
    """A Doc of any text. Half a character, which spaCy cannot hold, becomes U+FFFD."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    cuts = [0, *(run.end() for run in _LONG_RUN.finditer(text)), len(text)]
    if len(cuts) == 2:
        return nlp.tokenizer(text)
    tokens = [token for run in pairwise(cuts) for token in nlp.tokenizer(text[slice(*run)])]
    spaces = [bool(token.whitespace_) for token in tokens]
    return Doc(nlp.vocab, words=[token.text for token in tokens], spaces=spaces)


def device_setting(gpu_id: int) -> dict[str, Any]:
    return {} if gpu_id < 0 else {"device": f"cuda:{gpu_id}"}


def fingerprint(model: str, lang: str) -> int:
    """A checksum of the parser's files that `load_pipeline` would read."""
    folder = _pipeline_folder(model)
    files = sorted(folder.glob(f"*/{NETWORK}")) if folder else []
    if not folder:
        by_lang = lang.lower() if lang.lower() in shipped_names() else "xx"
        with suppress(ValueError):  # Loading says so. With Ray, only the workers may have it.
            files = [find(by_lang if model == "auto" else model) / NETWORK]
    checksum = 0
    for file in (file.with_name(name) for file in files for name in (CONFIG, NETWORK, ENCODER)):
        checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum


def _pipeline_folder(model: str) -> Path | None:
    """The folder of a spaCy pipeline, if `model` names one."""
    if model in ("auto", *shipped_names()):
        return None
    folder = Path(model).expanduser()
    folder = folder / "model-best" if (folder / "model-best").is_dir() else folder
    if spacy.util.is_package(model):
        package = spacy.util.get_package_path(model)
        folder = next(package.glob("*/config.cfg"), package / "config.cfg").parent
    return folder if (folder / "config.cfg").is_file() else None


def load_pipeline(model: str, lang: str, config: dict[str, Any]) -> tuple[Language, "RSTParser"]:
    """A pipeline whose parser is ready for raw text. One without a parser gets the default."""
    config = {"edus_key": None, **config}
    if folder := _pipeline_folder(model):
        components = spacy.util.load_config(folder / "config.cfg")["components"]
        names = [name for name, found in components.items() if found.get("factory") == "rst_parser"]
        nlp = spacy.load(folder, config={"components": dict.fromkeys(names, config)})
        nlp.max_length = MAX_CHARACTERS
    else:
        nlp, names, config = blank(lang), [], {"pretrained": model, **config}
    parser: Any = nlp.get_pipe(names[0]) if names else nlp.add_pipe("rst_parser", config=config)
    parser.load()
    return nlp, parser


def check_map(name_of: RelationMap, labels: Iterable[str]) -> None:
    try:
        for label in labels:
            if (relation := split_label(label)[1]) != UNATTACHED:
                name_of(relation)
    except ValueError as error:
        raise ValueError(
            f"--relations cannot rename the model's relations: {error}. Train a model on this "
            "treebank, or name a JSON file that maps the relations of both sides."
        ) from None
