"""Labelling the nodes that a search has found."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .batch import Gold, Hypothesis, Parse, Spans
from .boundaries import Boundaries, Stretches


def gold_labels(golds: Sequence[Gold], device: torch.device) -> Tensor:
    return torch.tensor([n for gold in golds for n in gold.labels], dtype=torch.long, device=device)


def label_targets(golds: Sequence[Gold], labels: int, *, smoothing: float) -> tuple[Tensor, Tensor]:
    """What to learn of each node's label, and of its class. Both are (nodes, labels)."""
    pairs = []
    for gold in golds:
        if gold.label_probs is None:
            sure = torch.eye(labels)[gold.labels]
            pairs.append(((1 - smoothing) * sure + smoothing / labels, sure))
        else:  # The teacher has learned its own smoothing, so it says all there is.
            pairs.append((gold.label_probs, torch.zeros_like(gold.label_probs)))
    return torch.cat([label for label, _ in pairs]), torch.cat([sure for _, sure in pairs])


def label_hypotheses(
    beams: Sequence[Sequence[Hypothesis]],
    score_labels: Callable[[Spans], Tensor],
    *,
    stretches: Stretches,
    boundaries: Boundaries,
) -> list[list[Parse]]:
    """Give each node its best label. `score_labels` returns logits, (texts, nodes, labels)."""
    kinds, probs = boundaries.kinds.tolist(), boundaries.probs.tolist()
    parses: list[list[Parse]] = [[] for _ in beams]
    for rank in range(max(map(len, beams))):
        trees = [beam[rank].splits if rank < len(beam) else [] for beam in beams]
        log_probs = score_labels(Spans.pad(trees, stretches.edges.device)).log_softmax(2).cpu()
        best = log_probs.max(2)
        labels, label_log_probs = best.indices.tolist(), best.values.tolist()
        for n, (beam, splits) in enumerate(zip(beams, stretches.to_tokens(trees), strict=True)):
            if rank < len(beam):
                parse = Parse(
                    splits=splits,
                    labels=labels[n][: len(splits)],
                    split_log_probs=beam[rank].log_probs,
                    label_log_probs=label_log_probs[n][: len(splits)],
                    score=beam[rank].score,
                    kinds=kinds[n],
                    edu_probs=probs[n],
                    label_probs=log_probs[n, : len(splits)].exp(),
                )
                parses[n].append(parse)
    return parses
