"""One step of the default pointer: the scores of a span's splits, and of closing it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from ..boundaries import Stretches
from ..layers import stack, stack_layers, take

#: Half-octaves of tokens. The last takes every span of 1,448 tokens or more.
SIZES = 22


def size_bucket(tokens: Tensor) -> Tensor:
    return (2 * tokens.clamp(min=1).log2() + 1e-3).long().clamp(max=SIZES - 1)


@dataclass
class Encoded:
    """A batch as a pointer sees it. In a `StepScorer`, states, sums and keys have a row a head."""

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


class StepScorer:
    """Runs all of an ensemble's heads in each operation, since a step is mostly overhead.

    The heads are `PointerNetwork`s, each with its own encoding of the same stretches.
    """

    def __init__(self, heads: Sequence[nn.Module], encoded: Sequence[Encoded]) -> None:
        self.span, self.query, self.split_query, self.close = (
            stack_layers([head.get_submodule(name) for head in heads])
            for name in ("span", "query", "split_query", "close")
        )
        self.left_sizes, self.right_sizes = (
            stack([head.get_parameter(name) for head in heads]).mT
            for name in ("left_sizes.weight", "right_sizes.weight")
        )
        self.encoded = replace(
            encoded[0],
            states=stack([each.states for each in encoded]),
            sums=stack([each.sums for each in encoded]),
            keys=stack([each.keys for each in encoded]),
            priors=stack([each.priors for each in encoded]).mean(0),
        )

    def span_input(self, starts: Tensor, ends: Tensor) -> Tensor:
        """What the decoders read, (heads, texts, spans, width). starts, ends: (texts, spans)."""
        return self.span(torch.cat(self.encoded.ends_of(starts, ends), dim=3))

    def score(
        self, states: Tensor, starts: Tensor, ends: Tensor, window: slice
    ) -> tuple[Tensor, Tensor]:
        """The heads' mean logits of splitting at each edge, (texts, spans, window), and of closing.

        states: (heads, texts, spans, width), from the decoders.
        """
        encoded = self.encoded
        first, mean = take(encoded.states, starts), encoded.mean_of(starts, ends)
        hidden = self.query(torch.cat([states, first, mean], dim=3))
        query = self.split_query(hidden) / hidden.shape[3] ** 0.5
        edges = encoded.stretches.edges[:, None, window]
        left = size_bucket(edges - encoded.stretches.at(starts)[..., None])
        right = size_bucket(encoded.stretches.at(ends)[..., None] - edges)
        splits = (
            (query @ encoded.keys[:, :, window].mT).mean(0)
            + _by_size(query, self.left_sizes).gather(2, left)
            + _by_size(query, self.right_sizes).gather(2, right)
            + encoded.priors[:, None, window]
        )
        # The log-odds that no candidate inside is real.
        none = encoded.log_absent.gather(1, ends - 1) - encoded.log_absent.gather(1, starts)
        none = none.clamp(-14.0, -1e-6)
        return splits, self.close(hidden).mean(0)[..., 0] + none - (-none.expm1()).log()


def _by_size(query: Tensor, sizes: Tensor) -> Tensor:
    """The heads' mean score for each size of a child, (texts, spans, SIZES)."""
    return query.flatten(1, 2).bmm(sizes).mean(0).unflatten(0, query.shape[1:3])
