"""The pointer search: top-down, depth-first, with a beam, over many texts in step."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional as F

from ..batch import IMPOSSIBLE, Hypothesis, Split
from ..threads import check_stop

#: The steps between visits to the host, which narrow the edges to score and notice the end.
#: A visit costs a CPU nothing. A GPU would have to wait for it, and has width to spare.
CPU_STRIDE, GPU_STRIDE = 1, 64
#: Below 1, samples keep closer to the likeliest splits.
TEMPERATURE = 0.8


@dataclass
class Step:
    """The spans that the hypotheses divide next. `starts` and `ends` are (texts, beam)."""

    starts: Tensor
    ends: Tensor
    #: The edges that some span may point at. Only they are scored, so a step costs its spans.
    window: slice
    #: Where in the window each span may split, and where it ends, (texts, beam, window).
    may_split: Tensor
    at_end: Tensor
    #: Whether each span may close as an EDU, by pointing at its end (k = j), (texts, beam).
    may_close: Tensor
    #: The hypothesis of the step before that each one continues, (texts, beam), unless its own.
    parents: Tensor | None


#: Returns the log-probability of pointing at each edge of the window, (texts, beam, window).
Pointer = Callable[[Step], Tensor]


def gold_decisions(splits: Sequence[Split], stretches: int) -> list[Split]:
    """The steps that build a tree: its splits, and a closing for each EDU of several stretches."""
    edges = [0, *sorted(node.split for node in splits), stretches]
    closings = [Split(i, j, j) for i, j in pairwise(edges) if j - i > 1]
    return sorted([*splits, *closings], key=lambda step: (step.start, -step.end))


class _Rules:
    """A span may split at its shallowest edges (1S-1S), and close if it holds no certain one."""

    def __init__(self, depths: Tensor, certain: Tensor) -> None:
        self.depths, count = depths[:, None], depths.shape[1]
        self.edges = torch.arange(count, device=depths.device)
        later = F.pad(torch.where(certain, self.edges, count)[:, 1:], (0, 1), value=count)
        self.next_certain = later.flip(1).cummin(1).values.flip(1)

    def step(self, starts: Tensor, ends: Tensor, window: slice, parents: Tensor | None) -> Step:
        edges, last = self.edges[window], ends[..., None]
        inside = (edges > starts[..., None]) & (edges < last)
        depths = torch.where(inside, self.depths[..., window], 2**30)
        may_split = inside & (depths == depths.amin(2, keepdim=True))
        may_close = self.next_certain.gather(1, starts) >= ends
        return Step(starts, ends, window, may_split, edges == last, may_close, parents)


def search(
    point: Pointer,
    stretches: Tensor,
    *,
    depths: Tensor,
    certain: Tensor,
    beam_width: int = 1,
    sampling: bool = False,
    leave: Tensor | int = 1,
) -> list[list[Hypothesis]]:
    """The best trees of each text, best first. A beam of one is greedy search.

    With `sampling`, they are `beam_width` trees drawn by their probabilities, in no order.
    stretches: (texts,), the number in each text. depths, certain: (texts, edges).
    leave: (texts, 1). Below the root, a span of at most so many stretches is left undivided.
    """
    texts, most_steps, device = len(stretches), int(stretches.max()) - 1, stretches.device
    beam = torch.arange(beam_width, device=device).expand(texts, -1)
    rows, rules = torch.arange(texts, device=device)[:, None], _Rules(depths, certain)
    # The spans that wait their turn are linked cells of (start, end, next cell), which the
    # hypotheses share, so that reordering a beam copies nothing. Cell 0 is the empty stack.
    # Its span, (0, 1), has nothing to split, and marks a hypothesis as done.
    cells = torch.zeros((texts, 1 + most_steps * beam_width, 3), dtype=torch.long, device=device)
    cells[..., 1] = 1
    start, end, stack = 0 * beam, stretches[:, None] + 0 * beam, 0 * beam
    scores, is_beam = torch.zeros(beam.shape, device=device), beam_width > 1 and not sampling
    if is_beam:
        scores, end = scores.masked_fill(beam > 0, IMPOSSIBLE), end.masked_fill(beam > 0, 1)
    parents, moves, log_probs = None, [], []
    stride = CPU_STRIDE if device.type == "cpu" else GPU_STRIDE

    for n in range(most_steps):
        check_stop()
        done = end == 1
        if n % stride == 0:
            first, last = torch.stack(
                [torch.where(done, most_steps, start).min(), end.max()]
            ).tolist()
            if last == 1:
                break
            if stride > 1:  # Later spans never start earlier, but may end anywhere.
                last = most_steps + 1
        step = rules.step(start, end, slice(first + 1, last + 1), parents)
        allowed = step.may_split | step.at_end & (step.may_close & ~done)[..., None]
        options = torch.where(allowed, point(step), IMPOSSIBLE)
        options[..., 0].masked_fill_(done, 0.0)  # A finished tree stays in the beam as it is.

        if is_beam:
            # Ranking within a hypothesis first keeps a long text's total from rounding ties in.
            options, edges = options.topk(min(beam_width, last - first), dim=2)
            scores, best = (scores[..., None] + options).flatten(1).topk(beam_width, dim=1)
            parents, is_lost = best // options.shape[2], scores == IMPOSSIBLE
            log_prob, edge = options.flatten(1)[rows, best], edges.flatten(1)[rows, best]
            start, end, stack = torch.stack([start, end, stack])[:, rows, parents]
            done, stack = (end == 1) | is_lost, stack.masked_fill(is_lost, 0)
        else:
            log_prob, edge = _draw(options, start, end) if sampling else options.max(2)
            scores = scores + log_prob
        split = torch.where(done, end, edge + (first + 1))
        moves += [beam if parents is None else parents, start, split, end]
        log_probs.append(log_prob)

        cell = 1 + n * beam_width
        cells[:, cell : cell + beam_width] = torch.stack([split, end, stack], dim=2)
        stack = torch.where(end - split > leave, beam + cell, stack)
        has_left = ((split < end) & (split - start > leave))[..., None]
        left = torch.stack([start, split, stack], dim=2)
        start, end, stack = torch.where(has_left, left, cells[rows, stack]).unbind(2)

    if not moves:
        return [[Hypothesis([], [], 0.0)] * (beam_width if sampling else 1) for _ in range(texts)]
    table = torch.stack(moves, dim=1).unflatten(1, (-1, 4)).mT
    history = table.tolist(), torch.stack(log_probs, dim=1).tolist()
    return [_read_back(*text) for text in zip(*history, scores.tolist(), strict=True)]


def _draw(log_probs: Tensor, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """A log-probability and its edge, each (texts, beam). A span and its place fix the luck."""
    quantiles = _quantiles(starts.shape[1], starts.device)
    luck = quantiles.gather(0, (31 * starts + ends) % len(quantiles))
    edges = ((log_probs / TEMPERATURE).softmax(2).cumsum(2) < luck[..., None]).sum(2)
    return log_probs.gather(2, edges[..., None])[..., 0], edges


@functools.cache
def _quantiles(samples: int, device: torch.device) -> Tensor:
    """Rows of evenly spaced quantiles in fixed random orders, so that a few samples cover much."""
    orders = torch.rand(1009, samples, generator=torch.Generator().manual_seed(0)).argsort(1)
    return ((orders + 0.5) / samples).to(device)


def _read_back(
    moves: list[list[list[int]]], log_probs: list[list[float]], scores: list[float]
) -> list[Hypothesis]:
    hypotheses = []
    for slot, score in enumerate(scores):
        if score == IMPOSSIBLE:
            break
        splits, chances = [], []
        for step_moves, step_log_probs in zip(moves[::-1], log_probs[::-1], strict=True):
            parent, start, split, end = step_moves[slot]
            if split < end:
                splits.append(Split(start, split, end))
                chances.append(step_log_probs[slot])
            slot = parent
        hypotheses.append(Hypothesis(splits[::-1], chances[::-1], score))
    return hypotheses
