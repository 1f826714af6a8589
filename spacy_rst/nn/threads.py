"""Threads that take whole windows or texts, each with PyTorch on that one thread.

PyTorch's own threads wait for each other in every operation, which a busy machine makes very slow.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, wait
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

#: A thread that belongs to a crew has it as `crew`.
_here = threading.local()
#: The crews that no call is using, by process and size. A forked child has none of the threads.
_idle: dict[tuple[int, int], list["_Crew"]] = defaultdict(list)
#: By process too, since a fork copies a lock as it stands.
_locks: dict[int, threading.Lock] = {}
#: The most idle crews of one size that are kept.
_KEPT = 4


def run(function: Callable[[], Result], threads: int) -> Result:
    """Call a function, within which `spread` has so many threads."""
    if threads == torch.get_num_threads() == 1:
        return function()
    with _locks.setdefault(os.getpid(), threading.Lock()):
        idle = _idle[os.getpid(), threads]
        crew = idle.pop() if idle else _Crew(threads)
    crew.is_stopping = False
    future = crew.submit(function)
    try:
        return future.result()
    finally:
        crew.is_stopping = True  # After Ctrl-C, only the work in hand is finished.
        wait([future])
        if len(idle) < _KEPT:
            idle.append(crew)
        else:
            crew.tasks.put(None)


def check_stop() -> None:
    """Work that is long calls this often, so that Ctrl-C need not wait for it."""
    if (crew := getattr(_here, "crew", None)) and crew.is_stopping:
        raise CancelledError


def spread(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """As `map`. Within `run`, idle threads help, and this one does what they have not begun."""
    if (crew := getattr(_here, "crew", None)) is None:
        return list(map(function, items))

    calls = [partial(function, item) for item in items]

    def do(n: int) -> Result:
        check_stop()
        return calls[n]()

    futures = {n: crew.submit(partial(do, n)) for n in range(1, len(items))}
    try:
        own = {n: do(n) for n in range(len(items)) if n == 0 or futures[n].cancel()}
        return [own[n] if n in own else futures[n].result() for n in range(len(items))]
    finally:
        wait([future for future in futures.values() if not future.cancel()])
        calls.clear()  # A cancelled task stays in the queue while all threads are busy.


class _Crew:
    """`ThreadPoolExecutor` would refuse work once the main thread has ended, while others go on."""

    def __init__(self, size: int) -> None:
        self.is_stopping = False
        #: None ends the threads.
        self.tasks: SimpleQueue[tuple[Any, ...] | None] = SimpleQueue()
        self._unstarted = threading.Semaphore(size)

    def submit(self, function: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self.tasks.put(
            (future, function, torch.is_inference_mode_enabled(), torch.is_grad_enabled())
        )
        if self._unstarted.acquire(blocking=False):
            threading.Thread(target=self._serve, name="spacy-rst", daemon=True).start()
        return future

    def _serve(self) -> None:
        _go_alone()
        _here.crew = self
        while task := self.tasks.get():
            _perform(*task)
            del task  # It may hold a text's vectors.
        self.tasks.put(None)


def _perform(future: Future, function: Callable, is_inference: bool, has_grad: bool) -> None:
    if future.set_running_or_notify_cancel():
        try:
            with torch.inference_mode(is_inference), torch.set_grad_enabled(has_grad):
                future.set_result(function())
        except BaseException as error:
            future.set_exception(error)


def _go_alone() -> None:
    """PyTorch's count is each thread's own, but setting it sets the default of new threads too."""
    with _locks.setdefault(os.getpid(), threading.Lock()):
        default = torch.get_num_threads()
        torch.set_num_threads(1)
        restore = threading.Thread(target=torch.set_num_threads, args=[default])
        restore.start()
        restore.join()
