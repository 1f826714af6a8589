"""Check and time parsing and training on a GPU. It needs no corpus and no hub."""

import os
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Annotated, Any

import torch
import typer
from thinc.compat import has_cupy_gpu

from . import synthetic
from .gpu_checks import CHECKS, Rig, agrees_with_the_cpu, parse
from .tables import print_table

SAMPLE = Path(__file__).parent.parent / "assets/sample.txt"


def check_shipped(rig: Rig) -> str | None:
    try:
        rig.load("en")("It loads.")
    except (OSError, ValueError) as error:
        return f"skipped: {str(error).partition('. ')[0]}"
    agrees_with_the_cpu(rig, "en", [SAMPLE.read_text(encoding="utf-8")])
    return None


def attempt(check: Callable[[Rig], str | None], rig: Rig) -> tuple[str, float]:
    start = time.perf_counter()
    try:
        result = check(rig) or "passed"
    except Exception:  # The other checks still have something to tell.
        traceback.print_exc()
        result = "FAILED"
    return result, time.perf_counter() - start


def rates(rig: Rig) -> dict[str, float]:
    """Tokens a second. The bare pass is the whole encoder in 32-bit floats, a text at a time."""
    from transformers import AutoModel, AutoTokenizer

    texts = [synthetic.make_tree(25, -n).text for n in range(2 if rig.small else 256)]
    tokenizer = AutoTokenizer.from_pretrained(rig.encoder)
    encoder = AutoModel.from_pretrained(rig.encoder).to(rig.device)

    @torch.inference_mode()
    def bare() -> None:
        for text in texts:
            pieces = tokenizer(text, return_tensors="pt").to(rig.device)
            encoder(**pieces).last_hidden_state.sum().item()

    systems: dict[str, Callable[[], Any]] = {"Bare pass": bare}
    for name, settings in (("", {}), (", full precision", {"precision": "full"})):
        systems[f"Parser{name}"] = partial(parse, rig.load(rig.best, **settings), texts)
    tokens = sum(len(tokenizer.tokenize(text)) for text in texts)
    return {name: tokens / min(repeat(run, number=1, repeat=2)) for name, run in systems.items()}


def main(
    device: str = "cuda:0",
    small: Annotated[bool, typer.Option(help="Tiny networks and texts, for a CPU.")] = False,
) -> None:
    os.environ.setdefault("USE_HUB_KERNELS", "0")  # A listener's transformer would fetch some.
    place = torch.device(device)
    is_gpu = place.type == "cuda"
    if is_gpu and not torch.cuda.is_available():
        raise typer.BadParameter("PyTorch finds no GPU. Try --device cpu --small.")
    print(f"{torch.cuda.get_device_name(place) if is_gpu else device}, torch {torch.__version__}\n")
    with TemporaryDirectory() as scratch:
        sizes = synthetic.TINY if small else synthetic.BASE
        encoder = synthetic.write_encoder(Path(scratch, "encoder"), sizes)
        rig = Rig(place, False, encoder, Path(scratch), small)
        results = {name: attempt(check, rig) for name, check in CHECKS.items()}
        if is_gpu and has_cupy_gpu:
            other = replace(rig, with_cupy=True)
            results |= {f"{name}, CuPy": attempt(check, other) for name, check in CHECKS.items()}
        if not small:
            results["The shipped `en`"] = attempt(check_shipped, rig)
        rows = ([name, result, f"{seconds:.1f}"] for name, (result, seconds) in results.items())
        print_table(["Check", "Result", "Seconds"], rows)
        found = rates(rig)
    print_table(
        ["", "Tokens a second", "× bare pass"],
        (
            [name, f"{rate:,.0f}", f"{rate / found['Bare pass']:.2f}"]
            for name, rate in found.items()
        ),
    )
    raise typer.Exit(any(result == "FAILED" for result, _ in results.values()))


if __name__ == "__main__":
    typer.run(main)
