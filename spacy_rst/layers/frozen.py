"""The encoder of the shipped models: a learned mix of a frozen transformer's layers.

Low-rank adapters can learn beside the frozen weights. Without them, training can use a cache.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor

from ..nn.encoder import adapters
from ..nn.encoder.transformer import pool_pieces
from ..tree.spacing import normalize_space, positions
from . import FROM_CORPUS, loading
from .transformer import MAX_PIECES, FrozenTransformer, Runtime

NAME = "frozen_transformer"


def build_frozen_transformer(
    name: str,
    revision: str | None = None,
    layers: list[int] | None = None,
    window: int = 446,
    context: int = 32,
    adapter_rank: int = 0,
    add_case: bool = False,
    adapt_from: int = 1,
) -> Model[list[Doc], list[Floats2d]]:
    """Its parameters are `mix`, perhaps `case`, and, under their own names, the adapters' matrices.

    add_case: add a vector for each token's letter case, which an uncased transformer cannot see.
    adapt_from: the lowest layer that gets adapters.
    """
    if adapter_rank < 0:
        raise ValueError(f"`adapter_rank` must be 0 or more, not {adapter_rank}.")
    plan = adapters.Plan(adapter_rank, adapt_from)
    transformer = FrozenTransformer(name, revision, layers, window, context, plan)
    return Model(
        NAME,
        _forward,
        init=_initialize,
        dims={"nO": None},
        params=dict.fromkeys(["mix", "case"] if add_case else ["mix"]),
        attrs={"transformer": transformer},
    )


def fetch(model: Model) -> list[Path]:
    """The folder of every frozen transformer inside a model, downloaded if need be."""
    return [node.attrs["transformer"].folder for node in model.walk() if node.name == NAME]


def set_runtime(model: Model, runtime: Runtime) -> None:
    for node in model.walk():
        if node.name == NAME:
            node.attrs["transformer"] = replace(node.attrs["transformer"], runtime=runtime)


def warm_up(model: Model, doc: Doc) -> None:
    """Load every frozen transformer inside a model now."""
    for node in model.walk():
        if node.name == NAME:
            token_vectors(node, [doc], is_train=False)


def _initialize(model: Model, X: Any = None, Y: Any = None) -> None:
    transformer = model.attrs["transformer"]
    folder, depth = transformer.folder, max(transformer.layers)
    model.set_dim("nO", loading.read_config(folder, depth).hidden_size)
    model.set_param("mix", model.ops.alloc1f(len(transformer.layers)))
    if "case" in model.param_names:
        model.set_param("case", _to_thinc(model, 0.3 * torch.randn(3, model.get_dim("nO"))))
    if (plan := transformer.plan).rank:
        if plan.lowest > depth:
            raise ValueError(f"`adapt_from` is {plan.lowest}, above the top layer used, {depth}.")
        for name, matrix in adapters.initial(loading.outline(folder, depth), plan).items():
            model.set_param(name, _to_thinc(model, matrix))


def token_vectors(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Tensor], Callable[[], None]]:
    """Each Doc's (tokens, width), on the transformer's device.

    After PyTorch's backward pass, the callback hands the parameters' gradients to Thinc.
    """
    transformer: FrozenTransformer = model.attrs["transformer"]
    weights = {name: _to_torch(model.get_param(name), is_train) for name in model.param_names}
    adapted = {name: weight for name, weight in weights.items() if name not in ("mix", "case")}
    raw_texts = [doc.text for doc in docs]
    spans = [doc.to_array(["IDX", "LENGTH"]).astype(int) for doc in docs]
    if (longest := max(each[:, 1].max(initial=0) for each in spans)) > MAX_PIECES:
        raise ValueError(
            f"This text has a token of {longest:,} characters, and the encoder reads up to "
            f"{MAX_PIECES:,} word pieces. Take out what is not prose."
        )
    texts = [normalize_space(text) for text in raw_texts]
    ids, pieces = zip(*map(transformer.split, texts), strict=True)

    def by_token(n: int, states: Tensor) -> Tensor:
        tokens = torch.from_numpy(positions(raw_texts[n])[spans[n].cumsum(1)])
        return pool_pieces(states, pieces=pieces[n], tokens=tokens)

    with torch.set_grad_enabled(is_train):
        mix = weights["mix"].to(transformer.device).softmax(0)
        is_dev = transformer.runtime.cache and all(FROM_CORPUS in doc.user_data for doc in docs)
        if (is_train or is_dev) and not transformer.plan.rank:
            keeps = [doc.user_data.get(FROM_CORPUS, True) for doc in docs]
            unmixed = map(transformer.layer_states, texts, ids, keeps)
            outputs = [torch.einsum("tlw,l->tw", by_token(*n), mix) for n in enumerate(unmixed)]
        else:
            precision = transformer.runtime.precision
            mixed = transformer.encode(list(ids), precision=precision, mix=mix, adapted=adapted)
            outputs = [by_token(n, states) for n, states in enumerate(mixed)]
        if "case" in weights:
            table = weights["case"].to(transformer.device)
            outputs = [rows + table[_cases(doc)] for rows, doc in zip(outputs, docs, strict=True)]

    def hand_over() -> None:
        for name, weight in weights.items():
            assert weight.grad is not None
            model.inc_grad(name, _to_thinc(model, weight.grad))

    return outputs, hand_over


def _cases(doc: Doc) -> list[int]:
    """0 for "word", 1 for "Word" and 2 for "WORD"."""
    return [1 + t.text.isupper() if t.text[0].isupper() else 0 for t in doc]


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    """For Thinc's combinators. A parser that has this layer as its encoder takes the tensors."""
    outputs, hand_over = token_vectors(model, docs, is_train)

    def backprop(d_outputs: list[Floats2d]) -> list[Doc]:
        torch.autograd.backward(outputs, [xp2torch(d, device=outputs[0].device) for d in d_outputs])
        hand_over()
        return []

    return [_to_thinc(model, rows) for rows in outputs], backprop


def _to_torch(array: Any, is_train: bool) -> Tensor:
    """Thinc's way is slow for NumPy, and the adapters have a hundred arrays."""
    tensor = torch.from_numpy(array) if isinstance(array, np.ndarray) else xp2torch(array)
    return tensor.requires_grad_(is_train)


def _to_thinc(model: Model, tensor: Tensor) -> Any:
    return torch2xp(tensor.detach(), ops=model.ops)
