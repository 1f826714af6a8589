"""The `rst_parser` factory. Importing this module registers everything that a config can name."""

from collections.abc import Callable
from typing import Any

import torch
from spacy.language import Language
from thinc.api import Model

from .component import RSTParser
from .layers import architectures  # noqa: F401
from .layers.frozen import Runtime
from .nn.batch import SearchOptions
from .training import logger, resuming, schedules  # noqa: F401
from .training.scorer import SCORE_WEIGHTS

DEFAULT_CONFIG: dict[str, Any] = {
    "pretrained": "auto",
    "edus_key": None,
    "blocks_key": None,
    "newline_ends_paragraph": False,
    "sentence_constraint": True,
    "beam_width": 1,
    "samples": 1,
    "device": None,
    "precision": "auto",
    "encoder_path": None,
    "scorer": {"@scorers": "spacy-rst.scorer.v1"},
    "model": {
        "@architectures": "spacy-rst.Pointer.v1",
        "encoder": {
            "@architectures": "spacy-rst.FrozenTransformer.v1",
            "name": "FacebookAI/roberta-base",
            "revision": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
            "layers": [2, 4, 6, 8],
        },
    },
}


@Language.factory(
    "rst_parser",
    assigns=["doc._.rst_tree", "doc._.rst_edus"],
    default_config=DEFAULT_CONFIG,
    default_score_weights={**SCORE_WEIGHTS, "rst_details": None},
)
def make_rst_parser(
    nlp: Language,
    name: str,
    model: Model,
    pretrained: str | None,
    edus_key: str | None,
    blocks_key: str | None,
    newline_ends_paragraph: bool,
    sentence_constraint: bool,
    beam_width: int,
    samples: int,
    device: str | None,
    precision: str,
    encoder_path: str | None,
    scorer: Callable | None,
) -> RSTParser:
    for setting, value in (("beam_width", beam_width), ("samples", samples)):
        if value < 1:
            raise ValueError(f"`{setting}` must be at least 1, not {value}.")
    if beam_width > 1 and samples > 1:
        raise ValueError("`beam_width` and `samples` are two ways to search. Leave one at 1.")
    if precision not in ("auto", "full"):
        raise ValueError(f"`precision` must be 'auto' or 'full', not {precision!r}.")
    return RSTParser(
        nlp.vocab,
        model,
        name,
        pretrained=pretrained or None,
        edus_key=edus_key,
        blocks_key=blocks_key,
        newline_ends_paragraph=newline_ends_paragraph,
        search=SearchOptions(
            beam_width=max(beam_width, samples),
            n_best=samples,
            sentence_constraint=sentence_constraint,
            sampling=samples > 1,
        ),
        runtime=Runtime(_usable(device) if device else None, precision, encoder_path),
        scorer=scorer,
    )


def _usable(device: str) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(
            f"PyTorch cannot use device={device!r} here ({str(error).splitlines()[0]}). "
            "Use 'cpu', or a GPU that `torch.cuda.is_available()` finds, such as 'cuda:0'."
        ) from error
