"""Run `spacy train` from corpus/NAME into training/NAME, and calibrate the result.

The same command goes on from the last whole epoch of a run that was stopped.
"""

import hashlib
import json
import subprocess
import sys
from itertools import count
from pathlib import Path
from typing import Any

import typer
from spacy.util import load_config

PARSER = "components.rst_parser"
CACHE = "cache"
BATCHER, CHECKPOINT = "spacy-rst.batch_by_documents.v1", "spacy-rst.checkpoint.v1"


def spacy(*arguments: object) -> None:
    if status := subprocess.run([sys.executable, "-m", "spacy", *map(str, arguments)]).returncode:
        sys.exit(status)


def device_option(gpu_id: int) -> list[str]:
    return [] if gpu_id < 0 else ["--device", f"cuda:{gpu_id}"]


def move_aside(output: Path) -> Path:
    """`spacy train` would delete the models in its output folder. Returns where they went."""
    if not any(output.glob("model-*")):
        return output
    names = (output.with_name(f"{output.name}.{n}") for n in count(1))
    aside = output.rename(next(name for name in names if not name.exists()))
    print(f"The earlier model is now in {aside}.", file=sys.stderr)
    return aside


def checkpoint_path(output: Path, files: list[Path], settings: object) -> Path:
    """Named by the run's files and settings, so that no other run takes it up."""
    digest = hashlib.sha256(json.dumps(settings).encode())
    for file in filter(Path.exists, files):
        digest.update(file.read_bytes())
    return output.with_name(f"{output.name}-{digest.hexdigest()[:12]}.checkpoint")


def main(
    name: str,
    config: Path = Path("configs/default.cfg"),
    lang: str = "en",
    encoder: str = "",
    revision: str = "",
    layers: str = "",
    width: int = 0,
    epochs: int = 0,
    seed: int = 0,
    start: str = "",
    keep_tokens: bool = False,
    gpu_id: int = -1,
) -> None:
    if start and (encoder or revision or layers or width):
        sys.exit(f"The weights of {start} bring their own encoder and width. Leave those unset.")
    corpus, output = Path("corpus", name), Path("training", name)
    overrides: dict[str, Any] = {
        "paths.train": str(corpus / "train.spacy"),
        "paths.dev": str(corpus / "dev.spacy"),
        "nlp.lang": lang,
        "system.seed": seed,
        "corpora.train.keep_tokens": keep_tokens,
    }
    settings = load_config(config)
    if "cache" in settings["paths"]:
        overrides["paths.cache"] = CACHE
    if epochs:
        overrides["training.max_epochs"] = epochs
    if width:
        overrides[f"{PARSER}.model.width"] = width
    if encoder:
        overrides[f"{PARSER}.model.encoder.name"] = encoder
    if encoder or revision:
        overrides[f"{PARSER}.model.encoder.revision"] = revision or None
    if layers:
        numbers = layers.strip("[]").replace(",", " ").split()
        overrides[f"{PARSER}.model.encoder.layers"] = list(map(int, numbers))

    checkpoint = checkpoint_path(output, [config, corpus / "train.spacy"], [overrides, start])
    if settings["training"].get("batcher", {}).get("@batchers") == BATCHER:
        overrides["training.batcher.checkpoint"] = str(checkpoint)
        overrides["training.before_update"] = {"@callbacks": CHECKPOINT, "path": str(checkpoint)}
    if checkpoint.exists():
        print(f"Going on from {checkpoint}. Delete it to start anew.", file=sys.stderr)
    earlier = move_aside(output)
    if start and (weights := Path(start).resolve()).is_relative_to(output.resolve()):
        start = str(earlier / weights.relative_to(output.resolve()))
    if start:
        overrides[f"{PARSER}.pretrained"] = start
    options = [f"--{key}={json.dumps(value)}" for key, value in overrides.items()]
    spacy("train", config, "--output", output, "--gpu-id", gpu_id, *options)
    checkpoint.unlink(missing_ok=True)
    tokens = ["--keep-tokens"] if keep_tokens else []
    spacy("rst", "calibrate", output, corpus / "dev.spacy", *tokens, *device_option(gpu_id))


if __name__ == "__main__":
    typer.run(main)
