"""The encoder of the shipped models: a learned mix of a frozen transformer's layers.

Low-rank adapters can learn beside the frozen weights. Without them, training can use a cache.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device, torch2xp
from thinc.types import Floats2d
from torch import Tensor

from ..files import replacing
from ..nn.encoder import adapters
from ..nn.encoder.transformer import pool_pieces
from ..tree.spacing import normalize_space, positions
from . import concurrency, fetching, loading


@dataclass
class Runtime:
    """How an encoder runs. None of this is saved with a model."""

    device: torch.device | None = None
    precision: str = "full"
    path: str | None = None
    cache: Path | None = None


@dataclass
class FrozenTransformer:
    """A transformer by name. Its weights stay in the hub's cache, never in a pipeline."""

    name: str
    revision: str | None
    layers: list[int]
    window: int
    context: int
    adapter_rank: int = 0
    runtime: Runtime = field(default_factory=Runtime)

    @property
    def folder(self) -> Path:
        with concurrency.LOADING:
            return fetching.locate(self.runtime.path or self.name, self.revision)

    def split(self, text: str) -> tuple[Tensor, Tensor]:
        """The ids of a text's pieces, (pieces,), and their positions, (pieces, 2)."""
        with concurrency.LOADING:
            tokenizer = loading.load_tokenizer(self.folder).backend_tokenizer
        pieces = tokenizer.encode(text, add_special_tokens=False)
        spans = positions(text)[np.array(pieces.offsets, dtype=int).reshape(-1, 2)]
        return torch.tensor(pieces.ids, dtype=torch.long), torch.from_numpy(spans)

    def encode(
        self,
        ids: list[Tensor],
        *,
        precision: str,
        mix: Tensor | None,
        adapted: Tensor | None = None,
    ) -> list[Tensor]:
        """adapted: the adapters' weights. They are merged, unless they need a gradient."""
        device = self.runtime.device or get_torch_default_device()
        precision = loading.fastest_precision(device) if precision == "auto" else precision
        settings = (self.folder, max(self.layers), device, precision)
        with concurrency.LOADING:
            if adapted is not None and adapted.requires_grad:
                transformer = loading.load_trainable(*settings)
                adapters.attach(transformer.model, adapted.to(device))
            else:
                merged = b"" if adapted is None else adapted.numpy().tobytes()
                transformer = loading.load_transformer(*settings, merged)
        return transformer.encode(
            ids, layers=self.layers, size=self.window, context=self.context, mix=mix
        )

    def layer_states(self, text: str, ids: Tensor) -> Tensor:
        """A text's (pieces, layers, width) at full precision, through the cache if there is one."""
        if self.runtime.cache is None:
            return self.encode([ids], precision="full", mix=None)[0]
        path = self.runtime.cache / f"{self._cache_key(text)}.npy"
        if not path.exists():
            states = self.encode([ids], precision="full", mix=None)[0]
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, states.half().cpu().numpy())
        return torch.from_numpy(np.load(path)).float()

    def _cache_key(self, text: str) -> str:
        # A hub snapshot's folder is named by its commit. A local one can change in place.
        folder = self.folder
        is_local = Path(self.runtime.path or self.name).is_dir()
        files = sorted(folder.iterdir()) if is_local else []
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        key = [text, self.name, folder.name, stamps, self.layers, self.window, self.context]
        return hashlib.sha256(json.dumps(key).encode()).hexdigest()


def build_frozen_transformer(
    name: str,
    revision: str | None,
    layers: list[int],
    window: int = 446,
    context: int = 32,
    adapter_rank: int = 0,
) -> Model[list[Doc], list[Floats2d]]:
    if adapter_rank < 0:
        raise ValueError(f"`adapter_rank` must be 0 or more, not {adapter_rank}.")
    transformer = FrozenTransformer(name, revision, list(layers), window, context, adapter_rank)
    return Model(
        "frozen_transformer",
        _forward,
        init=_initialize,
        dims={"nO": None},
        params=dict.fromkeys(["mix", "adapters"] if adapter_rank else ["mix"]),
        attrs={"transformer": transformer},
    )


def frozen_transformers(model: Model) -> list[FrozenTransformer]:
    """Every frozen transformer inside a model."""
    return [node.attrs["transformer"] for node in model.walk() if node.name == "frozen_transformer"]


def _initialize(model: Model, X: Any = None, Y: Any = None) -> None:
    from transformers import AutoConfig

    transformer = model.attrs["transformer"]
    model.set_dim("nO", AutoConfig.from_pretrained(transformer.folder).hidden_size)
    model.set_param("mix", model.ops.alloc1f(len(transformer.layers)))
    if transformer.adapter_rank:
        layers = loading.read_layers(transformer.folder, max(transformer.layers))
        model.set_param(
            "adapters", _to_thinc(model, adapters.initial(layers, transformer.adapter_rank))
        )


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    transformer: FrozenTransformer = model.attrs["transformer"]
    weights = {
        name: torch.tensor(model.ops.to_numpy(model.get_param(name)), requires_grad=is_train)
        for name in model.param_names
    }
    raw_texts = [doc.text for doc in docs]
    texts = [normalize_space(text) for text in raw_texts]
    ids, pieces = zip(*map(transformer.split, texts), strict=True)

    def by_token(n: int, states: Tensor) -> Tensor:
        spans = docs[n].to_array(["IDX", "LENGTH"]).astype(int).cumsum(1)
        tokens = torch.from_numpy(positions(raw_texts[n])[spans])
        return pool_pieces(states, pieces=pieces[n], tokens=tokens)

    with torch.set_grad_enabled(is_train):
        mix, adapted = weights["mix"].softmax(0), weights.get("adapters")
        if adapted is None and (is_train or transformer.runtime.cache):
            unmixed = (
                by_token(n, transformer.layer_states(t, ids[n])) for n, t in enumerate(texts)
            )
            outputs = [torch.einsum("tlw,l->tw", rows, mix.to(rows.device)) for rows in unmixed]
        else:
            precision = transformer.runtime.precision
            mixed = transformer.encode(list(ids), precision=precision, mix=mix, adapted=adapted)
            outputs = [by_token(n, states) for n, states in enumerate(mixed)]

    def backprop(d_outputs: list[Floats2d]) -> list[Doc]:
        device = outputs[0].device
        torch.autograd.backward(outputs, [torch.as_tensor(d, device=device) for d in d_outputs])
        for name, weight in weights.items():
            assert weight.grad is not None
            model.inc_grad(name, _to_thinc(model, weight.grad))
        return []

    return [_to_thinc(model, rows) for rows in outputs], backprop


def _to_thinc(model: Model, tensor: Tensor) -> Any:
    return torch2xp(tensor, ops=model.ops)
