"""Threads that take whole windows or texts, each with PyTorch on that one thread.

PyTorch's own threads wait for each other in every operation, which a busy machine makes very slow.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

#: A thread that calls has a `pool`. One that works has the `job`: the pool, and a sign to stop.
_here = threading.local()
_STARTING = threading.Lock()


def run(function: Callable[[], Result], threads: int) -> Result:
    """Call a function, within which `spread` has so many threads."""
    if threads == torch.get_num_threads() == 1:
        return function()
    if getattr(_here, "key", None) != (key := (os.getpid(), threads)):  # A fork has no threads.
        _here.key, _here.pool = key, ThreadPoolExecutor(threads, "spacy-rst", _go_alone)
    stop = threading.Event()
    try:
        return _submit((_here.pool, stop), function).result()
    finally:
        stop.set()


def spread(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """As `map`. Within `run`, idle threads help, and this one does what they have not begun."""
    if (job := getattr(_here, "job", None)) is None:
        return list(map(function, items))
    futures = {n: _submit(job, function, items[n]) for n in range(1, len(items))}
    done = {}
    try:
        for n, item in enumerate(items):
            if job[1].is_set():
                raise CancelledError
            if n == 0 or futures[n].cancel():
                done[n] = function(item)
        return [done[n] if n in done else futures[n].result() for n in range(len(items))]
    finally:
        for future in futures.values():
            future.cancel()


def _submit(
    job: tuple[ThreadPoolExecutor, threading.Event], function: Callable[..., Result], *items: object
) -> Future[Result]:
    is_inference, has_grad = torch.is_inference_mode_enabled(), torch.is_grad_enabled()

    def work() -> Result:
        if job[1].is_set():
            raise CancelledError
        _here.job = job
        try:
            with torch.inference_mode(is_inference), torch.set_grad_enabled(has_grad):
                return function(*items)
        finally:
            _here.job = None

    return job[0].submit(work)


def _go_alone() -> None:
    """PyTorch's count is each thread's own, but setting it sets the default of new threads too."""
    with _STARTING:
        default = torch.get_num_threads()
        torch.set_num_threads(1)
        restore = threading.Thread(target=torch.set_num_threads, args=[default])
        restore.start()
        restore.join()
