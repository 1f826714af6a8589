"""The same work in several processes on this machine, and what to do when a worker dies."""

import functools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice

from .inputs import Record
from .worker import Result, Worker

_worker: Callable[[], Worker]


def map_on_processes(
    make_worker: Callable[[], Worker], batches: Iterable[list[Record]], *, workers: int
) -> Iterator[list[Result]]:
    """Yield each batch's results, in order. `make_worker` must pickle."""

    def attempt(group: Iterable[list[Record]], sent: deque[list[Record]]) -> Iterator[list[Result]]:
        """If a worker dies, this ends early, and `sent` holds the batches that have no result."""
        others = set(multiprocessing.active_children())
        context = multiprocessing.get_context("spawn")
        pool = ProcessPoolExecutor(workers, context, _start, (make_worker, workers))
        group, futures = iter(group), deque[Future[list[Result]]]()
        try:
            while True:
                for batch in islice(group, 2 * workers - len(sent)):
                    sent.append(batch)
                    futures.append(pool.submit(_work, batch))
                if not sent:
                    return
                yield futures.popleft().result()
                sent.popleft()
        except BrokenProcessPool:
            return
        finally:
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
            pool.shutdown()

    batches, lost = iter(batches), deque[list[Record]]()
    while True:
        yield from attempt(batches, lost)
        if not lost:
            return
        if not list(attempt([[]], deque())):
            raise ValueError("A worker dies while it loads the model, perhaps for lack of memory.")
        yield from surviving(lambda group: attempt(group, deque()), list(lost))
        lost.clear()


def _start(make_worker: Callable[[], Worker], workers: int) -> None:
    """The model loads with the first batch, so that its errors reach the driver."""
    global _worker
    _worker = functools.cache(make_worker)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_driver, daemon=True).start()
    import torch

    torch.set_num_threads(-(-torch.get_num_threads() // workers))


def _end_with_driver() -> None:
    driver = multiprocessing.parent_process()
    assert driver is not None
    driver.join()
    os._exit(1)


def _work(batch: list[Record]) -> list[Result]:
    try:
        worker = _worker()
    except Exception as error:  # One that does not pickle would look like a death.
        raise ValueError(str(error)) from None
    return worker(batch)


def surviving(
    attempt: Callable[[list[list[Record]]], Iterator[list[Result]]], group: list[list[Record]]
) -> Iterator[list[Result]]:
    """Every batch's results, from attempts that end early when a worker dies.

    The batch that was next is tried alone, and then in halves, down to the document at fault.
    """
    waiting = deque(group)
    while waiting:
        was_alone = len(waiting) == 1
        for results in attempt(list(waiting)):
            waiting.popleft()
            yield results
        if not waiting:
            return
        batch = waiting.popleft()
        if not was_alone:
            yield from surviving(attempt, [batch])
        elif len(batch) > 1:
            yield from surviving(attempt, [batch[: len(batch) // 2]])
            yield from surviving(attempt, [batch[len(batch) // 2 :]])
        else:
            cause = "its worker died, perhaps for lack of memory. Split it."
            yield [Result(batch[0], error=f"{batch[0].place}: {cause}")]
