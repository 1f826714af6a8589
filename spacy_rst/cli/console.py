"""What the commands share: options, messages, and the refusal to overwrite."""

import functools
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from tqdm import tqdm

from ..formats.faults import Report

Encoding = Annotated[
    str | None, typer.Option(help="The input's encoding, if it is not UTF-8, such as cp1252.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output.")]


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[Any] | None) -> tqdm:
    """A progress bar on a terminal, once a job has taken a second."""
    return tqdm(items, unit="doc", delay=1, leave=False, disable=None)


def plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Show what the user can mend as one line, with no traceback."""

    @functools.wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            raise  # Typer ends quietly, as `| head` expects.
        except (ValueError, OSError) as error:
            say(f"Error: {error}")
            raise typer.Exit(1) from None

    return run


def choice(value: str, choices: Iterable[str], option: str) -> str:
    value = value.lower().removeprefix(".")
    if value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def check_free(paths: Iterable[Path], overwrite: bool) -> None:
    taken = [] if overwrite else [path for path in paths if path.exists()]
    if taken:
        more = f" (and {len(taken) - 1} more)" if len(taken) > 1 else ""
        raise FileExistsError(f"{taken[0]}{more} exists. Pass --overwrite to replace it.")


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
