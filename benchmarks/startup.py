"""What installing the package adds to the start of a spaCy pipeline that does not use it."""

import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import spacy_rst

from .tables import print_table

PROGRAM = """
import sys
sys.path += sys.argv[1:]
import spacy
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
nlp("We left.")
assert len({"spacy_transformers", "spacy_rst"} & set(sys.modules)) == len(sys.argv) - 2
"""
ROUNDS = 10
#: Each row adds one package to the row before it.
ROWS = {
    "spaCy and PyTorch": "others",
    "… and spacy-transformers": "spacy_transformers",
    "… and spacy-rst": "spacy_rst",
}


def main() -> None:
    """Each row sees its part of this environment through links."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ROWS.values()]
        for folder in folders:
            folder.mkdir()
        (folders[-1] / "spacy_rst").symlink_to(Path(spacy_rst.__file__).parent)
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            home = next((folder for folder in folders[1:] if folder.name in path.name), folders[0])
            if path.name != "spacy_rst":
                (home / path.name).symlink_to(path)

        def seconds(count: int) -> float:
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-I", "-S", "-c", PROGRAM, *folders[:count]], check=True
            )
            return time.perf_counter() - start

        rounds = [[seconds(n + 1) for n in range(len(ROWS))] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    print_table(
        ["Installed", f"Seconds, best of {ROUNDS}", "× the first"],
        ([name, f"{t:.2f}", f"{t / best[0]:.2f}"] for name, t in zip(ROWS, best, strict=True)),
    )


if __name__ == "__main__":
    main()
