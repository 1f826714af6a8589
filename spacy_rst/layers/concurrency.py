"""What makes a parser safe under threads and forks."""

import functools
import os
import threading

import torch

#: Held while anything loads, so that threads which parse at once load it once.
LOADING = threading.RLock()


@functools.cache
def guard_forks() -> None:
    """Keep torch on one thread in forked children: its thread pool deadlocks after a fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
