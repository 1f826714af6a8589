"""An encoder's parameters as bytes, and reading those of any format version."""

import warnings
from math import prod
from typing import Any

import numpy as np
import safetensors
import srsly
from thinc.api import Model

from ..nn.encoder import adapters
from . import frozen, loading
from .transformer import FrozenTransformer

#: An adapter in 8 bits has one scale, under its name with this suffix.
_SCALE = ":scale"


def save_encoder(encoder: Model, *, compact: bool) -> bytes:
    """compact: store a frozen transformer's adapters in 8 bits."""
    if not (compact and encoder.name == frozen.NAME):
        return encoder.to_bytes()
    saved = srsly.msgpack_loads(encoder.to_bytes())
    params = saved["params"][0]
    for name in [name for name in params if name.endswith((".down", ".up"))]:
        params[name + _SCALE] = scale = max(float(abs(params[name]).max()), 1e-12) / 127
        params[name] = (params[name] / scale).round().astype(np.int8)
    return srsly.msgpack_dumps(saved)


def load_encoder(encoder: Model, content: bytes) -> None:
    saved = srsly.msgpack_loads(content)
    for node, params in zip(encoder.walk(), saved["params"], strict=False):
        if node.name != frozen.NAME:
            continue
        if "adapters" in params:
            params.update(_name_adapters(node.attrs["transformer"], params.pop("adapters")))
        for name in [name for name in params if name + _SCALE in params]:
            params[name] = params[name] * params.pop(name + _SCALE)
        params.update({n: p.astype(np.float32) for n, p in params.items() if p is not None})
    encoder.from_dict(saved)


def _name_adapters(transformer: FrozenTransformer, flat: Any) -> dict[str, Any]:
    """Format 1 has one flat array, in the order of the names that the layers had then."""
    outline = loading.outline(transformer.folder, max(transformer.layers))
    shapes = adapters.shapes(outline, transformer.plan)
    ends = np.cumsum([prod(shape) for shape in shapes.values()])
    if ends[-1] != len(flat):
        raise ValueError(f"the adapters have {len(flat)} weights, and the encoder takes {ends[-1]}")
    # The checkpoint's names do not change when transformers renames a module.
    with safetensors.safe_open(transformer.folder / "model.safetensors", "np") as file:
        known = file.keys()
    for layer in (name.removesuffix(".up") for name in shapes if name.endswith(".up")):
        if not any(key.endswith(f"{layer}.weight") for key in known):
            warnings.warn(
                f"This version of transformers has a layer {layer}, which {transformer.name} "
                "names otherwise. The model's adapters are saved by the order of such names. If "
                "its trees look wrong, load and save it once with the version that trained it.",
                stacklevel=2,
            )
            break
    parts = np.split(flat, ends[:-1])
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}
