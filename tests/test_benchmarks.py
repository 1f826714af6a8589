"""The arithmetic behind the figures in the docs."""

import numpy as np
from pytest import approx
from trees import build, shape

from benchmarks.compare import gain_interval
from benchmarks.errors import LEVELS, as_transcript, outcomes

INSIDE, ABOVE = LEVELS
GOLD = build(("NS:x", ("NS:y", "A", "b"), ("NS:y", "C", ("NN:z", "d", "e"))), sentences=True)


def test_each_error_has_one_cause():
    assert outcomes(GOLD, GOLD) == {(INSIDE, "Right"): 3, (ABOVE, "Right"): 1}
    other = build(("SN:x", ("NS:y", "A", ("NS:y", "b", "C d")), "e"))
    assert outcomes(GOLD, other) == {
        (ABOVE, "Wrong label"): 1,
        (INSIDE, "Wrong structure"): 2,  # A b, and C d e
        (INSIDE, "Wrong segmentation"): 1,  # d e
    }


def test_a_transcript_keeps_the_tree():
    tree = build(("NS:x", "“Don't go,” I said.\n\n", ("NN:y", "* * *", "Well-known.")))
    expected = ("NS:x", "don't go i said", ("NN:y", "* * *", "well known"))
    assert shape(as_transcript(tree)) == expected


def test_the_bootstrap_is_paired():
    # Documents differ widely, but each gains one node in a hundred.
    old = np.array([[(right, 100, 100) for right in range(10, 90, 4)]])
    assert gain_interval(old, old + (1, 0, 0)) == approx((1, 1))


def test_a_gain_on_one_document_is_noise():
    old = np.full((2, 20, 3), (40, 100, 100))
    new = old.copy()
    new[:, 0, 0] += 20
    # That document is drawn 0 times in 36% of the samples, and over 3 times in under 2%.
    assert gain_interval(old, new) == approx((0, 3))
