"""The default pointer's search. A long text's parts go through it in step, as short texts do.

A step costs about the same for one text as for many, and a book would take tens of thousands.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain, pairwise

import torch
from torch import Tensor
from torch.nn import functional as F

from ..batch import IMPOSSIBLE, Hypothesis, SearchOptions, Split
from ..threads import spread
from .decoder import DecoderLSTM, stepper
from .search import Pointer, Step, search
from .steps import MASKED, StepScorer

#: Greedy search first cuts a text of over `LONG` stretches into spans of at most `PART`.
LONG, PART = 1000, 128
#: The parts that are searched at once.
GROUP = 64


def find_trees(
    scorer: StepScorer,
    decoders: Sequence[DecoderLSTM],
    stretches: Tensor,
    *,
    depths: Tensor,
    certain: Tensor,
    options: SearchOptions,
) -> list[list[Hypothesis]]:
    """As `search`. The decoder starts anew in each part, but the encoding is the whole text's."""
    is_cut = (stretches > LONG) & (options.beam_width == 1)
    beams = search(
        _pointer(scorer, decoders, options.beam_width),
        stretches,
        depths=depths,
        certain=certain,
        beam_width=options.beam_width,
        sampling=options.sampling,
        leave=torch.where(is_cut, PART, 1)[:, None],
    )

    def search_parts(text: int, parts: list[tuple[int, int]]) -> list[tuple[int, Hypothesis]]:
        sizes, starts = stretches.new_tensor(parts).unbind(1)
        edges = starts[:, None] + torch.arange(PART + 1, device=starts.device)
        edges = edges.minimum(stretches[text])
        point = _pointer(scorer.of_parts(text, edges), decoders, 1)
        trees = search(point, sizes, depths=depths[text, edges], certain=certain[text, edges])
        return [(start, tree) for (_, start), (tree,) in zip(parts, trees, strict=True)]

    for text in is_cut.nonzero()[:, 0].tolist():
        (top,) = beams[text]
        leaves = pairwise([0, *sorted(node.split for node in top.splits), int(stretches[text])])
        # A larger leaf has been closed as an EDU.
        parts = sorted((end - start, start) for start, end in leaves if 1 < end - start <= PART)
        groups = [parts[n : n + GROUP] for n in range(0, len(parts), GROUP)]
        found = spread(partial(search_parts, text), groups)
        beams[text] = [_joined([(0, top), *chain(*found)])]
    return beams


def _pointer(scorer: StepScorer, decoders: Sequence[DecoderLSTM], beam_width: int) -> Pointer:
    advance = stepper(decoders, len(scorer.edges), beam_width)

    def point(step: Step) -> Tensor:
        decode = partial(advance, step.parents)
        splits, close = scorer.score(decode, step.starts, step.ends, step.window)
        close = torch.where(step.may_close, close, IMPOSSIBLE)[..., None]
        splits = torch.where(step.may_split, splits, MASKED).log_softmax(2)
        # Closing is decided here, not searched: a beam would favour it for ending the steps.
        closes = close > 0
        chosen = torch.where(closes, 0.0, splits) + F.logsigmoid(close.abs())
        return chosen.masked_fill_(closes != step.at_end, IMPOSSIBLE)

    return point


def _joined(found: Sequence[tuple[int, Hypothesis]]) -> Hypothesis:
    """One tree from several, each with the edge at which it starts."""
    nodes = [
        (Split(first + start, first + split, first + end), log_prob)
        for first, tree in found
        for (start, split, end), log_prob in zip(tree.splits, tree.log_probs, strict=True)
    ]
    nodes.sort(key=lambda node: (node[0].start, -node[0].end))
    splits, log_probs = [node for node, _ in nodes], [log_prob for _, log_prob in nodes]
    return Hypothesis(splits, log_probs, sum(tree.score for _, tree in found))
