"""A BERT's layers as an ONNX Runtime graph in 8-bit integers, built in memory from its weights."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .int8 import quantized

#: The kinds of transformer whose layers are BERT's.
_KINDS = ("bert", "roberta", "xlm-roberta", "camembert")
_FUSED = "com.microsoft"
WeightOf = Callable[[nn.Linear], Tensor]


def covers(config: Any) -> bool:
    return (
        config.model_type in _KINDS
        and config.hidden_act == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


class Graph:
    """Reads one window a call, on the calling thread. So the window alone decides its output."""

    def __init__(
        self, embeddings: nn.Module, layers: Sequence[nn.Module], weight_of: WeightOf
    ) -> None:
        # It would report to its maker, and keep an id of the machine. It looks at this on import.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self._embeddings = embeddings.eval().requires_grad_(False)
        writer, self._outputs = _Writer(weight_of), list[str]()
        for layer in layers:
            self._outputs.append(writer.layer(layer, self._outputs[-1] if self._outputs else "in"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each length.
        # The operations are fused already.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(
            writer.to_bytes(self._outputs), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, ids: Tensor, layers: Sequence[int]) -> list[Tensor]:
        """ids: (1, pieces). Returns (1, pieces, width) for each layer, of which 0 is the input."""
        embedded = self._embeddings(input_ids=ids)
        states = self._session.run(self._outputs, {"in": embedded.numpy()})
        return [torch.from_numpy(states[n - 1]) if n else embedded for n in layers]


class _Writer:
    def __init__(self, weight_of: WeightOf) -> None:
        self.weight_of = weight_of
        self.nodes: list[Any] = []
        self.weights: list[Any] = []

    def add(self, operation: str, *inputs: str | Tensor, **settings: Any) -> str:
        """Add a node, and return the name of its output. A tensor becomes a constant."""
        from onnx import helper, numpy_helper

        output, names = f"node{len(self.nodes)}", []
        for n, each in enumerate(inputs):
            names.append(each if isinstance(each, str) else f"{output}.{n}")
            if not isinstance(each, str):
                self.weights.append(numpy_helper.from_array(each.detach().numpy(), names[-1]))
        self.nodes.append(helper.make_node(operation, names, [output], **settings))
        return output

    def linear(self, rows: str, layer: nn.Linear, *, by_row: bool = False) -> str:
        """ONNX Runtime has one scale for a window's inputs. `by_row` evens out its rows first."""
        evening, rounded, scales = quantized(self.weight_of(layer))
        rows, operation = self.add("Mul", rows, evening), "DynamicQuantizeMatMul"
        if not by_row:
            return self.add(operation, rows, rounded.T, scales, "", layer.bias, domain=_FUSED)
        high, low = (self.add(reduce, rows, axes=[2]) for reduce in ("ReduceMax", "ReduceMin"))
        sizes = self.add("Max", high, self.add("Neg", low), torch.tensor(1e-12))
        rows = self.add("Mul", rows, self.add("Reciprocal", sizes))
        product = self.add(operation, rows, rounded.T, scales, domain=_FUSED)
        return self.add("Add", self.add("Mul", product, sizes), layer.bias)

    def normed(self, rows: str, skipped: str, norm: nn.LayerNorm) -> str:
        total = self.add("Add", rows, skipped)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def layer(self, layer: Any, rows: str) -> str:
        heads = layer.attention.self
        parts = [self.linear(rows, each) for each in (heads.query, heads.key, heads.value)]
        attended = self.add(
            "MultiHeadAttention", *parts, num_heads=heads.num_attention_heads, domain=_FUSED
        )
        first, second = layer.attention.output, layer.output
        rows = self.normed(self.linear(attended, first.dense), rows, first.LayerNorm)
        wide = self.add("Gelu", self.linear(rows, layer.intermediate.dense), domain=_FUSED)
        # Here a few pieces are far larger than the rest. Their own scales halve the graph's error.
        return self.normed(self.linear(wide, second.dense, by_row=True), rows, second.LayerNorm)

    def to_bytes(self, outputs: Sequence[str]) -> bytes:
        from onnx import TensorProto, helper

        first, *others = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "pieces", "width"])
            for name in ("in", *outputs)
        )
        graph = helper.make_graph(self.nodes, "encoder", [first], others, self.weights)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
