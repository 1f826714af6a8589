"""One step of the default pointer: the scores of a span's splits, and of closing it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..boundaries import Stretches
from ..layers import stack, take

#: Half-octaves of tokens. The last takes every span of 1,448 tokens or more.
SIZES = 22
#: Stands for minus infinity where a softmax could otherwise see nothing else.
MASKED = -1e4


def size_bucket(tokens: Tensor) -> Tensor:
    return (2 * tokens.clamp(min=1).log2() + 1e-3).long().clamp(max=SIZES - 1)


@dataclass
class Encoded:
    """A batch as a pointer sees it."""

    stretches: Stretches
    #: (texts, stretches, width)
    states: Tensor
    #: (texts, edges, width): running sums of the states, and the pointer's keys.
    sums: Tensor
    keys: Tensor
    #: (texts, edges): the score of a split whatever the span; running sums of log(1 - p).
    priors: Tensor
    log_absent: Tensor
    certain: Tensor

    def ends_of(self, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        """The first and last stretches of spans."""
        return take(self.states, starts), take(self.states, ends - 1)

    def mean_of(self, starts: Tensor, ends: Tensor) -> Tensor:
        widths = (ends - starts).clamp(min=1)[..., None]
        return (take(self.sums, ends) - take(self.sums, starts)) / widths

    def size_of(self, starts: Tensor, ends: Tensor) -> Tensor:
        return size_bucket(self.stretches.at(ends) - self.stretches.at(starts))


def closing_odds(log_absent: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """The log-odds that no candidate inside each span is real."""
    none = (log_absent.gather(1, ends - 1) - log_absent.gather(1, starts)).clamp(-14.0, -1e-6)
    return none - (-none.expm1()).log()


class StepScorer:
    """The mean of several heads' `score_steps`, for a search, in which a step is mostly overhead.

    Each operation serves all heads, and what needs no decoder's state is worked out beforehand.
    The heads are `PointerNetwork`s, each with its own encoding of the same stretches.
    """

    def __init__(self, heads: Sequence[Any], encoded: Sequence[Encoded]) -> None:
        self.edges, self.log_absent = encoded[0].stretches.edges, encoded[0].log_absent
        texts, edges, self.width = encoded[0].keys.shape
        new = encoded[0].keys.new_empty
        #: Each edge's part in the inputs of the decoder and the query, as a span's start and end.
        self.at_start = new((len(heads), texts, edges, 3, self.width))
        self.at_end = new((len(heads), texts, edges, 2, self.width))
        keys = new((texts, edges, len(heads), self.width))
        priors, of_state, outputs, biases = [], [], [], []
        for n, (head, own) in enumerate(zip(heads, encoded, strict=True)):
            span, query, split = head.span[1], head.query[1], head.split_query
            (first, last), (state, start, mean) = span.weight.chunk(2, 1), query.weight.chunk(3, 1)
            after, before = F.pad(own.states, (0, 0, 0, 1)), F.pad(own.states, (0, 0, 1, 0))
            self.at_start[n, :, :, 0] = F.linear(after, first, span.bias)
            self.at_start[n, :, :, 1] = F.linear(after, start, query.bias)
            self.at_end[n, :, :, 0] = F.linear(before, last)
            self.at_start[n, :, :, 2] = self.at_end[n, :, :, 1] = F.linear(own.sums, mean)
            of_state.append(state.T)
            # `split_query` is linear, so it can act on the keys and the sizes instead.
            weight, bias = split.weight / self.width**0.5, split.bias / self.width**0.5
            keys[:, :, n] = own.keys @ weight
            priors.append(own.priors + own.keys @ bias)
            sizes = torch.cat([head.left_sizes.weight, head.right_sizes.weight])
            outputs.append(torch.cat([sizes @ weight, head.close.weight]))
            biases.append(torch.cat([sizes @ bias, head.close.bias]))
        self.at_start, self.at_end = self.at_start.flatten(1, 2), self.at_end.flatten(1, 2)
        self.first_rows = edges * torch.arange(texts, device=keys.device)[:, None]
        self.of_state, self.keys = stack(of_state), keys.flatten(2).div_(len(heads)).mT
        self.priors, self.biases = stack(priors).mean(0)[:, None], stack(biases).mean(0)
        self.outputs = torch.cat(outputs, dim=1) / len(heads)
        self.buckets = size_bucket(torch.arange(2 ** (SIZES // 2), device=keys.device))

    def of_parts(self, text: int, edges: Tensor) -> "StepScorer":
        """A scorer whose texts are parts of this one's `text`. edges: (parts, n), consecutive."""
        parts = copy(self)
        parts.first_rows = self.first_rows[text] + edges[:, :1]
        parts.edges, parts.log_absent = self.edges[text, edges], self.log_absent[text, edges]
        parts.priors, parts.keys = (
            self.priors[text, 0, edges[:, None]],
            self.keys.mT[text, edges].mT,
        )
        return parts

    def score(
        self, decode: Callable[[Tensor], Tensor], starts: Tensor, ends: Tensor, window: slice
    ) -> tuple[Tensor, Tensor]:
        """The logits of splitting at each edge, (texts, spans, window), and of closing.

        decode: from the decoders' inputs to their states, both (heads, texts, spans, width).
        """
        shape = starts.shape
        first, start, sum_before = self._take(self.at_start, starts)
        last, sum_after = self._take(self.at_end, ends)
        states = decode(F.gelu(first + last).unflatten(1, shape)).flatten(1, 2)
        given = start.addcdiv(sum_after - sum_before, (ends - starts).view(-1, 1).to(start.dtype))
        hidden = F.gelu(given.baddbmm_(states, self.of_state)).transpose(0, 1).reshape(*shape, -1)
        lefts, rights, close = F.linear(hidden, self.outputs, self.biases).split(SIZES, dim=2)
        bounds = self.edges.gather(1, torch.cat([starts, ends], dim=1))[..., None]
        tokens = (self.edges[:, None, window] - bounds).abs_().clamp_(max=len(self.buckets) - 1)
        left, right = self.buckets.take(tokens).chunk(2, dim=1)
        splits = torch.baddbmm(self.priors[..., window], hidden, self.keys[..., window])
        splits.add_(lefts.gather(2, left)).add_(rights.gather(2, right))
        return splits, close[..., 0] + closing_odds(self.log_absent, starts, ends)

    def _take(self, table: Tensor, edges: Tensor) -> tuple[Tensor, ...]:
        return table.index_select(1, (self.first_rows + edges).flatten()).unbind(2)
