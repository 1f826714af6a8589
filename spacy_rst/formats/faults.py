"""What readers and writers raise and warn with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path

#: Takes what a reader or writer had to change or leave out.
Report = Callable[[str], None]
NAME_THE_ENCODING = (
    "Name the file's encoding with the encoding option, such as `--encoding cp1252` or "
    "`--encoding utf-16`, or save it as UTF-8. Export or unpack what is no plain text."
)
TOO_DEEP = "its JSON is nested too deeply to read."


class FormatError(ValueError):
    """A file is malformed. The message names the file, the place and the cause."""


class FormatWarning(UserWarning):
    """A file was read or written, but something in it was joined, changed or left out."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except UnicodeDecodeError as error:
        cause = f"byte {error.start} is not {error.encoding.upper()}"
        raise FormatError(f"{path}: {cause}. {NAME_THE_ENCODING}") from None
    except RecursionError:
        raise FormatError(f"{path}: {TOO_DEEP}") from None
    except FormatError:
        raise
    except ValueError as error:
        raise FormatError(f"{path}: {error}") from None


def decode(data: bytes, encoding: str | None) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"{encoding!r} is no encoding that Python knows.") from None


def decode_lines(data: bytes, encoding: str | None) -> str:
    """For a format of lines: the text, with each kind of line ending as a line feed."""
    return StringIO(decode(data, encoding), newline=None).read()
