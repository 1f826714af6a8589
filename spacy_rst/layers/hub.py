"""Finding, downloading and loading the transformers that models name."""

import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from ..nn.encoder import adapters, int8
from ..nn.encoder.transformer import WindowedTransformer

_FILES = ["config.json", "model.safetensors", "tokenizer*.json", "vocab.*", "merges.txt", "*.model"]

#: Held while anything loads, so that threads which parse at once load it once.
LOADING = threading.RLock()


@functools.cache
def locate(name: str, revision: str | None) -> Path:
    """The folder of a transformer: `name` itself, the hub's cache, or a fresh download."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    if Path(name).is_dir():
        if not _is_whole(Path(name)):
            raise OSError(
                f"The encoder folder {name} needs config.json, model.safetensors and tokenizer "
                "files. `spacy rst download` prints the path of a folder that has them."
            )
        return Path(name)
    try:
        try:
            cached = snapshot_download(
                name, revision=revision, allow_patterns=_FILES, local_files_only=True
            )
            if _is_whole(Path(cached)):
                return Path(cached)
        except LocalEntryNotFoundError:
            pass
        print(f"spacy-rst: downloading {name} from the Hugging Face hub (once).", file=sys.stderr)
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
        if not _is_whole(folder):
            raise OSError("its model.safetensors or its tokenizer did not arrive")
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise OSError(
            f"The encoder {name} is not on this machine, and the Hugging Face hub did not supply "
            f"it ({str(error).splitlines()[0]}). Run `python -m spacy rst download` with a "
            "connection, or set `encoder_path` to a folder that holds a copy."
        ) from error
    return folder


def _is_whole(folder: Path) -> bool:
    has_tokenizer = any((folder / file).exists() for file in ("tokenizer.json", "vocab.txt"))
    return has_tokenizer and all((folder / file).exists() for file in _FILES[:2])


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


@functools.cache
def guard_forks() -> None:
    """Keep torch on one thread in forked children: its thread pool deadlocks after a fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
