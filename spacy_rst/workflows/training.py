"""From a treebank to a calibrated and scored pipeline. The same call goes on after a stop."""

import hashlib
import json
import shutil
from collections.abc import Callable
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.cli.train import train as spacy_train

from .. import metrics
from ..files import locked
from ..parsing import confidence
from ..parsing.pretrained import shipped_names
from ..render.scores import score_rows
from ..training.corpus import read_docs
from . import evaluation
from .calibration import calibrate
from .pipelines import device_setting, load_pipeline
from .recipe import PARSER, Recipe
from .reporting import say

#: What a run leaves in its output folder.
RESULTS = "model-best model-last corpus log.jsonl test.json test_given_edus.json confusion.svg"


def train(
    treebank: Path | None,
    output: Path,
    recipe: Recipe,
    convert: Callable[[Path], None],
    *,
    gpu_id: int,
    cache: Path | None,
    score: bool,
) -> None:
    """convert: writes the treebank's splits into a folder, unless it is such a folder already."""
    output = output.absolute()
    converted = treebank if treebank and (treebank / "train.spacy").is_file() else None
    with TemporaryDirectory() as scratch:
        corpus = converted.absolute() if converted else Path(scratch)
        if not converted:
            convert(corpus)
        if not (corpus / "dev.spacy").is_file():
            raise ValueError(f"{treebank} gives no dev document. Training needs two or more trees.")
        run = _Run(corpus, output, recipe, gpu_id)
        with locked(output / "model-best"):
            run.make_room()
            if not converted:
                shutil.rmtree(output / "corpus", ignore_errors=True)
                run.corpus = shutil.copytree(corpus, output / "corpus")
            run.fit(cache)
    if score:
        run.report()


class _Run:
    def __init__(self, corpus: Path, output: Path, recipe: Recipe, gpu_id: int) -> None:
        self.corpus, self.output, self.recipe, self.gpu_id = corpus, output, recipe, gpu_id
        self.start = recipe.start
        if self.start and self.start not in shipped_names():
            self.start = str(Path(self.start).expanduser().absolute())
        # Named by the run's files and choices, so that no other run takes it up.
        digest = hashlib.sha256(json.dumps([recipe.overrides, self.start]).encode())
        for file in (recipe.config, corpus / "train.spacy"):
            digest.update(file.read_bytes())
        self.checkpoint = output / f"{digest.hexdigest()[:12]}.checkpoint"
        self.best_so_far = self.checkpoint.with_suffix(".best")
        if self.start and not self.checkpoint.exists():
            load_pipeline(self.start, recipe.lang, {})  # A wrong name fails before anything moves.

    def make_room(self) -> None:
        """`spacy train` deletes the models in its output folder, so they move to OUTPUT.N."""
        names = (self.output.with_name(f"{self.output.name}.{n}") for n in count(1))
        asides = list(takewhile(Path.exists, names))
        if self.checkpoint.exists():
            say(f"Going on from {self.checkpoint}. Delete it to start anew.")
            _keep_better(self.output / "model-best", self.best_so_far)
        elif any(self.output.glob("model-*")):
            asides.append(self.output.with_name(f"{self.output.name}.{len(asides) + 1}"))
            asides[-1].mkdir()
            for path in (self.output / name for name in RESULTS.split()):
                if path.exists() and path != self.corpus:
                    path.rename(asides[-1] / path.name)
            say(f"The earlier model is now in {asides[-1]}.")
        start = Path(self.start)
        if asides and start.is_relative_to(self.output):
            moved = asides[-1] / start.relative_to(self.output)
            self.start = str(moved if moved.exists() else start)

    def fit(self, cache: Path | None) -> None:
        own_cache, log = self.output / ".cache", self.output / "log.jsonl"
        if not self.checkpoint.exists():
            log.unlink(missing_ok=True)
            shutil.rmtree(self.best_so_far, ignore_errors=True)
        overrides = self.recipe.with_files(
            self.corpus, cache=cache or own_cache, log=log, checkpoint=self.checkpoint
        )
        if self.start:
            overrides[f"{PARSER}.pretrained"] = self.start
        spacy_train(self.recipe.config, self.output, use_gpu=self.gpu_id, overrides=overrides)
        _keep_better(self.best_so_far, self.output / "model-best")
        if self.recipe.keep_last:
            shutil.copytree(
                self.output / "model-last", self.output / "model-best", dirs_exist_ok=True
            )
        if not self.recipe.is_taught:  # A fit to a teacher's trees is too sure.
            self._calibrate()
        self.checkpoint.unlink(missing_ok=True)
        shutil.rmtree(own_cache, ignore_errors=True)

    def _calibrate(self) -> None:
        # Training may have led the new model away from trees that the first one drew.
        before = self.start and self._scores(self.start, "dev")["parseval"]["fine"]["micro"]["full"]
        if doubt := confidence.too_close(before or 0):
            say(
                f"The confidence keeps its earlier calibration: before training, {doubt}. Scores "
                "on such trees flatter a model too."
            )
        else:
            settings, dev = device_setting(self.gpu_id), self.corpus / "dev.spacy"
            calibrate(
                self.output,
                dev,
                settings,
                keep_tokens=self.recipe.keep_tokens,
                degraded=bool(self.recipe.degraded),
            )

    def _scores(self, model: str, split: str, *, gold_edus: bool = False) -> dict[str, Any]:
        nlp, parser = load_pipeline(model, self.recipe.lang, device_setting(self.gpu_id))
        references = read_docs(self.corpus / f"{split}.spacy", nlp.vocab)
        pairs = evaluation.parse_references(
            nlp, parser, references, gold_edus=gold_edus, keep_tokens=self.recipe.keep_tokens
        )
        return metrics.score(pairs)

    def report(self) -> None:
        if not (self.corpus / "test.spacy").is_file():
            return say("The treebank has no test split, so the dev scores above are all there is.")
        rows, output = {}, self.output
        if self.start:
            rows["Before, from raw text"] = self._scores(self.start, "test")
        after = "After" if self.start else "Trained"
        rows[f"{after}, from raw text"] = raw = self._scores(str(output), "test")
        rows[f"{after}, given EDUs"] = given = self._scores(str(output), "test", gold_edus=True)
        evaluation.save(raw, output / "test.json", output / "confusion.svg")
        evaluation.save(given, output / "test_given_edus.json")
        print(f"\nTest documents: {raw['documents']}\n{score_rows(rows)}")


def _keep_better(candidate: Path, best: Path) -> None:
    """`spacy train` knows the best of its own epochs only, and not of those before a stop."""
    if candidate.exists() and _dev_score(candidate) > _dev_score(best):
        shutil.rmtree(best, ignore_errors=True)
        candidate.rename(best)
    shutil.rmtree(candidate, ignore_errors=True)


def _dev_score(pipeline: Path) -> float:
    try:
        nlp = spacy.load(pipeline)
    except (OSError, ValueError):  # It is absent, or a stop cut it short.
        return -1
    weights, scores = nlp.config["training"]["score_weights"], nlp.meta["performance"]
    return sum(weight * (scores.get(name) or 0) for name, weight in weights.items() if weight)
