"""Saved models: their files, and finding the ones that the package ships."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import srsly

from ..files import replacing

#: Format 2 names each adapter, and may hold 8-bit weights. `layers.migration` reads format 1.
VERSION = 2
SHIPPED = Path(__file__).parent.parent / "models"
CONFIG, NETWORK, ENCODER = "config.json", "network.safetensors", "encoder.msgpack"
SIGNALS = "signals.safetensors"


@dataclass
class SavedModel:
    """A parser's files. None of them holds code."""

    #: The format version, the model's config, its input width, labels and calibration.
    config: dict[str, Any]
    network: bytes
    #: The encoder's own parameters, as Thinc writes them. A frozen transformer's are its mix.
    encoder: bytes
    #: The signal head's weights, if the config names its signals.
    signals: bytes = b""

    @classmethod
    def from_files(cls, files: dict[str, bytes], folder: Path = Path()) -> "SavedModel":
        with _reading(folder / CONFIG):
            config = json.loads(files[CONFIG])
            version = int(config.pop("version"))
        if version > VERSION:
            raise ValueError(
                f"This model is saved in format {version}, and this spacy-rst reads up to format "
                f"{VERSION}. Upgrade spacy-rst."
            )
        if "labels" in config:  # Otherwise it was saved before it had weights.
            with _reading(folder / NETWORK):
                safetensors.deserialize(files[NETWORK])
            with _reading(folder / ENCODER):
                srsly.msgpack_loads(files[ENCODER]).keys()
        signals = files.get(SIGNALS, b"") if config.get("signals") else b""
        if config.get("signals"):
            with _reading(folder / SIGNALS):
                safetensors.deserialize(signals)
        return cls(config, files[NETWORK], files[ENCODER], signals)

    @classmethod
    def read(cls, folder: Path) -> "SavedModel":
        files = {name: (folder / name).read_bytes() for name in (CONFIG, NETWORK, ENCODER)}
        if (folder / SIGNALS).exists():
            files[SIGNALS] = (folder / SIGNALS).read_bytes()
        return cls.from_files(files, folder)

    def files(self) -> dict[str, bytes]:
        config = json.dumps({"version": VERSION, **self.config}, indent=1) + "\n"
        files = {CONFIG: config.encode(), NETWORK: self.network, ENCODER: self.encoder}
        return files | ({SIGNALS: self.signals} if self.signals else {})

    def write(self, folder: Path) -> None:
        for name, content in self.files().items():
            with replacing(folder / name) as scratch:
                scratch.write_bytes(content)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each format's library has errors of its own.
        raise ValueError(
            f"The model file {path} is damaged ({error}). Copy or install the model again."
        ) from error


def saved_labels(folder: Path) -> tuple[str, ...]:
    """A model's labels, without its weights."""
    with _reading(folder / CONFIG):
        return tuple(json.loads((folder / CONFIG).read_bytes()).get("labels", ()))


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{NETWORK}"))


def find(pretrained: str) -> Path:
    """The folder of a shipped model, an exported one, or the parser in a trained pipeline."""
    if pretrained in shipped_names():
        return SHIPPED / pretrained
    folder = Path(pretrained).expanduser()
    for pattern in (NETWORK, f"*/{NETWORK}", f"model-best/*/{NETWORK}"):
        if len(found := list(folder.glob(pattern))) == 1:
            return found[0].parent
    cause = "holds no model, or several" if folder.is_dir() else "is no shipped model or folder"
    raise ValueError(
        f"pretrained={pretrained!r} {cause}. Use 'auto', one of {shipped_names()}, or the folder "
        "of a trained pipeline or an exported model."
    )


def choose(lang: str) -> str:
    """The shipped model that "auto" means."""
    if lang in shipped_names():
        return lang
    if "xx" not in shipped_names():
        raise ValueError(
            f"This copy of spacy-rst has no model for the language {lang!r}, and lacks the "
            "multilingual one. Reinstall it, or set `pretrained` to a trained model's folder."
        )
    print(
        f"spacy-rst: there is no model for the language {lang!r}, so the multilingual 'xx' "
        "parses it. It was trained on English, Chinese and Russian. Set pretrained='xx' to hide "
        "this.",
        file=sys.stderr,
    )
    return "xx"
