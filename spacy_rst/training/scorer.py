"""The metrics as a spaCy scorer."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.training import Example
from spacy.util import registry

from .. import metrics
from ..extensions import get_tree
from ..tree.overlay import CONNECTIVE, SPEAKER
from .corpus import gold_tree

SCORE_WEIGHTS = {
    "rst_seg_f": 0.0,
    "rst_span_f": 0.0,
    "rst_nuclearity_f": 0.0,
    "rst_relation_f": 0.0,
    "rst_full_f": 1.0,
}
UNWEIGHTED = ("rst_connective_f", "rst_speaker_f", "rst_link_f", "rst_details")


def score_trees(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Micro Parseval and segmentation F1, with every other metric under "rst_details"."""
    pairs = [(gold, get_tree(eg.predicted)) for eg in examples if (gold := gold_tree(eg.reference))]
    if not pairs:
        return dict.fromkeys([*SCORE_WEIGHTS, *UNWEIGHTED])
    details = metrics.score(pairs)
    signals, links = details["signals"] or {}, details["links"]
    return {
        "rst_seg_f": details["segmentation"]["all"],
        **{f"rst_{name}_f": f for name, f in details["parseval"]["fine"]["micro"].items()},
        "rst_connective_f": signals.get(CONNECTIVE, {}).get("f"),
        "rst_speaker_f": signals.get(SPEAKER, {}).get("f"),
        "rst_link_f": links and links["sure"]["all"]["f"],
        "rst_details": details,
    }


@registry.scorers("spacy-rst.scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    return score_trees
