"""A transformer by name: it finds and loads its weights on first use, and then owns them."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from thinc.api import get_torch_default_device
from torch import Tensor

from ..files import replacing
from ..nn.encoder import adapters
from ..nn.encoder.adapters import Adapters, Plan
from ..nn.encoder.transformer import WindowedTransformer
from ..tree.spacing import positions
from . import concurrency, fetching, loading

#: The word pieces of one text. Each costs a vector of memory.
MAX_PIECES = 1_000_000

#: The merged transformers that some encoder holds. They never change, so equal encoders share one.
_IN_USE: WeakValueDictionary[tuple, WindowedTransformer] = WeakValueDictionary()


@dataclass
class Runtime:
    """How an encoder runs. None of this is saved with a model."""

    device: torch.device | None = None
    precision: str = "full"
    path: str | None = None
    cache: Path | None = None


#: A transformer's folder, depth, device and precision.
Settings = tuple[Path, int, torch.device, str]


@dataclass
class _Loaded:
    transformer: WindowedTransformer
    settings: Settings
    #: The adapters that are merged into it, end to end.
    adapters: Tensor = field(default_factory=torch.Tensor)
    #: The arrays that they were last read from. Holding them keeps others from their addresses.
    sources: Adapters = field(default_factory=dict)

    def is_of(self, settings: Settings, adapters: Tensor) -> bool:
        return settings == self.settings and torch.equal(adapters, self.adapters)

    def is_from(self, settings: Settings, sources: Adapters) -> bool:
        old, new = ([m.data_ptr() for m in each.values()] for each in (self.sources, sources))
        return settings == self.settings and old == new


@dataclass
class FrozenTransformer:
    """Its weights stay in the hub's cache, never in a saved or pickled pipeline."""

    name: str
    revision: str | None
    chosen_layers: list[int] | None
    window: int
    context: int
    plan: Plan = field(default=Plan(rank=0))
    runtime: Runtime = field(default_factory=Runtime)

    def __post_init__(self) -> None:
        self._merged: _Loaded | None = None
        self._trainable: _Loaded | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def folder(self) -> Path:
        if self.runtime.path:
            return fetching.check_folder(self.runtime.path)
        with concurrency.loading():
            return fetching.locate(self.name, self.revision)

    @cached_property
    def layers(self) -> list[int]:
        """Unless they are chosen, four layers that reach two thirds of the way up."""
        if self.chosen_layers:
            return self.chosen_layers
        depth = loading.read_config(self.folder).num_hidden_layers
        return sorted({max(1, round(depth * sixths / 6)) for sixths in (1, 2, 3, 4)})

    @property
    def device(self) -> torch.device:
        return self.runtime.device or get_torch_default_device()

    def split(self, text: str) -> tuple[Tensor, Tensor]:
        """The ids of a text's pieces, (pieces,), and their positions, (pieces, 2)."""
        with concurrency.loading():
            tokenizer = loading.load_tokenizer(self.folder).backend_tokenizer
        pieces = tokenizer.encode(text, add_special_tokens=False)
        if len(pieces) > MAX_PIECES:
            raise ValueError(
                f"This text has {len(pieces):,} word pieces, and the encoder reads up to "
                f"{MAX_PIECES:,}. Split it, or take out what is not prose."
            )
        spans = positions(text)[np.array(pieces.offsets, dtype=int).reshape(-1, 2)]
        return torch.tensor(pieces.ids, dtype=torch.long), torch.from_numpy(spans)

    def encode(
        self,
        ids: list[Tensor],
        *,
        precision: str,
        mix: Tensor | None,
        adapted: Adapters | None = None,
    ) -> list[Tensor]:
        """The adapters are merged into the weights, unless they need a gradient."""
        adapted = adapted or {}
        is_train = any(matrix.requires_grad for matrix in adapted.values())
        if precision == "auto":
            with concurrency.loading():
                precision = loading.fastest_precision(self.folder, self.device, is_train=is_train)
        settings = (self.folder, max(self.layers), self.device, precision)
        if is_train:
            transformer = self._load_trainable(settings, adapted)
            adapters.attach(transformer.model, {n: m.to(self.device) for n, m in adapted.items()})
        else:
            transformer = self._load_merged(settings, adapted)
        return transformer.encode(
            ids, layers=self.layers, size=self.window, context=self.context, mix=mix
        )

    @concurrency.loading()
    def _load_trainable(self, settings: Settings, adapted: Adapters) -> WindowedTransformer:
        if self._trainable is None or self._trainable.settings != settings:
            transformer = loading.load_trainable(*settings, adapted, self.plan)
            self._trainable = _Loaded(transformer, settings)
        return self._trainable.transformer

    @concurrency.loading()
    def _load_merged(self, settings: Settings, adapted: Adapters) -> WindowedTransformer:
        # Only training changes the arrays in place, and reading them all slows a short text.
        if self._merged and not self._trainable and self._merged.is_from(settings, adapted):
            return self._merged.transformer
        flat = torch.cat([m.flatten() for m in adapted.values()] or [torch.zeros(0)])
        if self._merged is None or not self._merged.is_of(settings, flat):
            self._merged = None  # The old weights go before the new ones come.
            shapes = tuple((name, matrix.shape) for name, matrix in adapted.items())
            digest = hashlib.sha256(flat.cpu().numpy().tobytes()).digest()
            key = (settings, self.plan, shapes, digest)
            transformer = _IN_USE.get(key)
            if transformer is None:
                transformer = loading.load_merged(*settings, adapted, self.plan)
                _IN_USE[key] = transformer
            self._merged = _Loaded(transformer, settings, flat)
        self._merged.sources = adapted
        return self._merged.transformer

    def layer_states(self, text: str, ids: Tensor, keep: bool = True) -> Tensor:
        """A text's (pieces, layers, width) at full precision, through the cache if there is one."""
        if self.runtime.cache is None or not keep:
            return self.encode([ids], precision="full", mix=None)[0]
        path = self.runtime.cache / f"{self._cache_key(text)}.npy"
        if not path.exists():
            states = self.encode([ids], precision="full", mix=None)[0]
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, states.half().cpu().numpy())
        return torch.from_numpy(np.load(path)).to(self.device).float()

    def _cache_key(self, text: str) -> str:
        # A hub snapshot's folder is named by its commit. A local one can change in place.
        folder = self.folder
        is_local = folder.parent.name != "snapshots"
        files = sorted(folder.iterdir()) if is_local else []
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        key = [text, self.name, folder.name, stamps, self.layers, self.window, self.context]
        return hashlib.sha256(json.dumps(key).encode()).hexdigest()
