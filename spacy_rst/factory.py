"""The `rst_parser` factory. Importing this module registers everything that a config can name."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from spacy.language import Language
from thinc.api import Model

from .component import RSTParser
from .layers import architectures  # noqa: F401
from .layers.transformer import Runtime
from .nn.batch import SearchOptions
from .training import augmenting, logger, resuming, schedules, tokenizer  # noqa: F401
from .training.scorer import SCORE_WEIGHTS, UNWEIGHTED

DEFAULT_CONFIG: dict[str, Any] = {
    "pretrained": "auto",
    "edus_key": None,
    "blocks_key": None,
    "markup": None,
    "newline_ends_paragraph": False,
    "sentence_constraint": True,
    "beam_width": 1,
    "samples": 1,
    "device": None,
    "precision": "auto",
    "encoder_path": None,
    "batch_tokens": None,
    "threads": None,
    "max_grad_norm": 5.0,
    "loss_divisor": 130.0,
    "scorer": {"@scorers": "spacy-rst.scorer.v1"},
    "model": {
        "@architectures": "spacy-rst.Pointer.v1",
        "encoder": {
            "@architectures": "spacy-rst.FrozenTransformer.v1",
            "name": "FacebookAI/roberta-base",
            "revision": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
            "layers": None,
        },
    },
}


@Language.factory(
    "rst_parser",
    assigns=["doc._.rst_tree", "doc._.rst_edus"],
    default_config=DEFAULT_CONFIG,
    default_score_weights={**SCORE_WEIGHTS, **dict.fromkeys(UNWEIGHTED)},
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
    batch_tokens: int | None = None,
    max_grad_norm: float = 5.0,
    loss_divisor: float = 130.0,
    markup: str | None = None,
    threads: int | None = None,
) -> RSTParser:
    for setting, value, least in (
        ("beam_width", beam_width, 1),
        ("samples", samples, 1),
        ("batch_tokens", batch_tokens, 1),
        ("threads", threads, 1),
        ("loss_divisor", loss_divisor, 1),
        ("max_grad_norm", max_grad_norm, 0),
    ):
        if value is not None and value < least:
            raise ValueError(f"`{setting}` must be at least {least}, not {value}.")
    if beam_width > 1 and samples > 1:
        raise ValueError("`beam_width` and `samples` are two ways to search. Leave one at 1.")
    if precision not in ("auto", "full"):
        raise ValueError(f"`precision` must be 'auto' or 'full', not {precision!r}.")
    if any(node.name == "transformer-listener" for node in model.walk()):
        nlp.replace_listeners = partial(_replace_listeners, nlp)  # type: ignore[method-assign]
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
        batch_tokens=batch_tokens,
        max_grad_norm=max_grad_norm,
        loss_divisor=loss_divisor,
        markup=markup,
        threads=threads,
    )


def _replace_listeners(
    nlp: Language, tok2vec_name: str, pipe_name: str, listeners: Iterable[str]
) -> None:
    """Whatever path it is given, spaCy looks for a transformer's listener at `model.tok2vec`."""
    model = nlp.get_pipe_config(pipe_name).get("model", {})
    lent = {"tok2vec": model["encoder"]} if "encoder" in model and "tok2vec" not in model else {}
    model.update(lent)
    try:
        type(nlp).replace_listeners(nlp, tok2vec_name, pipe_name, listeners)
    finally:
        for key in lent:
            del model[key]


def _usable(device: str) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(
            f"PyTorch cannot use device={device!r} here ({str(error).splitlines()[0]}). "
            "Use 'cpu', or a GPU that `torch.cuda.is_available()` finds, such as 'cuda:0'."
        ) from error
