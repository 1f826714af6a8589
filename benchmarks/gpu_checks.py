"""What has to work on a GPU. The tests run these checks on a simulated one."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import srsly
import torch
from spacy.cli.train import train
from spacy.language import Language
from thinc.api import get_current_ops, set_current_ops, use_ops

from spacy_rst import Tree, metrics
from spacy_rst.workflows.pipelines import EDUS_KEY, load_pipeline
from spacy_rst.workflows.recipe import PARSER, Recipe, find_config

from . import synthetic

#: Rounding may turn a close decision, so two devices need not agree on every node.
AGREEMENT = 0.9
DOCUMENTS, EPOCHS = 4, 4
SMALL = {"width": 16, "hidden": 16, "pointer_width": 16, "label_width": 8}


@dataclass
class Rig:
    """A device, and what is trained on it."""

    device: torch.device
    #: Whether training takes `--gpu-id`, or else the parser's `device` setting.
    with_cupy: bool
    encoder: Path
    scratch: Path
    small: bool

    @cached_property
    def corpus(self) -> Path:
        sentences = 3 if self.small else 50
        return synthetic.write_corpus(self.scratch / "train.spacy", DOCUMENTS, sentences)

    @cached_property
    def texts(self) -> list[str]:
        return [synthetic.make_tree(2 + n if self.small else 20 * n, -n).text for n in (1, 2, 3)]

    @cached_property
    def best(self) -> Path:
        return self.train("best")

    def train(self, config: str, **overrides: Any) -> Path:
        """Returns the pipeline's folder, beside which the log and the cache lie."""
        output = Path(mkdtemp(dir=self.scratch))
        recipe = Recipe(find_config(config), encoder=str(self.encoder), epochs=EPOCHS)
        model = recipe.settings["components"]["rst_parser"]["model"]
        settings = recipe.overrides | dict.fromkeys(["paths.train", "paths.dev"], str(self.corpus))
        settings |= {"training.batcher.documents": 1, "training.logger.path": str(output / "log")}
        if "cache" in recipe.settings["paths"]:
            settings["paths.cache"] = str(output / "cache")
        # A few steps have to show in the loss.
        settings["training.optimizer.learn_rate.rate"] = 0.01 if self.small else 0.001
        if self.small:
            settings |= {f"{PARSER}.model.{key}": n for key, n in SMALL.items() if key in model}
        if self.small and "layers" in model["encoder"]:
            settings[f"{PARSER}.model.encoder.layers"] = None
        if not self.with_cupy:
            settings[f"{PARSER}.device"] = str(self.device)
        gpu_id = (self.device.index or 0) if self.with_cupy else -1
        with redirect_stdout(io.StringIO()), _ops_restored():
            train(recipe.config, output, use_gpu=gpu_id, overrides=settings | overrides)
        return output / "model-last"

    def load(self, model: Path | str, **settings: Any) -> Language:
        nlp, parser = load_pipeline(str(model), "en", {"device": str(self.device), **settings})
        places = {weight.device.type for weight in parser.load().parameters()}
        assert places == {self.device.type}, f"the network is on {places}"
        return nlp


@contextmanager
def _ops_restored() -> Iterator[None]:
    """`spacy train` leaves the process on the GPU."""
    ops = get_current_ops()
    try:
        yield
    finally:
        set_current_ops(ops)


def parse(nlp: Language, texts: list[str]) -> list[Tree]:
    return [doc._.rst_tree for doc in nlp.pipe(texts)]


def agrees_with_the_cpu(rig: Rig, model: Path | str, texts: list[str], **settings: Any) -> None:
    found = parse(rig.load(model, **settings), texts)
    with use_ops("numpy"):
        nlp, _ = load_pipeline(str(model), "en", {**settings, "device": "cpu", "precision": "full"})
        scores = metrics.score(list(zip(parse(nlp, texts), found, strict=True)))
    share = scores["parseval"]["fine"]["micro"]["full"]
    assert share >= AGREEMENT, f"only {share:.0%} of the nodes are the CPU's"


def searches(rig: Rig, **settings: Any) -> None:
    agrees_with_the_cpu(rig, rig.best, rig.texts, **settings)


def trains(rig: Rig, config: str) -> None:
    """The loss falls, and what is saved parses alike on the CPU."""
    model = rig.best if config == "best" else rig.train(config)
    losses = [
        row["losses"]["rst_parser"] for row in list(srsly.read_jsonl(model.with_name("log")))[1:]
    ]
    # A pointer's loss rises at first, while more boundaries become candidates.
    assert losses[-1] < 0.95 * max(losses[:-1]), f"the losses were {losses}"
    if config == "default":
        assert len(list(model.with_name("cache").iterdir())) == DOCUMENTS, "the cache was not used"
    agrees_with_the_cpu(rig, model, rig.texts, precision="full")


def resumes(rig: Rig) -> None:
    def weights(model: Path) -> torch.Tensor:
        _, parser = load_pipeline(str(model), "en", {"device": "cpu"})
        return torch.cat([weight.detach().flatten() for weight in parser.load().parameters()])

    path = str(Path(mkdtemp(dir=rig.scratch)) / "checkpoint")
    settings: dict[str, Any] = {
        "training.batcher.checkpoint": path,
        "training.before_update": {"@callbacks": "spacy-rst.checkpoint.v1", "path": path},
    }
    stopped = weights(rig.train("best", **settings, **{"training.max_steps": DOCUMENTS + 1}))
    resumed, whole = weights(rig.train("best", **settings)), weights(rig.best)
    # A GPU adds in no fixed order, so the two runs need not match to the bit.
    share = float((resumed - whole).norm() / (stopped - whole).norm())
    assert share < 0.1, f"it ends {share:.0%} as far from a whole run as it was at the stop"


def reads_a_long_text(rig: Rig) -> None:
    """cuDNN's LSTM takes 65,535 steps."""
    nlp = rig.load(rig.best, edus_key=EDUS_KEY, precision="full")
    doc = nlp.make_doc(" ".join(synthetic.WORDS * 330))
    doc.spans[EDUS_KEY] = [doc[:40_000], doc[40_000:]]
    assert len(doc) > 65_535 and len(nlp(doc)._.rst_edus) == 2


CONFIGS = """default best transformer pointer_paper pointer_paper_edus chart chart_complete
shift_reduce"""
CHECKS: dict[str, Callable[[Rig], None]] = {
    **{f"Training {name}": partial(trains, config=name) for name in CONFIGS.split()},
    "Resuming": resumes,
    "Parsing in lower precision": searches,
    "A beam": partial(searches, precision="full", beam_width=5),
    "Sampling": partial(searches, precision="full", samples=8),
    "A text of 66,000 tokens": reads_a_long_text,
}
