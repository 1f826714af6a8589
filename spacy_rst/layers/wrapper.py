"""The Thinc model around an encoder and a PyTorch network."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import safetensors.torch
import srsly
import torch
from spacy.tokens import Doc
from thinc.api import (
    Model,
    Optimizer,
    PyTorchShim,
    get_current_ops,
    get_torch_default_device,
    torch2xp,
    xp2torch,
)
from thinc.types import Floats2d

from ..nn.batch import Batch, Gold, Marks, SearchOptions
from ..nn.network import Network
from ..parsing.source import Source

#: The loss is divided by the EDUs of a typical document, so that long ones weigh more.
TYPICAL_EDUS = 130
MAX_GRADIENT_NORM = 5.0

NetworkBuilder = Callable[[int, Sequence[str]], Network]


@dataclass
class Request:
    """The model's input. The encoder reads every Doc; those without a layout are then left out."""

    sources: list[Source]
    layouts: dict[int, Marks]
    golds: list[Gold] = field(default_factory=list)
    search: SearchOptions = field(default_factory=SearchOptions)


class NetworkShim(PyTorchShim):
    """Holds a network as a moving average of the copy that training updates.

    The average parses and is saved. It never leaves eval mode, so threads can share it.
    """

    def __init__(self, build: NetworkBuilder, *, average: float) -> None:
        super().__init__(None)
        self._build, self._average = build, average
        self._device = get_torch_default_device()
        self._learner: Network | None = None
        self._updates = 0
        #: The optimizer of the last update.
        self.optimizer: Optimizer | None = None

    @property
    def device(self) -> torch.device:
        return self._device

    @property
    def network(self) -> Network | None:
        return self._model

    @property
    def learner(self) -> Network:
        if self._learner is None:
            self._learner = copy.deepcopy(self._model).to(self._device).train()
        return self._learner

    def build(self, inputs: int, labels: Sequence[str], weights: bytes | None = None) -> Network:
        network = self._build(inputs, labels)
        if weights is not None:
            network.load_state_dict(safetensors.torch.load(weights))
        self.cfg = {"inputs": inputs, "labels": list(labels)}
        self._model, self._learner, self._updates = network.to(self._device).eval(), None, 0
        return network

    def weights(self, dtype: torch.dtype = torch.float32) -> bytes:
        return _weights(self._model, dtype)

    def save_learner(self) -> tuple[bytes, int]:
        return _weights(self.learner, torch.float32), self._updates

    def load_learner(self, weights: bytes, updates: int) -> None:
        self.learner.load_state_dict(safetensors.torch.load(weights))
        self._updates = updates

    def move(self, device: torch.device) -> None:
        self._device = device
        for network in (self._model, self._learner):
            if network is not None:
                network.to(device)

    def to_device(self, device_type: str, device_id: int) -> None:
        self.move(torch.device("cuda", device_id) if device_type == "gpu" else torch.device("cpu"))

    @torch.no_grad()
    def finish_update(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        if self._learner is None:
            return
        # Thinc would clip each tensor by itself.
        torch.nn.utils.clip_grad_norm_(self._learner.parameters(), MAX_GRADIENT_NORM)
        self._updates += 1
        decay = min(self._average, self._updates / (self._updates + 9))
        pairs = zip(self._learner.named_parameters(), self._model.parameters(), strict=True)
        for (name, weight), average in pairs:
            if weight.grad is not None:
                # Without CuPy, a network on a GPU is updated by way of the host.
                ops = get_current_ops()
                arrays: Any = [torch2xp(tensor, ops=ops) for tensor in (weight.data, weight.grad)]
                weight.copy_(xp2torch(optimizer((self.id, name), *arrays)[0], device=self._device))
                weight.grad = None
            average.lerp_(weight, 1 - decay)

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps({**self.cfg, "weights": self.weights()} if self._model else {})

    def from_bytes(self, bytes_data: bytes) -> "NetworkShim":
        if saved := srsly.msgpack_loads(bytes_data):
            self.build(**saved)
        return self


def _weights(network: Network, dtype: torch.dtype) -> bytes:
    state = network.state_dict()
    return safetensors.torch.save({k: v.to("cpu", dtype, copy=True) for k, v in state.items()})


def wrap(
    encoder: Model[list[Doc], list[Floats2d]], build: NetworkBuilder, *, average: float
) -> Model[Request, Any]:
    """In training the model returns its losses, and otherwise each text's best parses."""
    return Model(
        "rst_parser",
        _forward,
        init=_initialize,
        layers=[encoder],
        refs={"encoder": encoder},
        shims=[NetworkShim(build, average=average)],
    )


def shim_of(model: Model) -> NetworkShim:
    shim = model.shims[0] if model.shims else None
    if not isinstance(shim, NetworkShim):
        raise TypeError(
            f"The parser's model must be a spacy-rst architecture, not {model.name!r}. "
            "Put other architectures under its `encoder`."
        )
    return shim


def _initialize(model: Model, X: Any = None, Y: Any = None) -> None:
    """X: some Docs. Y: the labels."""
    encoder = model.get_ref("encoder")
    encoder.initialize(X=X)
    shim_of(model).build(encoder.get_dim("nO"), Y)


def _forward(model: Model, request: Request, is_train: bool) -> tuple[Any, Callable]:
    shim = shim_of(model)
    docs = [source.doc for source in request.sources]
    encoded, backprop_encoder = model.get_ref("encoder")(docs, is_train)
    vectors = [xp2torch(rows, requires_grad=is_train, device=shim.device) for rows in encoded]
    with torch.set_grad_enabled(is_train):
        batch = Batch.pad(
            [vectors[n][request.sources[n].rows] for n in request.layouts],
            list(request.layouts.values()),
        )
        if not is_train:
            del encoded, vectors  # A long text's vectors are most of its memory.
            with torch.inference_mode():
                return shim._model.decode(batch, request.search), lambda _: request
        losses = shim.learner.loss(batch, request.golds)
        losses["loss"] = losses["loss"] / TYPICAL_EDUS

    def backprop(_: Any) -> Request:
        losses["loss"].backward()
        gradients = [torch.zeros_like(rows) if rows.grad is None else rows.grad for rows in vectors]
        backprop_encoder([torch2xp(gradient, ops=model.ops) for gradient in gradients])
        return request

    return {name: value.item() for name, value in losses.items()}, backprop
