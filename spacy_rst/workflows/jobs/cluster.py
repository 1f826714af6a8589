"""The same work on Ray Data. The driver reads and writes, so workers need no shared disk."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from logging import ERROR
from typing import Any

from .inputs import Record
from .processes import surviving
from .worker import Result, Worker

#: Batches for each worker that the driver holds at once. Each round loads the models anew.
ROUND = 200
#: How often Ray tries a batch again after its worker has died. Its own default is for ever.
RETRIES = 1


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
        # Ray's agents then notice that a killed driver has taken their parent with it.
        os.environ.setdefault("RAY_enable_pipe_based_agent_to_parent_health_check", "1")
    try:
        import ray.data
    except ImportError:
        raise ValueError("--ray needs Ray Data. Run `pip install 'spacy-rst[ray]'`.") from None

    class Actor:
        """A model that does not load is the job's fault, and is told apart from a death."""

        worker: Worker | None = None

        def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
            try:
                self.worker = self.worker or make_worker()
            except (OSError, ValueError) as error:
                return {"results": pickle.dumps(ValueError(str(error)))}
            return {"results": pickle.dumps(self.worker(pickle.loads(row["records"])))}

    def attempt(group: list[list[Record]]) -> Iterator[list[Result]]:
        rows = [{"records": pickle.dumps(batch)} for batch in group]
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            Actor,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers),
            num_cpus=1,
            num_gpus=int(use_gpu),
            max_restarts=RETRIES * len(rows),
            max_task_retries=RETRIES,
        )
        try:
            for block in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                for results in map(pickle.loads, block["results"]):
                    if isinstance(results, ValueError):
                        raise results
                    yield results
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
            return

    dashboard = False if address == "local" else None
    with ray.init(address, include_dashboard=dashboard, log_to_driver=False, logging_level=ERROR):
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        batches = iter(batches)
        while group := list(islice(batches, ROUND * workers)):
            yield from surviving(attempt, group)
