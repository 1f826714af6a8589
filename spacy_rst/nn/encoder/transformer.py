"""A frozen transformer, cut off above the last layer used and run over overlapping windows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..threads import spread
from .graph import Graph


class Window(NamedTuple):
    """The pieces [start, end) of a text are read; the output is kept for `keep`."""

    text: int
    start: int
    end: int
    keep: slice


def windows(text: int, pieces: int, *, size: int, context: int) -> Iterator[Window]:
    """Cover a text with equal windows that overlap by `context` pieces on either side."""
    count = max(1, -(-(pieces - 2 * context) // size))
    step = max(0, -(-(pieces - 2 * context) // count))
    edges = [0, *(n * step + context for n in range(1, count)), pieces]
    for first, last in pairwise(edges):
        yield Window(text, max(first - context, 0), min(last + context, pieces), slice(first, last))


class WindowedTransformer:
    """Reads texts of any length with a BERT-like Hugging Face model, or with a graph of one."""

    def __init__(
        self, model: nn.Module | Graph, *, start_id: int, end_id: int, pad_id: int
    ) -> None:
        self.model: Any = model
        self.start_id, self.end_id, self.pad_id = start_id, end_id, pad_id
        if isinstance(model, Graph):
            self.device, self.pad_to, self.batch_pieces = torch.device("cpu"), 1, 1
        else:
            self.device = next(model.eval().requires_grad_(False).parameters()).device
            # A CPU's threads each take a small batch; a GPU wants few, large ones.
            self.pad_to, self.batch_pieces = (8, 512) if self.device.type == "cpu" else (32, 32768)

    def encode(
        self,
        texts: Sequence[Tensor],
        *,
        layers: Sequence[int],
        size: int,
        context: int,
        mix: Tensor | None = None,
    ) -> list[Tensor]:
        """The layer-normalised output of `layers` for each text, which is (pieces,) of ids.

        Returns (pieces, layers, width) for each text, or (pieces, width) if `mix`, which is
        (layers,), weighs the layers. Mixing here keeps a long text small in memory.
        """
        outputs: dict[int, Tensor] = {}

        def read(batch: tuple[int, list[Window]]) -> None:
            normed = [
                F.layer_norm(h.float(), h.shape[-1:]) for h in self._read(texts, *batch, layers)
            ]
            if mix is None:
                states = torch.stack(normed, dim=2)
            else:
                states = torch.zeros_like(normed[0])
                for layer, weight in zip(normed, mix.to(self.device), strict=True):
                    states.addcmul_(layer, weight)
            for row, (text, start, _, keep) in zip(states, batch[1], strict=True):
                if text not in outputs:  # Of two threads, the first wins.
                    outputs.setdefault(text, row.new_empty((len(texts[text]), *row.shape[1:])))
                outputs[text][keep] = row[1 + keep.start - start : 1 + keep.stop - start]

        spread(read, list(self._batches(texts, size=size, context=context)))
        return [outputs.pop(text) for text in range(len(texts))]

    def _read(
        self, texts: Sequence[Tensor], length: int, batch: list[Window], layers: Sequence[int]
    ) -> list[Tensor]:
        """The output of each of `layers`, (windows, length, width)."""
        ids = torch.full((len(batch), length), self.pad_id)
        ids[:, 0] = self.start_id
        for row, (text, start, end, _) in zip(ids, batch, strict=True):
            row[1 : 1 + end - start] = texts[text][start:end]
            row[1 + end - start] = self.end_id
        if isinstance(self.model, Graph):
            return self.model(ids, layers)
        used = torch.tensor([window.end - window.start + 2 for window in batch])
        hidden = self.model(
            input_ids=ids.to(self.device),
            attention_mask=(torch.arange(length) < used[:, None]).to(self.device),
            output_hidden_states=True,
        ).hidden_states
        return [hidden[n] for n in layers]

    def _batches(
        self, texts: Sequence[Tensor], *, size: int, context: int
    ) -> Iterator[tuple[int, list[Window]]]:
        # A window's padding follows from its own length, so its neighbours cannot change it.
        by_length = defaultdict(list)
        for text, ids in enumerate(texts):
            for window in windows(text, len(ids), size=size, context=context):
                padded = -(-(window.end - window.start + 2) // self.pad_to) * self.pad_to
                by_length[min(padded, size + 2 * context + 2)].append(window)
        for length, group in by_length.items():
            rows = max(1, self.batch_pieces // length)
            for first in range(0, len(group), rows):
                yield length, group[first : first + rows]


def pool_pieces(states: Tensor, *, pieces: Tensor, tokens: Tensor) -> Tensor:
    """Average the pieces that overlap each token. A token that has none gets zeros.

    states: (pieces, ...). pieces: (pieces, 2) and tokens: (tokens, 2), half-open and in order.
    Returns (tokens, ...).
    """
    first = torch.searchsorted(pieces[:, 1].contiguous(), tokens[:, 0].contiguous(), right=True)
    last = torch.searchsorted(pieces[:, 0].contiguous(), tokens[:, 1].contiguous())
    counts = (last - first).clamp(min=0)
    bags = counts.cumsum(0) - counts
    members = torch.arange(int(counts.sum())) + (first - bags).repeat_interleave(counts)
    pooled = F.embedding_bag(members.to(states.device), states.flatten(1), bags.to(states.device))
    return pooled.view(len(tokens), *states.shape[1:])
