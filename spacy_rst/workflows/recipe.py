"""A training run's choices, as overrides of a config."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.util import load_config

PARSER = "components.rst_parser"
FROZEN = "spacy-rst.FrozenTransformer.v1"
#: The short texts that augmenting adds to each document.
SHORT_TEXTS = 7
DEGRADED = 0.4
_PACKAGE = Path(__file__).parent.parent
#: A wheel has the configs inside the package, and a clone has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def find_config(name: str) -> Path:
    """A config's file, or one of the package's by its name."""
    for path in (Path(name).expanduser(), CONFIGS / f"{name.lower().removesuffix('.cfg')}.cfg"):
        if path.is_file():
            return path
    names = ", ".join(sorted(path.stem for path in CONFIGS.glob("*.cfg")))
    raise FileNotFoundError(f"--config {name} is no file, and none of these: {names}.")


@dataclass
class Recipe:
    """An empty or zero choice keeps what the config says."""

    config: Path
    lang: str = "en"
    start: str = ""
    encoder: str = ""
    revision: str = ""
    layers: str = ""
    width: int = 0
    epochs: int = 0
    seed: int = 0
    keep_tokens: bool = False
    augment: bool = False
    constructions: Path | None = None
    #: The share of the examples that augmenting degrades. Giving one turns augmenting on.
    degraded: float | None = None
    rate: float = 0.0
    #: Whether the last epoch is the result, whatever dev says.
    keep_last: bool = False
    #: Whether the trees are a teacher's, and not people's.
    is_taught: bool = False

    def __post_init__(self) -> None:
        if self.start and (self.encoder or self.revision or self.layers or self.width):
            raise ValueError(
                f"The weights of {self.start} bring their own encoder and width. Leave those unset."
            )
        self.settings = load_config(self.config)
        if "rst_parser" not in self.settings.get("components", {}):
            raise ValueError(f"{self.config} has no [{PARSER}].")
        #: What the choices change in the config.
        self.overrides: dict[str, Any] = {"nlp.lang": self.lang.lower(), "system.seed": self.seed}
        if self.keep_tokens:
            self.overrides["corpora.train.keep_tokens"] = True
        if self.epochs:
            self.overrides["training.max_epochs"] = self.epochs
        if self.width:
            self.overrides[f"{PARSER}.model.width"] = self.width
        if self.encoder or self.revision or self.layers:
            self._choose_encoder()
        if self.rate:
            is_schedule = isinstance(self.settings["training"]["optimizer"]["learn_rate"], dict)
            self.overrides["training.optimizer.learn_rate" + ".rate" * is_schedule] = self.rate
        if self.augment or self.constructions or self.degraded:
            self.degraded = DEGRADED if self.degraded is None else self.degraded
            self._augment()

    def _augment(self) -> None:
        if self.keep_tokens or "documents" not in self.settings["training"].get("batcher", {}):
            raise ValueError(
                "Augmenting needs the tokenizer's own tokens, and a config that batches by "
                "documents."
            )
        self.overrides["corpora.train.augmenter"] = {
            "@augmenters": "spacy-rst.degrade.v1",
            "level": self.degraded,
            "short": 1 if self.is_taught else SHORT_TEXTS,
            "constructions": self.constructions and str(self.constructions.absolute()),
        }
        self.overrides["corpora.train.redraw"] = True
        if self.degraded:
            self.overrides["corpora.dev.augmenter"] = {"@augmenters": "spacy-rst.degraded_twin.v1"}

    def _choose_encoder(self) -> None:
        is_folder = self.encoder and Path(self.encoder).expanduser().is_dir()
        name = str(Path(self.encoder).expanduser().absolute()) if is_folder else self.encoder
        if "transformer" in self.settings["components"] and not (self.revision or self.layers):
            self.overrides["components.transformer.model.name"] = name
            return
        frozen = next(
            _find_all(self.settings["components"]["rst_parser"], PARSER, "@architectures", FROZEN),
            None,
        )
        if frozen is None:
            raise ValueError(f"{self.config} has no frozen transformer to choose or to change.")
        if name:
            self.overrides[f"{frozen}.name"] = name
        if name or self.revision:
            self.overrides[f"{frozen}.revision"] = self.revision or None
        if numbers := self.layers.strip("[]").replace(",", " ").split():
            if not all(map(str.isdecimal, numbers)):
                raise ValueError(f"--layers takes numbers, as in 2,4,6,8, not {self.layers!r}.")
            self.overrides[f"{frozen}.layers"] = list(map(int, numbers))

    def with_files(
        self, corpus: Path, *, cache: Path, log: Path, checkpoint: Path
    ) -> dict[str, Any]:
        """The overrides, with each file that this config has a use for."""
        overrides, training = dict(self.overrides), self.settings["training"]
        overrides |= {f"paths.{s}": str(corpus / f"{s}.spacy") for s in ("train", "dev")}
        if "cache" in self.settings["paths"] and not self.is_taught:  # Such a corpus is too large.
            overrides["paths.cache"] = str(cache)
        if training.get("logger", {}).get("@loggers") == "spacy-rst.EpochLogger.v1":
            overrides["training.logger.path"] = str(log)
        if training.get("batcher", {}).get("@batchers") == "spacy-rst.batch_by_documents.v1":
            overrides["training.batcher.checkpoint"] = str(checkpoint)
            callback = {"@callbacks": "spacy-rst.checkpoint.v1", "path": str(checkpoint)}
            overrides["training.before_update"] = callback
        return overrides


def _find_all(block: dict[str, Any], path: str, registry: str, name: str) -> Iterator[str]:
    """The dotted path of each use of a registered function in a block of a config."""
    if block.get(registry) == name:
        yield path
    for key, inner in block.items():
        if isinstance(inner, dict):
            yield from _find_all(inner, f"{path}.{key}", registry, name)
