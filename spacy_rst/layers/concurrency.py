"""What makes a parser safe under threads and forks."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_LOCK = threading.RLock()


@contextmanager
def loading() -> Iterator[None]:
    """Threads that parse at once load things once, and as weights that can still be trained."""
    with _LOCK, torch.inference_mode(False), torch.no_grad():
        yield


@functools.cache
def guard_forks() -> None:
    """Keep torch on one thread in forked children: its thread pool deadlocks after a fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
