"""Score training/NAME on corpus/NAME's test split, and keep the scores beside the model."""

from pathlib import Path

import typer

from .fit import device_option, spacy


def main(name: str, gpu_id: int = -1) -> None:
    test, output = Path("corpus", name, "test.spacy"), Path("training", name)
    command = ["rst", "evaluate", test, "--model", output, "--overwrite", *device_option(gpu_id)]
    print("From raw text", flush=True)
    spacy(*command, "--output", output / "test.json", "--confusion", output / "confusion.svg")
    print("\nWith given EDUs", flush=True)
    spacy(*command, "--output", output / "test_given_edus.json", "--gold-edus")


if __name__ == "__main__":
    typer.run(main)
