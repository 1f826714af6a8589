"""The same work on Ray Data. The driver reads and writes, so workers need no shared disk."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from logging import ERROR
from typing import Any

from .inputs import Record
from .worker import Result, Worker

#: Batches for each worker that the driver holds at once. Each round loads the models anew.
ROUND = 200


def map_on_ray(
    make_worker: Callable[[], Worker],
    batches: Iterable[list[Record]],
    *,
    address: str,
    workers: int,
    use_gpu: bool,
) -> Iterator[list[Result]]:
    """Yield each batch's results, in order."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Binds to loopback.
    try:
        import ray.data
    except ImportError:
        raise ValueError("--ray needs Ray Data. Run `pip install 'spacy-rst[ray]'`.") from None

    class Actor:
        def __init__(self) -> None:
            self.worker = make_worker()

        def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
            return {"results": pickle.dumps(self.worker(pickle.loads(row["records"])))}

    dashboard = False if address == "local" else None
    with ray.init(address, include_dashboard=dashboard, log_to_driver=False, logging_level=ERROR):
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        batches = iter(batches)
        while rows := [{"records": pickle.dumps(b)} for b in islice(batches, ROUND * workers)]:
            dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                Actor,
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
                num_cpus=1,
                num_gpus=int(use_gpu),
            )
            for block in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                yield from map(pickle.loads, block["results"])
