"""What the experiments train, and the ways in which each trained parser is scored."""

from dataclasses import dataclass, field
from typing import Any

from spacy.util import load_config
from thinc.api import Config


@dataclass
class Run:
    """A config's model, trained on the schedule and the encoder layers of default.cfg."""

    config: str
    #: Changes to the config's `model` block.
    model: dict[str, Any] = field(default_factory=dict)
    #: Stands in for the `words` block of the encoder.
    words: dict[str, Any] | None = None
    epochs: int | None = None

    def build(self) -> Config:
        config, default = (load_config(f"configs/{name}.cfg") for name in (self.config, "default"))
        for key in ("batcher", "optimizer"):
            config["training"][key] = default["training"][key]
        config["training"]["max_epochs"] = self.epochs or default["training"]["max_epochs"]
        parser = config["components"]["rst_parser"]
        parser["model"].update(self.model)
        # After each epoch, dev is scored greedily to save time, and from raw text with 1S-1S.
        parser["beam_width"], parser["sentence_constraint"] = 1, parser.get("edus_key") is None
        encoder = parser["model"]["encoder"]
        if "layers" in encoder:
            encoder["layers"] = default["components"]["rst_parser"]["model"]["encoder"]["layers"]
        if self.words:
            encoder["*"]["words"], config["paths"]["vectors"] = self.words, None
        return config


@dataclass
class Row:
    title: str
    run: str
    given_edus: bool
    beam_width: int = 1
    sentence_constraint: bool = True


#: The pointer paper's network, cut down to what a CPU core trains in minutes.
SMALL = {"hidden": 200, "layers": 1, "pointer_width": 250, "dropout": 0.2, "average": 0.99}
LEARNED = {"@architectures": "spacy-rst.Embed.v1", "attr": "NORM", "width": 100, "rows": 10000}

RUNS = {
    "default": Run("default"),
    "paper": Run("pointer_paper", SMALL),
    "static": Run("pointer_static", SMALL, epochs=25),
    "random": Run("pointer_static", SMALL, words=LEARNED, epochs=25),
    "edus": Run("pointer_paper_edus", SMALL),
    "edus_no_lstm": Run("pointer_paper_edus", {**SMALL, "boundary_lstm": False}),
    "exact": Run("chart", {"decoder": "exact"}),
    "partial": Run("chart"),
    "margin_only": Run("chart", {"label_weight": 0.0}),
    "complete": Run("chart_complete"),
    "complete_margin_only": Run("chart_complete", {"label_weight": 0.0}),
    "shift_reduce": Run("shift_reduce"),
}

ROWS = [
    Row("Default pointer", "default", False),
    Row("… without 1S-1S", "default", False, sentence_constraint=False),
    Row("… with a beam of 20", "default", False, beam_width=20),
    Row("Paper's pointer", "paper", False),
    Row("… without 1S-1S", "paper", False, sentence_constraint=False),
    Row("… on static word vectors", "static", False),
    Row("… on random word vectors", "random", False),
    Row("Default pointer", "default", True),
    Row("Paper's pointer, beam of 20", "edus", True, beam_width=20, sentence_constraint=False),
    Row("… with 1S-1S", "edus", True, beam_width=20),
    Row("… without the beam", "edus", True, sentence_constraint=False),
    Row("… without the beam or Boundary LSTM", "edus_no_lstm", True, sentence_constraint=False),
    Row("Chart, exact", "exact", True, sentence_constraint=False),
    Row("Chart, partial independence", "partial", True, sentence_constraint=False),
    Row("… with 1S-1S", "partial", True),
    Row("… on the margin loss alone", "margin_only", True, sentence_constraint=False),
    Row("Chart, complete independence", "complete", True, sentence_constraint=False),
    Row("… on the margin loss alone", "complete_margin_only", True, sentence_constraint=False),
    Row("Shift-reduce", "shift_reduce", True, sentence_constraint=False),
    Row("… with 1S-1S", "shift_reduce", True),
]
