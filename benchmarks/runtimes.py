"""The encoder of `en` on PyTorch, ONNX Runtime and OpenVINO.

It needs `pip install onnx onnxruntime openvino`, which the package does not.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from timeit import repeat
from typing import Any

import numpy as np
import torch
import typer
from spacy.vocab import Vocab
from torch import Tensor, nn

from spacy_rst.factory import DEFAULT_CONFIG
from spacy_rst.layers import fetching, loading
from spacy_rst.training.corpus import read_docs

from .tables import print_table


class Top(nn.Module):
    def __init__(self, folder: Path, precision: str) -> None:
        super().__init__()
        cpu = torch.device("cpu")
        self.model = loading.load_merged(folder, 8, cpu, precision, {}, rank=0).model

    def forward(self, ids: Tensor) -> Tensor:
        return self.model(input_ids=ids).last_hidden_state


def runtimes(folder: Path, ids: Tensor, scratch: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    os.environ["CI"] = "true"  # Elsewhere, importing OpenVINO sends usage statistics.
    import onnxruntime
    import openvino
    from onnxruntime.quantization import quantize_dynamic

    onnxruntime.disable_telemetry_events()
    full = Top(folder, "full").eval()
    yield "PyTorch, fp32", lambda: full(ids).numpy()
    small = Top(folder, "int8")
    yield "PyTorch, int8 by row", lambda: small(ids).numpy()

    fp32, int8, inputs = scratch / "fp32.onnx", scratch / "int8.onnx", {"ids": ids.numpy()}
    torch.onnx.export(full, (ids,), fp32, input_names=["ids"], dynamo=False)
    session = onnxruntime.InferenceSession(fp32)
    yield "ONNX Runtime, fp32", lambda: session.run(None, inputs)[0]
    quantize_dynamic(fp32, int8, ["MatMul"], per_channel=True, reduce_range=True)
    session = onnxruntime.InferenceSession(int8)
    yield "ONNX Runtime, int8 by window", lambda: session.run(None, inputs)[0]
    compiled = openvino.Core().compile_model(fp32, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    yield "OpenVINO, fp32", lambda: compiled(inputs)[0]


@torch.no_grad()
def main(corpus: Path = Path("corpus/en")) -> None:
    encoder = DEFAULT_CONFIG["model"]["encoder"]
    folder = fetching.locate(encoder["name"], encoder["revision"])
    text = next(read_docs(corpus / "dev.spacy", Vocab())).text
    ids = torch.tensor([loading.load_tokenizer(folder)(text, truncation=True)["input_ids"]])
    results, start = [], time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        for name, run in runtimes(folder, ids, Path(scratch)):
            output, setup = run(), time.perf_counter() - start
            results.append((name, min(repeat(run, number=1, repeat=8)), output, setup))
            start = time.perf_counter()
    _, base, exact, _ = results[0]
    print_table(
        ["One window", "× fp32", "Relative error", "Seconds to set up"],
        (
            [name, f"{base / t:.2f}", f"{np.std(out - exact) / exact.std():.1%}", f"{setup:.0f}"]
            for name, t, out, setup in results
        ),
    )


if __name__ == "__main__":
    typer.run(main)
