"""What the package's entry points add to a spaCy pipeline that does not use them."""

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
assert ("spacy_rst" in sys.modules) == (len(sys.argv) == 3)
"""
ROUNDS = 20


def main() -> None:
    """Both sides see this environment through links, which one side has for spacy-rst too."""
    with tempfile.TemporaryDirectory() as others, tempfile.TemporaryDirectory() as ours:
        Path(ours, "spacy_rst").symlink_to(Path(spacy_rst.__file__).parent)
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            if path.name != "spacy_rst":
                Path(ours if "spacy_rst" in path.name else others, path.name).symlink_to(path)

        def seconds(*folders: str) -> float:
            start = time.perf_counter()
            subprocess.run([sys.executable, "-I", "-S", "-c", PROGRAM, *folders], check=True)
            return time.perf_counter() - start

        rounds = [(seconds(others), seconds(others, ours)) for _ in range(ROUNDS)]
    without, with_package = map(min, zip(*rounds, strict=True))
    figures = (without, with_package, with_package - without)
    print_table(
        ["", "Without spacy-rst", "With it", "Added"],
        [[f"Seconds, best of {ROUNDS}", *(f"{figure:.2f}" for figure in figures)]],
    )


if __name__ == "__main__":
    main()
