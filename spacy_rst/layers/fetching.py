"""Finding a transformer on this machine, or downloading it."""

import sys
from pathlib import Path

_FILES = ["config.json", "model.safetensors", "tokenizer*.json", "vocab.*", "merges.txt", "*.model"]


def locate(name: str, revision: str | None) -> Path:
    """The folder of a transformer: `name` itself, the hub's cache, or a fresh download."""
    is_path = name.startswith((".", "~")) or Path(name).is_absolute() or Path(name).is_dir()
    return check_folder(name) if is_path else _from_hub(name, revision)


def check_folder(path: str) -> Path:
    folder = Path(path).expanduser().absolute()
    if not _is_whole(folder):
        needs = "config.json, model.safetensors and tokenizer files"
        cause = f"needs {needs}" if folder.is_dir() else f"is missing. It needs {needs}"
        raise OSError(
            f"The encoder folder {folder} {cause}. `spacy rst download` prints the path of a "
            "folder that has them."
        )
    return folder


def _from_hub(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        try:
            cached = snapshot_download(
                name, revision=revision, allow_patterns=_FILES, local_files_only=True
            )
            if _is_whole(Path(cached)):
                return Path(cached)
        except LocalEntryNotFoundError:
            pass
        print(f"spacy-rst: downloading {name} from the Hugging Face hub (once).", file=sys.stderr)
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
        if not _is_whole(folder):
            raise OSError("its model.safetensors or its tokenizer did not arrive")
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise OSError(
            f"The encoder {name} is not on this machine, and the Hugging Face hub did not supply "
            f"it ({str(error).splitlines()[0]}). Run `python -m spacy rst download` with a "
            "connection, or set `encoder_path` to a folder that holds a copy."
        ) from error
    return folder


def _is_whole(folder: Path) -> bool:
    has_tokenizer = any((folder / file).exists() for file in ("tokenizer.json", "vocab.txt"))
    return has_tokenizer and all((folder / file).exists() for file in _FILES[:2])
