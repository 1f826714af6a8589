"""The pointer search: top-down, depth-first, with a beam, over many texts in step."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from ..batch import IMPOSSIBLE, Hypothesis, Split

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
    #: Where in the window each span may point, (texts, beam, window). Its own end closes it.
    allowed: Tensor
    #: The hypothesis of the step before that each one continues, (texts, beam).
    parents: Tensor


#: Returns the log-probability of pointing at each edge of the window, (texts, beam, window).
Pointer = Callable[[Step], Tensor]


def gold_decisions(splits: Sequence[Split], stretches: int) -> list[Split]:
    """The steps that build a tree: its splits, and a closing for each EDU of several stretches."""
    edges = [0, *sorted(node.split for node in splits), stretches]
    closings = [Split(i, j, j) for i, j in pairwise(edges) if j - i > 1]
    return sorted([*splits, *closings], key=lambda step: (step.start, -step.end))


def edges_inside(starts: Tensor, ends: Tensor, window: slice) -> tuple[Tensor, Tensor]:
    """Mask the edges inside each span, and the one at its end. Each is (texts, spans, window)."""
    edges = torch.arange(window.start, window.stop, device=starts.device)
    return (edges > starts[..., None]) & (edges < ends[..., None]), edges == ends[..., None]


def allowed_splits(
    starts: Tensor, ends: Tensor, window: slice, *, depths: Tensor, certain: Tensor
) -> Tensor:
    """Mask where each span may point: at its shallowest edges (1S-1S), or at its end (k = j).

    It may close only if it holds no certain boundary.
    starts, ends: (texts, spans). depths, certain: (texts, edges). Returns (texts, spans, window).
    """
    inside, at_end = edges_inside(starts, ends, window)
    depths = depths[:, None, window].masked_fill(~inside, torch.iinfo(depths.dtype).max)
    may_close = ~(inside & certain[:, None, window]).any(2, keepdim=True)
    return inside & (depths == depths.amin(2, keepdim=True)) | at_end & may_close


def search(
    point: Pointer,
    stretches: Tensor,
    *,
    depths: Tensor,
    certain: Tensor,
    beam_width: int = 1,
    sampling: bool = False,
) -> list[list[Hypothesis]]:
    """The best trees of each text, best first. A beam of one is greedy search.

    With `sampling`, they are `beam_width` trees drawn by their probabilities, in no order.
    stretches: (texts,), the number in each text. depths, certain: (texts, edges).
    """
    texts, most_steps, device = len(stretches), int(stretches.max()) - 1, stretches.device
    beam = torch.arange(beam_width, device=device).expand(texts, -1)
    rows = torch.arange(texts, device=device)[:, None]
    # The spans that wait their turn are linked cells of (start, end, next cell), which the
    # hypotheses share, so that reordering a beam copies nothing. Cell 0 is the empty stack.
    cells = torch.zeros((texts, 1 + most_steps * beam_width, 3), dtype=torch.long, device=device)
    current = torch.zeros((texts, beam_width, 3), dtype=torch.long, device=device)
    current[..., 1] = (stretches * (stretches > 1))[:, None]
    scores = torch.zeros(beam.shape, device=device)
    if not sampling:
        scores = scores.masked_fill(beam > 0, IMPOSSIBLE)
    parents, moves, log_probs = beam, [], []
    stride = CPU_STRIDE if device.type == "cpu" else GPU_STRIDE

    for step in range(most_steps):
        starts, ends, _ = current.unbind(2)
        done = (ends == 0) | (scores == IMPOSSIBLE)
        if step % stride == 0:
            first, last = torch.stack(
                [starts.masked_fill(done, most_steps).min(), ends.masked_fill(done, 0).max()]
            ).tolist()
            if last == 0:
                break
            if stride > 1:  # Later spans never start earlier, but may end anywhere.
                last = most_steps + 1
        window = slice(first + 1, last + 1)
        starts, ends = starts.masked_fill(done, 0), ends.masked_fill(done, 1)
        allowed = allowed_splits(starts, ends, window, depths=depths, certain=certain)
        options = point(Step(starts, ends, window, allowed, parents))
        options = options.masked_fill(~allowed | done[..., None], IMPOSSIBLE)
        options[..., 0].masked_fill_(done, 0.0)  # A finished tree stays in the beam as it is.

        if sampling:
            edges = _draw(options, starts, ends)
            options = options.gather(2, edges)
            scores, best = scores + options[..., 0], beam
        else:
            # Ranking within a hypothesis first keeps a long text's total from rounding ties in.
            options, edges = options.topk(min(beam_width, last - first), dim=2)
            scores, best = (scores[..., None] + options).flatten(1).topk(beam_width, dim=1)
        parents = best // options.shape[2]
        start, end, stack = current[rows, parents].unbind(2)
        idle = done[rows, parents] | (scores == IMPOSSIBLE)
        split = torch.where(idle, end, edges.flatten(1)[rows, best] + window.start)
        moves.append(torch.stack([parents, start, split, end], dim=2))
        log_probs.append(options.flatten(1)[rows, best])

        cell = 1 + step * beam_width + beam
        cells[rows, cell] = torch.stack([split, end, stack], dim=2)
        stack = torch.where(end - split > 1, cell, stack)
        left = torch.stack([start, split, stack], dim=2)
        has_left = (split < end) & (split - start > 1)
        current = torch.where(has_left[..., None], left, cells[rows, stack])

    if not moves:
        return [[Hypothesis([], [], 0.0)] * (beam_width if sampling else 1) for _ in range(texts)]
    history = torch.stack(moves, dim=1).tolist(), torch.stack(log_probs, dim=1).tolist()
    return [_read_back(*text) for text in zip(*history, scores.tolist(), strict=True)]


def _draw(log_probs: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """An edge for each hypothesis, (texts, beam, 1). Its span and place fix its luck."""
    quantiles = _quantiles(starts.shape[1], starts.device)
    luck = quantiles.gather(0, (31 * starts + ends) % len(quantiles))
    return ((log_probs / TEMPERATURE).softmax(2).cumsum(2) < luck[..., None]).sum(2, keepdim=True)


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
