"""Parsing texts of like length together, within a budget of memory."""

from collections.abc import Iterator, Sequence

import torch
from thinc.api import Model

from ..layers.wrapper import Passage, Request
from ..nn.batch import Parse, SearchOptions
from ..nn.threads import run, spread

#: The most tokens, padding included, that are parsed in step, by the type of device.
BATCH_TOKENS = {"cpu": 16_000, "cuda": 200_000}
#: The most batches that are parsed at once, and the fewest tokens that are worth one. A search
#: holds Python's lock for much of its time, so further threads help with the windows instead.
LANES, LANE_TOKENS = 4, 200


def parse_all(
    model: Model, passages: Sequence[Passage], search: SearchOptions, budget: int, threads: int = 0
) -> list[list[Parse]]:
    """Each passage's parses, on so many threads, or with 0 on this one as it is set up."""
    lengths = [len(passage.rows) for passage in passages]
    lanes = max(1, min(threads, LANES, sum(lengths) // LANE_TOKENS))
    parses: list[list[Parse]] = [[] for _ in passages]
    waiting = list(_batches(lengths, budget // lanes, lanes))

    def lane(own: list[list[int]]) -> None:
        """A batch that runs out of memory is halved."""
        while own:
            batch = own.pop()
            try:
                found = model.predict(Request([passages[n] for n in batch], search))
            except (MemoryError, torch.OutOfMemoryError):
                if len(batch) == 1:
                    raise
                own += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
                continue
            for n, best in zip(batch, found, strict=True):
                parses[n] = best

    def work() -> None:
        # A text that is over a lane's part of the budget has the memory to itself.
        fitting = [batch for batch in waiting if lengths[batch[0]] <= budget // lanes]
        lane(waiting[len(fitting) :])
        spread(lane, [fitting[::-1][n::lanes] for n in range(lanes)])

    run(work, threads) if threads else work()
    return parses


def _batches(lengths: Sequence[int], budget: int, lanes: int) -> Iterator[list[int]]:
    """The indices of the texts that have tokens, in groups that stay within the budget."""
    batch, size, share = list[int](), 0, sum(lengths) / lanes
    for n in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[n] > budget or size + lengths[n] / 2 > share):
            yield batch
            batch, size = [], 0
        if lengths[n]:
            batch.append(n)
            size += lengths[n]
    if batch:
        yield batch
