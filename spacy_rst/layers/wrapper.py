"""The Thinc model around an encoder and a PyTorch network."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor

from ..nn.batch import Batch, Gold, Marks, Parse, SearchOptions
from ..nn.layers import in_slices
from ..nn.network import Network
from ..nn.pointer.consensus import consensus
from ..nn.signals import Ancestors, SignalHead
from . import frozen
from .shim import Builder, NetworkShim


@dataclass
class Passage:
    """A Doc, with what a network needs to know of it."""

    doc: Doc
    #: The index in the Doc of each non-space token.
    rows: NDArray[np.intp]
    #: Without these, only the encoder reads the Doc: a listener needs all of a training batch.
    marks: Marks | None = None
    gold: Gold | None = None


@dataclass
class Request:
    """The model's input."""

    passages: list[Passage]
    search: SearchOptions = field(default_factory=SearchOptions)


def wrap(
    encoder: Model[list[Doc], list[Floats2d]], build: Builder[Network], *, average: float
) -> Model[Request, Any]:
    """In training the model returns its losses, and otherwise each text's best parses."""
    return Model(
        "rst_parser",
        _forward,
        init=_initialize,
        layers=[encoder],
        refs={"encoder": encoder},
        shims=[NetworkShim(build, average=average), NetworkShim(SignalHead, average=0.99)],
    )


def shim_of(model: Model) -> NetworkShim[Network]:
    shim = model.shims[0] if model.shims else None
    if not isinstance(shim, NetworkShim):
        raise TypeError(
            f"The parser's model must be a spacy-rst architecture, not {model.name!r}. "
            "Put other architectures under its `encoder`."
        )
    return shim


def signal_shim_of(model: Model) -> NetworkShim[SignalHead]:
    """It is empty in a model that has seen no signals."""
    return cast(NetworkShim[SignalHead], model.shims[1])


def _initialize(model: Model, X: Any = None, Y: Any = None) -> None:
    """X: some Docs. Y: the labels."""
    encoder = model.get_ref("encoder")
    encoder.initialize(X=X)
    shim_of(model).build(encoder.get_dim("nO"), Y)


def _forward(model: Model, request: Request, is_train: bool) -> tuple[Any, Callable]:
    """In training, the callback takes the factor by which the loss counts."""
    shim, passages = shim_of(model), request.passages
    docs = [passage.doc for passage in passages]
    vectors, pass_back = _token_vectors(model.get_ref("encoder"), docs, is_train, shim.device)
    with torch.set_grad_enabled(is_train):
        texts = [
            (v[each.rows], each) for v, each in zip(vectors, passages, strict=True) if each.marks
        ]
        if not is_train:
            batch = _padded(texts)
            del vectors, texts, pass_back  # A long text's vectors are most of its memory.
            with torch.inference_mode():
                return _decode(model, batch, request.search), lambda _: request
        # A short text beside a long one would be mostly padding, so each size goes by itself.
        by_size: dict[int, list[tuple[Tensor, Passage]]] = defaultdict(list)
        for text in texts:
            by_size[max(len(text[0]), 64).bit_length() // 2].append(text)
        parts = [_losses(model, group) for group in by_size.values()]
        losses = {name: torch.stack([part[name] for part in parts]).sum() for name in parts[0]}

    def backprop(factor: float) -> Request:
        losses["loss"].backward(torch.full_like(losses["loss"], factor))
        pass_back()
        return request

    return {name: value.item() for name, value in losses.items()}, backprop


def _padded(texts: list[tuple[Tensor, Passage]]) -> Batch:
    return Batch.pad([rows for rows, _ in texts], [each.marks for _, each in texts if each.marks])


def _decode(model: Model, batch: Batch, search: SearchOptions) -> list[list[Parse]]:
    shim, head = shim_of(model), signal_shim_of(model).network
    words = list(in_slices(head.project, batch.vectors)) if head else []
    found = shim._model.decode(batch, search)
    if search.sampling:
        found = [[consensus(samples)] for samples in found]
    for n, parses in enumerate(found):
        for parse in parses:
            if head and parse.splits:
                parse.anchors = head.decode(*_in_tree(words[n], parse, shim.cfg["labels"]))
    return found


def _losses(model: Model, texts: list[tuple[Tensor, Passage]]) -> dict[str, Tensor]:
    shim, signals = shim_of(model), signal_shim_of(model)
    batch, golds = _padded(texts), [passage.gold for _, passage in texts if passage.gold]
    losses = shim.learner.loss(batch, golds)
    for vectors, gold in zip(batch.vectors, golds, strict=True):
        if signals.network and gold.splits and gold.anchors is not None:
            loss = signals.learner.loss(*_in_tree(vectors, gold, shim.cfg["labels"]), gold.anchors)
            losses["loss"] = losses["loss"] + loss
    return losses


def _in_tree(vectors: Tensor, tree: Gold | Parse, labels: list[str]) -> tuple[Tensor, Ancestors]:
    """A text's vectors without their padding, and the nodes above each."""
    names = [labels[label] for label in tree.labels]
    return vectors[: tree.splits[0].end], Ancestors.of(tree.splits, names, vectors.device)


def _token_vectors(
    encoder: Model, docs: list[Doc], is_train: bool, device: torch.device
) -> tuple[list[Tensor], Callable[[], None]]:
    """The vectors as tensors, and what passes their gradient on after PyTorch's backward pass."""
    if encoder.name == frozen.NAME:
        return frozen.token_vectors(encoder, docs, is_train)
    arrays, backprop = encoder(docs, is_train)
    vectors = [xp2torch(rows, requires_grad=is_train, device=device) for rows in arrays]

    def pass_back() -> None:
        gradients = [torch.zeros_like(rows) if rows.grad is None else rows.grad for rows in vectors]
        backprop([torch2xp(gradient, ops=encoder.ops) for gradient in gradients])

    return vectors, pass_back
