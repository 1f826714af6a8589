"""A node's confidence: a logistic regression on what the network said while building it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..nn.batch import PARAGRAPH, PLAIN, Parse

Floats = NDArray[np.float64]
_FEATURES = 15
#: Before calibration, the confidence is the first feature: the network's own probability.
UNCALIBRATED = (1.0, *[0.0] * (_FEATURES - 1))
#: A fit on fewer nodes follows the luck of a few documents.
MIN_NODES = 500
#: No parser gets this share of an independent annotation's nodes right.
MAX_AGREEMENT = 0.7


def features(parse: Parse) -> Floats:
    """A row for each node. Saved calibrations depend on these columns and their order."""
    if not parse.splits:
        return np.zeros((0, _FEATURES))
    starts, splits, ends = np.array(parse.splits).T
    label, split = np.array(parse.label_log_probs), np.array(parse.split_log_probs)
    kinds, edu_probs = np.array(parse.kinds), np.array(parse.edu_probs)
    # A node's span is right if the splits that made its two edges are.
    made_by, path = np.zeros(len(kinds)), np.zeros(len(kinds))
    made_by[splits] = split
    for (start, at, end), log_prob in zip(parse.splits, split, strict=True):
        path[at] = min(path[start], path[end]) + log_prob
    edu_probs[[0, ends[0]]] = 1.0
    segmentation = np.log(edu_probs[starts].clip(0.01) * edu_probs[ends].clip(0.01))
    edge_kinds = np.minimum(kinds[starts], kinds[ends])
    edus_before = np.bincount(splits, minlength=len(kinds)).cumsum()
    columns = [
        log_odds(label + split + made_by[starts] + made_by[ends]),
        np.ones(len(splits)),
        label,
        log_odds(label),
        split,
        made_by[starts],
        made_by[ends],
        np.log1p(-np.minimum(path[starts], path[ends]).clip(-20, 0)),
        segmentation,
        np.log((ends - starts).clip(max=2000)),
        np.log((edus_before[ends - 1] - edus_before[starts]).clip(max=250)),
        np.arange(len(splits)) == 0,
        kinds[splits] == PLAIN,
        edge_kinds != PLAIN,
        edge_kinds == PARAGRAPH,
    ]
    return np.stack(columns, axis=1)


def confidences(parse: Parse, weights: Sequence[float]) -> list[float]:
    return sigmoid(features(parse) @ weights).round(3).tolist()


def fit(rows: Floats, is_right: Sequence[float]) -> list[float]:
    """Newton's method, with a pull toward the uncalibrated weights that steadies a small corpus."""
    prior = np.eye(rows.shape[1])[0]
    weights = np.zeros_like(prior)
    for _ in range(30):
        chances = sigmoid(rows @ weights)
        gradient = rows.T @ (chances - np.array(is_right)) + weights - prior
        hessian = (rows.T * chances * (1 - chances)) @ rows + np.eye(len(prior))
        weights = weights - np.linalg.solve(hessian, gradient)
    return weights.round(6).tolist()


def doubt(is_right: Sequence[bool]) -> str | None:
    """Why a fit to these nodes should not be trusted, if there is a reason."""
    if len(is_right) < MIN_NODES:
        return f"a fit needs {MIN_NODES} nodes, and the dev texts give {len(is_right)}"
    return too_close(float(np.mean(is_right)))


def too_close(agreement: float) -> str | None:
    if agreement <= MAX_AGREEMENT:
        return None
    return (
        f"the model agrees with {agreement:.0%} of the dev trees' nodes, so they look like its own "
        "output or its training data"
    )


def log_odds(log_probs: Floats) -> Floats:
    log_probs = log_probs.clip(-20, -1e-4)
    return log_probs - np.log(-np.expm1(log_probs))


def sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2
