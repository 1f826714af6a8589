"""Loading a transformer and its tokenizer from their folder."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from ..nn.encoder import adapters, graph, int8
from ..nn.encoder.adapters import Adapters, Plan
from ..nn.encoder.transformer import WindowedTransformer


@functools.cache
def load_tokenizer(folder: Path) -> Any:
    from transformers import AutoTokenizer

    with _quiet():
        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.encode_special_tokens = True  # A literal "<s>" is text.
    return tokenizer


def fastest_precision(folder: Path, device: torch.device, *, is_train: bool) -> str:
    """8-bit integers are "graph" in ONNX Runtime, and "int8" in PyTorch."""
    if device.type != "cpu":
        return "half" if device.type == "cuda" else "full"
    if not is_train and _is_bert(folder):
        return "graph"
    return "int8" if int8.is_supported() else "full"


@functools.cache
def _is_bert(folder: Path) -> bool:
    return graph.covers(read_config(folder))


def load_merged(
    folder: Path, depth: int, device: torch.device, precision: str, adapted: Adapters, plan: Plan
) -> WindowedTransformer:
    """The lowest `depth` layers of a transformer, with adapters added into their weights."""
    model = _read_layers(folder, depth)
    if plan.rank:
        adapters.check(model, adapted, plan)
    if precision == "graph":
        # The weights are mapped from their file. A new map lets go of what the layers have read.
        embeddings, weight_of = _read_layers(folder, 1).embeddings, adapters.merger(model, adapted)
        return _windowed(folder, graph.Graph(embeddings, model.encoder.layer, weight_of))
    adapters.merge(model, adapted)
    if precision == "int8":
        int8.quantize(model)
    dtype = torch.float16 if precision == "half" else torch.float32
    return _windowed(folder, model.to(device, dtype))


def load_trainable(
    folder: Path, depth: int, device: torch.device, precision: str, adapted: Adapters, plan: Plan
) -> WindowedTransformer:
    """The same layers, ready for `adapters.attach`."""
    transformer = _windowed(folder, _read_layers(folder, depth).to(device))
    adapters.check(transformer.model, adapted, plan)
    adapters.make_trainable(transformer.model, adapted, int8=precision == "int8")
    return transformer


def read_config(folder: Path, depth: int | None = None) -> Any:
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder, local_files_only=True)
    if depth and depth > config.num_hidden_layers:
        raise ValueError(
            f"The encoder in {folder} has {config.num_hidden_layers} layers, but `layers` asks "
            f"for layer {depth}. Choose lower ones, or set `layers` to null."
        )
    config.num_hidden_layers = depth or config.num_hidden_layers
    return config


def outline(folder: Path, depth: int) -> torch.nn.Module:
    """The layers' names and shapes, without their weights."""
    from transformers import AutoModel

    with _quiet(), torch.device("meta"):
        return AutoModel.from_config(read_config(folder, depth))


def _read_layers(folder: Path, depth: int) -> Any:
    from transformers import AutoModel

    with _quiet(), torch.random.fork_rng(devices=[]):
        return AutoModel.from_pretrained(
            folder,
            config=read_config(folder, depth),
            local_files_only=True,
            use_safetensors=True,
            dtype=torch.float32,
            use_kernels=False,  # Otherwise transformers may fetch code from the hub.
        )


def _windowed(folder: Path, model: torch.nn.Module | graph.Graph) -> WindowedTransformer:
    tokenizer = load_tokenizer(folder)
    return WindowedTransformer(
        model,
        start_id=tokenizer.cls_token_id,
        end_id=tokenizer.sep_token_id,
        pad_id=tokenizer.pad_token_id,
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide transformers' report on the layers that we leave out on purpose."""
    from transformers.utils import logging

    verbosity, progress = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if progress:
            logging.enable_progress_bar()
