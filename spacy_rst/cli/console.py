"""What the commands share: options, and plain errors."""

import functools
import os
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..workflows.reporting import say

Encoding = Annotated[
    str | None, typer.Option(help="The input's encoding, if it is not UTF-8, such as cp1252.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output.")]


class Command(TyperCommand):
    """Drops the single quotes around an argument, as Weasel and cmd.exe on Windows do not."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        def unquoted(argument: str) -> str:
            is_quoted = len(argument) > 1 and argument[0] == argument[-1] == "'"
            return argument[1:-1] if is_quoted and not os.path.lexists(argument) else argument

        return super().parse_args(ctx, list(map(unquoted, args)))


def run(main: Callable[..., None]) -> None:
    """Run a function as a script, with the manners of our commands."""
    app = typer.Typer(add_completion=False)
    app.command(cls=Command)(plain_errors(main))
    app()


def plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Show what the user can mend as one line, with no traceback."""

    @functools.wraps(command)
    def plain(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            raise  # Typer ends quietly, as `| head` expects.
        except (ValueError, OSError) as error:
            say(f"Error: {error}")
            raise typer.Exit(1) from None

    return plain


def choice(value: str, choices: Iterable[str], option: str) -> str:
    value = value.lower().removeprefix(".")
    if value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")
    return value
