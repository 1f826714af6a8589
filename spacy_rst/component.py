"""The `rst_parser` component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import srsly
import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import logger, minibatch, registry
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, get_torch_default_device, set_dropout_rate

from .extensions import set_tree
from .layers import concurrency, frozen
from .layers.migration import load_encoder, save_encoder
from .layers.transformer import Runtime
from .layers.wrapper import Request, shim_of, signal_shim_of
from .markup import check_markup, read_markup
from .nn.batch import Parse, SearchOptions
from .nn.network import Network
from .nn.signals import PREDICTED
from .parsing import calibration, confidence, link_confidence
from .parsing.batches import BATCH_TOKENS, parse_all
from .parsing.labels import adapt_labels, carry_weights, collect_labels, distinct
from .parsing.pretrained import SavedModel, choose, find, saved_labels
from .parsing.prose import ProseSource
from .parsing.source import Source
from .training import teaching
from .training.corpus import NO_TREES, gold_tree
from .tree import Tree
from .tree.overlay import signal_name
from .tree.relations import split_label

#: What `cfg` holds, and a model's config.json.
_KEPT = ("model", "calibration", "link_calibration")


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
        batch_tokens: int | None = None,
        max_grad_norm: float = 5.0,
        loss_divisor: float = 130.0,
        markup: str | None = None,
        threads: int | None = None,
    ) -> None:
        concurrency.guard_forks()
        self.vocab, self.name, self.scorer = vocab, name, scorer
        self.pretrained = pretrained
        self.edus_key, self.blocks_key = edus_key, blocks_key
        self.newline_ends_paragraph, self.markup = newline_ends_paragraph, check_markup(markup)
        self.search, self.batch_tokens, self.threads = search, batch_tokens, threads
        self.max_grad_norm, self.loss_divisor = max_grad_norm, loss_divisor
        self.runtime = replace(runtime, device=runtime.device or get_torch_default_device())
        self.cfg: dict[str, Any] = dict.fromkeys(_KEPT)
        self._added_labels: list[str] = []
        # Pretrained weights bring a model of their own. Training from scratch comes back to this.
        self.model = self._configured = self._placed(model)

    def _placed(self, model: Model) -> Model:
        assert self.runtime.device is not None
        for shim in (shim_of(model), signal_shim_of(model)):
            shim.move(self.runtime.device)
            shim.max_grad_norm = self.max_grad_norm
        frozen.set_runtime(model, self.runtime)
        return model

    @cached_property
    def _pretrained_name(self) -> str:
        return choose(self.vocab.lang) if self.pretrained == "auto" else str(self.pretrained)

    def load(self) -> Network:
        """Load `pretrained` now, unless something has supplied weights. Parsing does so too."""
        with concurrency.loading():
            if shim_of(self.model).network is None and self.pretrained is not None:
                self._load(SavedModel.read(find(self._pretrained_name)))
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
        if labels := shim_of(self.model).cfg.get("labels"):
            return tuple(labels)
        if self.pretrained is None:
            return tuple(self._added_labels)
        return saved_labels(find(self._pretrained_name))

    def add_label(self, label: str) -> int:
        """Add a label such as "NS:cause", for training to teach. Returns 0 if it was known."""
        split_label(label)  # It refuses any other form.
        before = self.labels
        self._added_labels = distinct([*self._added_labels, label])
        is_new = label.casefold() not in map(str.casefold, before)
        if is_new and (self.pretrained or shim_of(self.model).network):
            self._relabel([*before, label])
        return int(is_new)

    def _relabel(self, labels: Sequence[str]) -> None:
        old, shim = self.load(), shim_of(self.model)
        carry_weights(old, shim.build(shim.cfg["inputs"], labels))

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def pipe(
        self,
        stream: Iterable[Doc],
        *,
        batch_size: int = 128,
        edus_key: str | None = None,
        markup: str | None = None,
    ) -> Iterator[Doc]:
        """As spaCy's `pipe`. `edus_key` and `markup` stand in for the settings, for these Docs."""
        for docs in minibatch(stream, size=batch_size):
            try:
                self.set_annotations(docs, self.predict(docs, edus_key=edus_key, markup=markup))
                yield from docs
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)

    def predict(
        self, docs: Iterable[Doc], *, edus_key: str | None = None, markup: str | None = None
    ) -> list[Tree | None]:
        parsed = self._parse(docs, self.search, edus_key, check_markup(markup))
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

    def _source(self, doc: Doc, markup: str | None = None) -> Source:
        if not (markup := markup or self.markup):
            return Source(doc, newline_ends_paragraph=self.newline_ends_paragraph)
        blocks = read_markup(markup, doc)
        if self.pretrained is not None:
            self.load()  # It decides the encoder.
        is_frozen = self.model.get_ref("encoder").name == frozen.NAME
        return ProseSource(doc, blocks, reads_words=is_frozen)

    def _tree(self, source: Source, parse: Parse) -> Tree:
        weights = self.cfg["calibration"] or confidence.UNCALIBRATED
        link_weights = self.cfg["link_calibration"] or link_confidence.UNCALIBRATED
        links = link_confidence.confidences(parse, self.labels, link_weights)
        return source.tree(parse, self.labels, confidence.confidences(parse, weights), links)

    def _parse(
        self,
        docs: Iterable[Doc],
        search: SearchOptions,
        edus_key: str | None = None,
        markup: str | None = None,
    ) -> list[tuple[Source, list[Parse]]]:
        if (edus_key or self.edus_key) and (markup or self.markup):
            raise ValueError("Markup decides some EDUs, so it cannot go with given ones. Set one.")
        sources = [self._source(doc, markup) for doc in docs]
        keys = {"edus_key": edus_key or self.edus_key, "blocks_key": self.blocks_key}
        passages = [source.passage(**keys) for source in sources]
        for passage in passages:
            if passage.marks:
                self.load().check(passage.marks, search)
        device = shim_of(self.model).device.type
        budget = self.batch_tokens or BATCH_TOKENS.get(device, BATCH_TOKENS["cpu"])
        # A GPU, or another library's encoder, stays with the calling thread and its settings.
        is_ours = device == "cpu" and self.model.get_ref("encoder").name == frozen.NAME
        threads = (self.threads or torch.get_num_threads()) if is_ours else 0
        if threads and any(passage.marks for passage in passages):
            frozen.fetch(self.model)  # On this thread, Ctrl-C can stop a download.
        parses = parse_all(self.model, passages, search, budget, threads)
        return [
            (source, [source.settle(parse, self.labels) for parse in found])
            for source, found in zip(sources, parses, strict=True)
        ]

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
        labels = distinct([*(labels or collect_labels(t for _, t in golds)), *self._added_labels])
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
            self.model = self._configured
            self.model.initialize(X=[eg.predicted for eg in examples[:1]], Y=list(labels))
            self.cfg["model"] = nlp and nlp.config.interpolate()["components"][self.name]["model"]
            self.cfg["calibration"] = self.cfg["link_calibration"] = None
            signal_shim_of(self.model).clear()
        else:
            self._relabel(adapt_labels(self.labels, labels))
        seen = {signal_name(tie.signal) for _, tree in golds for tie in tree._overlay.ties}
        head, names = signal_shim_of(self.model), [name for name in PREDICTED if name in seen]
        if names and head.network is None:
            head.build(shim_of(self.model).cfg["inputs"], names)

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
        trees = [gold_tree(example.reference) for example in examples]
        if not any(trees):
            return losses
        self.load()
        request = Request([])
        for example, tree in zip(examples, trees, strict=True):
            request.passages.append(self._source(example.predicted).project(tree, self.labels))
            if tree and (gold := request.passages[-1].gold):
                teaching.soften(gold, example.reference, tree, self.labels)
        set_dropout_rate(self.model, drop)
        measured, backprop = self.model.begin_update(request)
        backprop(1 / self.loss_divisor)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] += measured.pop("loss") / self.loss_divisor
        for name, count in measured.items():
            losses[f"{self.name}_{name}"] = losses.get(f"{self.name}_{name}", 0.0) + count
        return losses

    def calibrate(self, examples: Iterable[Example], *, force: bool = False) -> bool:
        """Fit the confidence of nodes and links to examples that the parser was not trained on.

        Examples that would make it worse leave an earlier fit in place, unless `force` is set.
        Returns whether there is a new fit.
        """
        golds = [(eg.predicted, tree) for eg in examples if (tree := gold_tree(eg.reference))]
        if not golds:
            raise ValueError(f"Calibration needs discourse trees. {NO_TREES}")
        parsed = self._parse([doc for doc, _ in golds], self.search)
        cases = [
            (gold, parse, self._tree(source, parse))
            for (_, gold), (source, (parse, *_)) in zip(golds, parsed, strict=True)
        ]
        is_right = calibration.right_nodes(cases)
        doubt = None if force else confidence.doubt(is_right)
        if doubt and self.cfg["calibration"]:
            logger.warning("The confidence keeps its earlier calibration: %s.", doubt)
            return False
        if doubt:
            logger.warning("The confidence may be off: %s.", doubt)
        self.cfg["calibration"] = calibration.fit_nodes(cases, is_right)
        self.cfg["link_calibration"] = calibration.fit_links(cases, self.labels)
        return True

    def _saved(self, dtype: torch.dtype = torch.float32) -> SavedModel:
        if self.pretrained is not None:
            self.load()
        shim, encoder = shim_of(self.model), self.model.get_ref("encoder")
        if shim.network is None:
            return SavedModel(self.cfg, b"", b"")
        head = signal_shim_of(self.model)
        config = {**self.cfg, **shim.cfg, "signals": head.cfg.get("labels")}
        listens = any("listener" in node.name for node in encoder.walk())
        if "Listener" in str(config["model"]) and not listens:
            config["model"] = None  # After `replace_listeners`, only the pipeline's config is true.
        parameters = save_encoder(encoder, compact=dtype == torch.int8)
        return SavedModel(config, shim.weights(dtype), parameters, head.weights(dtype))

    @concurrency.loading()
    def _load(self, saved: SavedModel) -> None:
        if not saved.network:
            return
        config, model = saved.config, self._configured
        # With `pretrained` set, the `model` setting is a placeholder, and weights bring their own.
        if self.pretrained is not None and config["model"]:
            model = self._placed(registry.resolve({"model": config["model"]})["model"])
        try:
            load_encoder(model.get_ref("encoder"), saved.encoder)
            shim_of(model).build(config["inputs"], config["labels"], saved.network)
            signal_shim_of(model).clear()
            if saved.signals:
                signal_shim_of(model).build(config["inputs"], config["signals"], saved.signals)
        except (RuntimeError, ValueError) as error:
            raise ValueError(
                f"The saved weights do not fit the `model` setting of {self.name!r}. Use the "
                "config that they were trained with, or load them through `pretrained`."
            ) from error
        self.cfg = {key: config.get(key) for key in _KEPT}
        self.model = model

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._saved().files())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "RSTParser":
        self._load(SavedModel.from_files(srsly.msgpack_loads(bytes_data)))
        return self

    def to_disk(
        self,
        path: str | Path,
        *,
        exclude: Iterable[str] = (),
        half: bool = False,
        compact: bool = False,
    ) -> None:
        """Write a folder that `pretrained` can name. `half` stores 16 bits, and `compact` 8."""
        self._saved(torch.int8 if compact else torch.float16 if half else torch.float32).write(
            Path(path)
        )

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "RSTParser":
        self._load(SavedModel.read(Path(path)))
        return self
