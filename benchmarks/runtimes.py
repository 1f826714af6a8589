"""The eight layers of `en` in each runtime, on one thread."""

import time
from functools import partial
from pathlib import Path
from timeit import repeat

import torch
import typer
from spacy.vocab import Vocab

from spacy_rst.factory import DEFAULT_CONFIG
from spacy_rst.layers import fetching, loading
from spacy_rst.nn.encoder.adapters import Plan
from spacy_rst.training.corpus import read_docs

from .speed import processor
from .tables import print_table

RUNTIMES = {
    "PyTorch, 32-bit floats": "full",
    "PyTorch, bfloat16": "bfloat16",
    "PyTorch, 8-bit integers": "int8",
    "ONNX Runtime, 8-bit integers": "graph",
}


@torch.no_grad()
def main(corpus: Path = Path("corpus/en")) -> None:
    torch.set_num_threads(1)
    encoder = DEFAULT_CONFIG["model"]["encoder"]
    folder = fetching.locate(encoder["name"], encoder["revision"])
    text = " ".join(next(read_docs(corpus / "dev.spacy", Vocab())).text.split())
    ids = torch.tensor(loading.load_tokenizer(folder)(text, verbose=False)["input_ids"][1:])
    results = {}
    for name, precision in RUNTIMES.items():
        start = time.perf_counter()
        transformer = loading.load_merged(folder, 8, torch.device("cpu"), precision, {}, Plan(0))
        if precision == "bfloat16":
            transformer.model.bfloat16()
        setup = time.perf_counter() - start
        read = partial(transformer.encode, layers=[8], size=446, context=32)
        times = [min(repeat(partial(read, [ids[:n]]), number=1, repeat=5)) for n in (446, 22)]
        results[name] = torch.tensor(times), read([ids[:446]])[0], setup
    base, exact, _ = next(iter(results.values()))
    print(processor())
    print_table(
        ["× 32-bit floats", "448 pieces", "24 pieces", "Relative error", "Seconds to set up"],
        (
            [name, *(f"{r:.2f}" for r in base / t), f"{(out - exact).std():.1%}", f"{setup:.1f}"]
            for name, (t, out, setup) in results.items()
        ),
    )


if __name__ == "__main__":
    typer.run(main)
