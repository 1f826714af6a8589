"""What the commands share: options, and plain errors."""

import functools
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from ..workflows.reporting import say

Encoding = Annotated[
    str | None, typer.Option(help="The input's encoding, if it is not UTF-8, such as cp1252.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output.")]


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
