"""Make sure that a treebank is there. `spacy project run` fetches no assets by itself."""

import subprocess
import sys
from pathlib import Path

from spacy_rst.cli.console import run

ASSET = Path("assets/gum")


def main(folder: Path, repo: str) -> None:
    if folder == ASSET and not folder.exists():
        fetch = ["spacy", "project", "assets", ".", f"--vars.gum_repo={repo}"]
        if subprocess.run([sys.executable, "-m", *fetch]).returncode:
            sys.exit(f"GUM did not arrive from {repo}. Name a copy's folder with --vars.gum=DIR.")
    if not folder.exists():
        sys.exit(f"The treebank {folder.absolute()} does not exist. Name its folder in full.")


if __name__ == "__main__":
    run(main)
