"""The papers' small inputs: learned words and tags, static vectors, and a character BiLSTM."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import safetensors.torch
from spacy.tokens import Doc
from thinc.api import ArgsKwargs, HashEmbed, Model, PyTorchShim, PyTorchWrapper_v3, xp2torch
from thinc.types import Floats2d

from ..nn.encoder.characters import CharacterLSTM

Encoder = Model[list[Doc], list[Floats2d]]
MAX_BYTES = 20


def _by_token(name: str, features: Callable[[Doc], Any], layer: Model, width: int) -> Encoder:
    """Run a layer over a row of features for each token."""

    def forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
        ops = model.ops
        rows = ops.xp.asarray(np.concatenate([features(doc) for doc in docs]))
        vectors, backprop_layer = model.layers[0](rows, is_train)

        def backprop(d_vectors: list[Floats2d]) -> list[Doc]:
            backprop_layer(ops.xp.concatenate(d_vectors))
            return []

        return ops.xp.split(vectors, np.cumsum([len(doc) for doc in docs[:-1]])), backprop

    def initialize(model: Model, X: Any = None, Y: Any = None) -> None:
        model.layers[0].initialize()

    return Model(name, forward, init=initialize, layers=[layer], dims={"nO": width})


def build_embed(attr: str, width: int, rows: int) -> Encoder:
    """Learned vectors for a token attribute, such as "NORM" or "TAG", hashed into `rows` rows."""

    def keys(doc: Doc) -> Any:
        found = doc.to_array(attr)
        if len(doc) and not found.any():
            raise ValueError(
                f"The parser's encoder reads {attr}, which this Doc lacks. Put a component that "
                "sets it before the parser, and name that in [training] annotating_components."
            )
        return found

    return _by_token("embed", keys, HashEmbed(width, rows, seed=0), width)


def build_character_lstm(embedding: int = 50, width: int = 100) -> Encoder:
    def spellings(doc: Doc) -> Any:
        words = np.array([token.text.encode() for token in doc], dtype=f"S{MAX_BYTES}")
        return words.view(np.uint8).reshape(-1, MAX_BYTES).astype(np.int32)

    def load(module: CharacterLSTM, weights: bytes, device: Any) -> CharacterLSTM:
        module.load_state_dict(safetensors.torch.load(weights))
        return module.to(device)

    def to_torch(model: Model, rows: Any, is_train: bool) -> tuple[ArgsKwargs, Callable]:
        device = cast(PyTorchShim, model.shims[0]).device
        return ArgsKwargs((xp2torch(rows, device=device),), {}), lambda _: None

    layer = PyTorchWrapper_v3(
        CharacterLSTM(embedding, width),
        convert_inputs=to_torch,  # The default would ask for the gradient of integers.
        serialize_model=lambda module: safetensors.torch.save(
            {name: weight.to("cpu", copy=True) for name, weight in module.state_dict().items()}
        ),
        deserialize_model=load,
    )
    return _by_token("character_lstm", spellings, layer, width // 2 * 2)


def build_static_vectors() -> Encoder:
    """The pipeline's word vectors, frozen and scaled to one length. An unknown word gets zeros."""
    return Model("static_vectors", _look_up, init=_measure, dims={"nO": None})


def _width(doc: Doc) -> int:
    if not doc.vocab.vectors_length:
        raise ValueError(
            "The parser's encoder reads static vectors, and this pipeline has none. Train with "
            "`--paths.vectors en_core_web_md`, and load the whole trained pipeline."
        )
    return doc.vocab.vectors_length


def _measure(model: Model, X: Any = None, Y: Any = None) -> None:
    model.set_dim("nO", _width(X[0]))


def _look_up(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    outputs = []
    for doc in docs:
        # `Vectors.get_batch` would give an unknown word the table's last row.
        rows: Any = model.ops.xp.array([doc.vocab.get_vector(token.orth) for token in doc], "f")
        rows = rows.reshape(len(doc), _width(doc))
        outputs.append(rows / ((rows**2).mean(1, keepdims=True) ** 0.5 + 1e-8))
    return outputs, lambda _: []
