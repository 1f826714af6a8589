"""A worker whose process dies at the record 1."""

import os


def make_worker():
    return lambda batch: [os._exit(1) if record.id == 1 else record.id for record in batch]
