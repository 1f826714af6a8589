"""Loading a transformer and its tokenizer from their folder."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from ..nn.encoder import adapters, int8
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


def fastest_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "half"
    return "int8" if device.type == "cpu" and int8.is_supported() else "full"


# Bounded, because training brings new adapters to every evaluation.
@functools.lru_cache(maxsize=8)
def load_transformer(
    folder: Path, depth: int, device: torch.device, precision: str, merged: bytes = b""
) -> WindowedTransformer:
    """The lowest `depth` layers of a transformer. All pipelines in a process share them.

    merged: adapters to add into the weights, as 32-bit floats.
    """
    model = read_layers(folder, depth)
    if merged:
        adapters.merge(model, torch.frombuffer(bytearray(merged), dtype=torch.float32))
    if precision == "int8":
        int8.quantize(model)
    dtype = torch.float16 if precision == "half" else torch.float32
    return _windowed(folder, model.to(device, dtype))


@functools.cache
def load_trainable(
    folder: Path, depth: int, device: torch.device, precision: str
) -> WindowedTransformer:
    """The same layers, ready for `adapters.attach`."""
    transformer = _windowed(folder, read_layers(folder, depth).to(device))
    adapters.make_trainable(transformer.model, int8=precision == "int8")
    return transformer


def read_layers(folder: Path, depth: int) -> torch.nn.Module:
    from transformers import AutoConfig, AutoModel

    with _quiet(), torch.random.fork_rng(devices=[]):
        config = AutoConfig.from_pretrained(folder, local_files_only=True)
        if depth > config.num_hidden_layers:
            raise ValueError(
                f"The encoder in {folder} has {config.num_hidden_layers} layers, but `layers` "
                f"asks for layer {depth}. Choose lower ones."
            )
        config.num_hidden_layers = depth
        return AutoModel.from_pretrained(
            folder, config=config, local_files_only=True, use_safetensors=True, dtype=torch.float32
        )


def _windowed(folder: Path, model: torch.nn.Module) -> WindowedTransformer:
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
