"""The `rst_parser` component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import srsly
import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import logger, registry
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, get_torch_default_device, set_dropout_rate

from . import metrics
from .extensions import set_tree
from .layers import concurrency
from .layers.frozen import Runtime, frozen_transformers
from .layers.wrapper import Request, shim_of
from .nn.batch import Marks, Parse, SearchOptions
from .nn.network import Network
from .nn.pointer.consensus import consensus
from .parsing import confidence
from .parsing.labels import adapt_labels, carry_weights, collect_labels
from .parsing.pretrained import SavedModel, find
from .parsing.source import Source
from .training.corpus import NO_TREES, gold_tree
from .tree import Tree

#: The most tokens, padding included, that are parsed in step, by the type of device.
BATCH_TOKENS = {"cpu": 16_000, "cuda": 200_000}


class RSTParser(TrainablePipe):
    """Sets `doc._.rst_tree` and `doc._.rst_edus`. The settings are in docs/component.md."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str = "rst_parser",
        *,
        pretrained: str | None,
        edus_key: str | None,
        blocks_key: str | None,
        newline_ends_paragraph: bool,
        search: SearchOptions,
        runtime: Runtime,
        scorer: Callable | None,
    ) -> None:
        concurrency.guard_forks()
        self.vocab, self.name, self.scorer = vocab, name, scorer
        self.pretrained = pretrained
        self.edus_key, self.blocks_key = edus_key, blocks_key
        self.newline_ends_paragraph = newline_ends_paragraph
        self.search = search
        self.runtime = replace(runtime, device=runtime.device or get_torch_default_device())
        self.cfg: dict[str, Any] = {"model": None, "calibration": None}
        self.model = self._placed(model)

    def _placed(self, model: Model) -> Model:
        assert self.runtime.device is not None
        shim_of(model).move(self.runtime.device)
        for transformer in frozen_transformers(model):
            transformer.runtime = self.runtime
        return model

    def load(self) -> Network:
        """Load `pretrained` now, unless something has supplied weights. Parsing does so too."""
        with concurrency.LOADING:
            if shim_of(self.model).network is None and self.pretrained is not None:
                self._load(SavedModel.read(find(self.pretrained, self.vocab.lang)))
            network = shim_of(self.model).network
        if network is None:
            raise ValueError(
                f"The component {self.name!r} has no weights, since `pretrained` is null. Call "
                "`nlp.initialize` and train it, load a trained pipeline, or set `pretrained`."
            )
        return network

    @property
    def labels(self) -> tuple[str, ...]:
        """Each pairing of nuclearity and relation that the parser knows, as "NS:causal-cause"."""
        if self.pretrained is not None:
            self.load()
        return tuple(shim_of(self.model).cfg.get("labels", ()))

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def predict(self, docs: Iterable[Doc]) -> list[Tree | None]:
        parsed = self._parse(docs, self.search)
        return [self._tree(source, parses[0]) if parses else None for source, parses in parsed]

    def set_annotations(self, docs: Iterable[Doc], trees: Iterable[Tree | None]) -> None:
        for doc, tree in zip(docs, trees, strict=True):
            set_tree(doc, tree)

    def n_best(self, doc: Doc, n: int) -> list[tuple[Tree, float]]:
        """Up to `n` trees, best first, each with the log-probability of its structure."""
        if n < 1:
            raise ValueError(f"`n` must be at least 1, not {n}.")
        width = max(n, self.search.beam_width)
        search = replace(self.search, beam_width=width, n_best=n, sampling=False)
        ((source, parses),) = self._parse([doc], search)
        return [(self._tree(source, parse), parse.score) for parse in parses]

    def _source(self, doc: Doc) -> Source:
        return Source(doc, newline_ends_paragraph=self.newline_ends_paragraph)

    def _tree(self, source: Source, parse: Parse) -> Tree:
        weights = self.cfg["calibration"] or confidence.UNCALIBRATED
        return source.tree(parse, self.labels, confidence.confidences(parse, weights))

    def _parse(
        self, docs: Iterable[Doc], search: SearchOptions
    ) -> list[tuple[Source, list[Parse]]]:
        sources = [self._source(doc) for doc in docs]
        layouts: dict[int, Marks] = {}
        for n, source in enumerate(sources):
            if len(source):
                layouts[n] = source.layout(edus_key=self.edus_key, blocks_key=self.blocks_key)
                self.load().check(layouts[n], search)
        parses: dict[int, list[Parse]] = {}
        budget = BATCH_TOKENS.get(shim_of(self.model).device.type, BATCH_TOKENS["cpu"])
        for batch in _batches({n: len(sources[n]) for n in layouts}, budget):
            request = Request(
                [sources[n] for n in batch], dict(enumerate(layouts[n] for n in batch)), [], search
            )
            parses.update(zip(batch, self.model.predict(request), strict=True))
        if search.sampling:
            parses = {n: [consensus(samples)] for n, samples in parses.items()}
        return [(source, parses.get(n, [])) for n, source in enumerate(sources)]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | None = None,
        cache: str | None = None,
    ) -> None:
        """Get ready to train: from the weights that `pretrained` names, or else from scratch.

        cache: a folder that keeps a frozen transformer's output for this process's texts.
        """
        self.runtime.cache = Path(cache) if cache else None
        examples = list(get_examples())
        golds = [(eg.predicted, tree) for eg in examples if (tree := gold_tree(eg.reference))]
        labels = labels or collect_labels(tree for _, tree in golds)
        if not labels and self.pretrained is not None:
            return  # Some other component is being trained.
        if not labels:
            raise ValueError(
                f"The training data holds no discourse trees of several EDUs. {NO_TREES}"
            )
        if moved := sum(self._source(doc).boundaries_inside_tokens(tree) for doc, tree in golds):
            logger.warning(
                "%d gold EDU boundaries lie inside tokens and move to their ends.", moved
            )
        if self.pretrained in (None, "auto"):
            self.model.initialize(X=[eg.predicted for eg in examples[:1]], Y=list(labels))
            self.cfg["model"] = nlp and nlp.config.interpolate()["components"][self.name]["model"]
        else:
            old, shim = self.load(), shim_of(self.model)
            carry_weights(old, shim.build(shim.cfg["inputs"], adapt_labels(self.labels, labels)))
        self.cfg["calibration"] = None

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the references' trees and sentences. `drop` acts on a Thinc encoder only."""
        examples, losses = list(examples), {} if losses is None else losses
        validate_examples(examples, "RSTParser.update")
        losses.setdefault(self.name, 0.0)
        request = Request([self._source(eg.predicted) for eg in examples], {})
        for n, (source, example) in enumerate(zip(request.sources, examples, strict=True)):
            if tree := gold_tree(example.reference):
                self.load()
                request.layouts[n], gold = source.project(tree, self.labels)
                request.golds.append(gold)
        if not request.golds:
            return losses
        set_dropout_rate(self.model, drop)
        measured, backprop = self.model.begin_update(request)
        backprop(None)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] += measured.pop("loss")
        for name, count in measured.items():
            losses[f"{self.name}_{name}"] = losses.get(f"{self.name}_{name}", 0.0) + count
        return losses

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Fit `node.confidence` to examples that the parser was not trained on."""
        golds = [(eg.predicted, tree) for eg in examples if (tree := gold_tree(eg.reference))]
        if not golds:
            raise ValueError(f"Calibration needs discourse trees. {NO_TREES}")
        parsed = self._parse([doc for doc, _ in golds], self.search)
        rows, is_right = [], []
        for (_, gold), (source, (parse, *_)) in zip(golds, parsed, strict=True):
            rows.append(confidence.features(parse))
            is_right += metrics.rightness(gold, self._tree(source, parse))
        self.cfg["calibration"] = confidence.fit(np.concatenate(rows), is_right)

    def _saved(self, dtype: torch.dtype = torch.float32) -> SavedModel:
        if not self.labels:
            return SavedModel(self.cfg, b"", b"")
        shim, encoder = shim_of(self.model), self.model.get_ref("encoder")
        return SavedModel({**self.cfg, **shim.cfg}, shim.weights(dtype), encoder.to_bytes())

    def _load(self, saved: SavedModel) -> None:
        if not saved.network:
            return
        config, model = saved.config, self.model
        # With `pretrained` set, the `model` setting is a placeholder, and weights bring their own.
        if self.pretrained is not None and config["model"]:
            model = self._placed(registry.resolve({"model": config["model"]})["model"])
        try:
            model.get_ref("encoder").from_bytes(saved.encoder)
            shim_of(model).build(config["inputs"], config["labels"], saved.network)
        except (RuntimeError, ValueError) as error:
            raise ValueError(
                f"The saved weights do not fit the `model` setting of {self.name!r}. Use the "
                "config that they were trained with, or load them through `pretrained`."
            ) from error
        self.cfg = {"model": config["model"], "calibration": config["calibration"]}
        self.model = model

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._saved().files())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "RSTParser":
        self._load(SavedModel.from_files(srsly.msgpack_loads(bytes_data)))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = (), half: bool = False) -> None:
        """Write a folder that `pretrained` can name. `half` stores half-precision weights."""
        self._saved(torch.float16 if half else torch.float32).write(Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "RSTParser":
        self._load(SavedModel.read(Path(path)))
        return self


def _batches(lengths: dict[int, int], budget: int) -> Iterator[list[int]]:
    """Group texts of like length, so that each group, padded, stays within the budget."""
    batch: list[int] = []
    for n in sorted(lengths, key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[n] > budget:
            yield batch
            batch = []
        batch.append(n)
    if batch:
        yield batch
