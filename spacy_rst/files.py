"""Writing files so that an interruption leaves the old one or the new one, never a part."""

import os
import shutil
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

#: The names of scratch files. A kill can leave one behind.
SCRATCH = f".{'[0-9a-f]' * 32}.part"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and move it into place if the block succeeds."""
    path = path.resolve()  # A link stays, and its target changes.
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with writing(path):
            create_for(path, scratch)
            yield scratch
            put_in_place(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def create_for(path: Path, scratch: Path) -> None:
    """Create a file that will replace `path`, and that no more people can read than that."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch.touch(path.stat().st_mode & 0o666 | 0o600 if path.exists() else 0o666)


def put_in_place(scratch: Path, path: Path) -> None:
    if path.exists():
        shutil.copymode(path, scratch)
    scratch.replace(path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """The error of a full disk names no file, or a scratch file."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs from `path`. The system frees the lock of one that is killed."""
    from filelock import FileLock, Timeout

    file = path.with_name(f".{path.name.removeprefix('.')}.lock")
    lock = FileLock(file, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ValueError(f"Another run is writing {path}. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        # filelock notices a file that went while it waited. On Windows it deletes the file itself.
        with suppress(OSError):
            file.unlink()
        lock.release()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_free(paths: Iterable[Path], overwrite: bool) -> None:
    taken = [] if overwrite else [path for path in paths if path.exists()]
    if taken:
        more = f" (and {len(taken) - 1} more)" if len(taken) > 1 else ""
        raise FileExistsError(f"{taken[0]}{more} exists. Pass --overwrite to replace it.")


def files_in(
    folder: Path, skipped: Callable[[str, Path], None] = lambda cause, path: None
) -> list[Path]:
    """Every file below a folder, in order, except hidden ones such as macOS's `._` files.

    Links are followed, but a folder is read once. `skipped` hears of what cannot be read.
    """
    files, seen = [], set()
    folders = deque([folder])
    while folders:
        current = folders.popleft()
        if current.resolve() in seen:
            skipped("it leads to a folder that is read already", current)
            continue
        seen.add(current.resolve())
        if not os.access(current, os.R_OK | os.X_OK):
            skipped("the folder may not be read", current)
            continue
        for path in sorted(path for path in current.iterdir() if not path.name.startswith(".")):
            if path.is_file():
                files.append(path)
            elif path.is_dir():  # A folder goes by its own name, if it has a link's too.
                folders.insert(len(folders) if path.is_symlink() else 0, path)
            else:
                skipped("it is a broken link, or no ordinary file", path)
    return sorted(files)
