"""Saved models: their files, and finding the ones that the package ships."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files import replacing

VERSION = 1
SHIPPED = Path(__file__).parent.parent / "models"
CONFIG, NETWORK, ENCODER = "config.json", "network.safetensors", "encoder.msgpack"


@dataclass
class SavedModel:
    """A parser's files. None of them holds code."""

    #: The format version, the model's config, its input width, labels and calibration.
    config: dict[str, Any]
    network: bytes
    #: The encoder's own parameters, as Thinc writes them. A frozen transformer's are its mix.
    encoder: bytes

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> "SavedModel":
        config = json.loads(files[CONFIG])
        if config["version"] > VERSION:
            raise ValueError(
                f"This model is saved in format {config['version']}, and this spacy-rst reads up "
                f"to format {VERSION}. Upgrade spacy-rst."
            )
        return cls(config, files[NETWORK], files[ENCODER])

    @classmethod
    def read(cls, folder: Path) -> "SavedModel":
        return cls.from_files({n: (folder / n).read_bytes() for n in (CONFIG, NETWORK, ENCODER)})

    def files(self) -> dict[str, bytes]:
        config = json.dumps({"version": VERSION, **self.config}, indent=1) + "\n"
        return {CONFIG: config.encode(), NETWORK: self.network, ENCODER: self.encoder}

    def write(self, folder: Path) -> None:
        for name, content in self.files().items():
            with replacing(folder / name) as scratch:
                scratch.write_bytes(content)


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{NETWORK}"))


def find(pretrained: str, lang: str) -> Path:
    """The folder of a shipped model, an exported one, or the parser in a trained pipeline."""
    if pretrained == "auto":
        pretrained = _choose(lang)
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


def _choose(lang: str) -> str:
    if lang in shipped_names():
        return lang
    if "xx" not in shipped_names():
        raise ValueError(
            f"This copy of spacy-rst has no model for the language {lang!r}, and lacks the "
            "multilingual one. Reinstall it, or set `pretrained` to a trained model's folder."
        )
    print(
        f"spacy-rst: there is no model for the language {lang!r}, so the multilingual 'xx' "
        "parses it. It was trained on English and Chinese. Set pretrained='xx' to hide this.",
        file=sys.stderr,
    )
    return "xx"
