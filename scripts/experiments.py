"""Train and score every run, and write one table. A run that has finished is not trained again."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import srsly
import typer

from spacy_rst import metrics
from spacy_rst.cli.console import run
from spacy_rst.files import write_text
from spacy_rst.training.corpus import read_docs
from spacy_rst.workflows.evaluation import parse_references
from spacy_rst.workflows.pipelines import load_pipeline

from .runs import ROWS, RUNS, Row

OUTPUT, CACHE = Path("training/experiments"), "cache"
COLUMNS = ["Parser", "EDUs", "Seg.", "Span", "Nuc.", "Rel.", "Full"]
COLUMNS += ["RST-Parseval Rel.", "Missing", "Speed"]


def train(name: str, corpus: Path, gpu_id: int) -> None:
    """The log takes its name last, and so marks a run as finished."""
    folder = OUTPUT / name
    if (folder / "log.jsonl").exists():
        return
    config, log = RUNS[name].build(), folder / "log.part"
    config["paths"].update({split: str(corpus / f"{split}.spacy") for split in ("train", "dev")})
    config["paths"]["cache"], config["training"]["logger"]["path"] = CACHE, str(log)
    write_text(folder / "config.cfg", config.to_str(interpolate=False))
    log.unlink(missing_ok=True)
    print(f"Training {name}.", flush=True)
    command = ["spacy", "train", folder / "config.cfg", "--output", folder, f"--gpu-id={gpu_id}"]
    subprocess.run([sys.executable, "-m", *map(str, command)], check=True)
    log.rename(folder / "log.jsonl")


def missing_predictions(name: str) -> str:
    """In the last epoch, the training documents whose decoded tree scored below the gold one."""
    *_, last = srsly.read_jsonl(OUTPUT / name / "log.jsonl")
    missing = last["losses"].get("rst_parser_missing")
    return "" if missing is None else f"{missing:.0f}"


def measure(row: Row, corpus: Path, gpu_id: int) -> tuple[dict[str, Any], float]:
    """The test scores, and the seconds that parsing takes once the encoder's output is cached."""
    settings = {
        "beam_width": row.beam_width,
        "sentence_constraint": row.sentence_constraint,
        "device": None if gpu_id < 0 else f"cuda:{gpu_id}",
    }
    nlp, parser = load_pipeline(str(OUTPUT / row.run), "en", settings)
    parser.runtime.cache = Path(CACHE)
    references = list(read_docs(corpus / "test.spacy", nlp.vocab))
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        pairs = parse_references(nlp, parser, references, gold_edus=row.given_edus)
        seconds.append(time.perf_counter() - start)
    return metrics.score(pairs), min(seconds)


def main(
    corpus: Path,
    only: Annotated[str, typer.Option(help=f"Some of {', '.join(RUNS)}.")] = "",
    score: Annotated[bool, typer.Option(help="Turn off to train in several processes.")] = True,
    gpu_id: int = -1,
) -> None:
    names = only.replace(",", " ").split() or list(RUNS)
    if unknown := set(names) - set(RUNS):
        sys.exit(f"There is no run named {min(unknown)}. Choose from {', '.join(RUNS)}.")
    for name in names:
        train(name, corpus, gpu_id)
    if not score:
        return
    lines = [COLUMNS, [":--", ":--", *["--:"] * (len(COLUMNS) - 2)]]
    first_seconds = 0.0
    for row in (row for row in ROWS if row.run in names):
        scores, seconds = measure(row, corpus, gpu_id)
        first_seconds = first_seconds or seconds
        figures = [
            *scores["parseval"]["fine"]["micro"].values(),
            scores["rst_parseval"]["fine"]["micro"]["relation"],
        ]
        found = ["found", f"{100 * scores['segmentation']['all']:.1f}"]
        cells = [row.title] + (["given", ""] if row.given_edus else found)
        cells += [f"{100 * figure:.1f}" for figure in figures]
        lines.append([*cells, missing_predictions(row.run), f"{first_seconds / seconds:.2f}"])
        print(" | ".join(lines[-1]), flush=True)
    write_text(OUTPUT / "table.md", "".join(f"| {' | '.join(line)} |\n" for line in lines))
    print(f"Wrote {OUTPUT / 'table.md'}.")


if __name__ == "__main__":
    run(main)
