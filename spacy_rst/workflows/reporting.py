"""Notices and progress, on standard error."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from ..formats.faults import Report


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[Any] | None) -> tqdm:
    """A progress bar on a terminal, once a job has taken a second."""
    return tqdm(items, unit="doc", delay=1, leave=False, disable=None)


class Notes:
    """Causes, each with the documents that it applies to, for a summary at the end."""

    def __init__(self) -> None:
        self.names: dict[str, dict[str, None]] = defaultdict(dict)

    def about(self, name: str) -> Report:
        return lambda cause: self.names[cause].setdefault(name)

    def skip(self, cause: str, names: Iterable[str]) -> None:
        self.names[f"skipped: {cause}"].update(dict.fromkeys(names))

    def show(self) -> None:
        for cause, names in self.names.items():
            first = list(names)[:3]
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            say(f"{len(names)} × {cause} ({', '.join(first)}{more})")
