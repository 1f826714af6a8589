"""Parsing texts of like length together, within a budget of memory."""

from collections.abc import Iterator, Sequence

import torch
from thinc.api import Model

from ..layers.wrapper import Passage, Request
from ..nn.batch import Parse, SearchOptions

#: The most tokens, padding included, that are parsed in step, by the type of device.
BATCH_TOKENS = {"cpu": 16_000, "cuda": 200_000}


def parse_all(
    model: Model, passages: Sequence[Passage], search: SearchOptions, budget: int
) -> list[list[Parse]]:
    """Each passage's parses. A batch that runs out of memory is halved."""
    parses: list[list[Parse]] = [[] for _ in passages]
    waiting = list(_batches([len(passage.rows) for passage in passages], budget))[::-1]
    while waiting:
        batch = waiting.pop()
        try:
            found = model.predict(Request([passages[n] for n in batch], search))
        except (MemoryError, torch.OutOfMemoryError):
            if len(batch) == 1:
                raise
            waiting += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            continue
        for n, best in zip(batch, found, strict=True):
            parses[n] = best
    return parses


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """The indices of the texts that have tokens, in groups that stay within the budget."""
    batch: list[int] = []
    for n in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[n] > budget:
            yield batch
            batch = []
        if lengths[n]:
            batch.append(n)
    if batch:
        yield batch
