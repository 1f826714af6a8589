"""A PyTorch network as Thinc holds it: its updates, its moving average and its bytes."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import srsly
import torch
from thinc.api import Optimizer, PyTorchShim, Shim, get_torch_default_device

from . import optimizing
from .packing import pack, unpack

Module = TypeVar("Module", bound=torch.nn.Module)
#: Takes the width of a token vector, and the labels.
Builder = Callable[[int, Sequence[str]], Module]


class NetworkShim(PyTorchShim, Generic[Module]):
    """Holds a network as a moving average of the copy that training updates.

    The average parses and is saved. It never leaves eval mode, so threads can share it.
    """

    def __init__(self, build: Builder[Module], *, average: float) -> None:
        super().__init__(None)
        self._build, self._average = build, average
        self._device = get_torch_default_device()
        self._learner: Module | None = None
        self._updates = 0
        #: The optimizer of the last update.
        self.optimizer: Optimizer | None = None
        #: The longest that the whole gradient may be, or 0.
        self.max_grad_norm = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "optimizer": None}  # Thinc's schedules are generators.

    @property
    def device(self) -> torch.device:
        return self._device

    @property
    def network(self) -> Module | None:
        return self._model

    @property
    def learner(self) -> Module:
        if self._learner is None:
            self._learner = copy.deepcopy(self._model).to(self._device).train()
        return self._learner

    def build(self, inputs: int, labels: Sequence[str], weights: bytes | None = None) -> Module:
        network = self._build(inputs, labels)
        if weights is not None:
            network.load_state_dict(unpack(weights))
        # This takes a new id, since an optimizer's moments for the old weights would not fit.
        Shim.__init__(self, network.to(self._device).eval())
        self.cfg = {"inputs": inputs, "labels": list(labels)}
        self._learner, self._updates = None, 0
        return network

    def clear(self) -> None:
        Shim.__init__(self, None)
        self._learner = None

    def weights(self, dtype: torch.dtype = torch.float32) -> bytes:
        return pack(self._model.state_dict(), dtype) if self._model else b""

    def save_learner(self) -> tuple[bytes, int]:
        return pack(self.learner.state_dict(), torch.float32), self._updates

    def load_learner(self, weights: bytes, updates: int) -> None:
        self.learner.load_state_dict(unpack(weights))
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
        if self.max_grad_norm:
            torch.nn.utils.clip_grad_norm_(self._learner.parameters(), self.max_grad_norm)
        self._updates += 1
        decay = min(self._average, self._updates / (self._updates + 9))
        pairs = zip(self._learner.named_parameters(), self._model.parameters(), strict=True)
        for (name, weight), average in pairs:
            if weight.grad is not None:
                optimizing.step(optimizer, (self.id, name), weight.data, weight.grad)
                weight.grad = None
            average.lerp_(weight, 1 - decay)

    @contextmanager
    def use_params(self, params: dict[tuple[int, str], Any]) -> Iterator[None]:
        named = self._model.named_parameters() if self._model else []
        swaps = [(w, params[self.id, n]) for n, w in named if (self.id, n) in params]
        own = [weight.detach().clone() for weight, _ in swaps]
        for weight, other in swaps:
            weight.data.copy_(optimizing.as_tensor(other))
        try:
            yield
        finally:
            for (weight, _), values in zip(swaps, own, strict=True):
                weight.data.copy_(values)

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps({**self.cfg, "weights": self.weights()} if self._model else {})

    def from_bytes(self, bytes_data: bytes) -> "NetworkShim":
        if saved := srsly.msgpack_loads(bytes_data):
            self.build(**saved)
        return self
