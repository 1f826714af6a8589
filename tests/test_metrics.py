import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from trees import build, chain, trees

from spacy_rst import metrics
from spacy_rst.metrics.tallies import calibration_error

GOLD = build(("NS:causal-cause", ("SN:mode-means", "a", "b"), ("NN:joint-list", "c", "d")))


def micro(pairs, metric="parseval", labels="fine"):
    return list(metrics.score(pairs)[metric][labels]["micro"].values())


@given(trees)
def test_identical_trees_score_100(tree):
    assert micro([(tree, tree)]) == micro([(tree, tree.binarize())], "rst_parseval") == [1] * 4


def test_labels_worked_out_on_paper():
    # The root has the right class, "a b" the right relation only, and "c d" is right.
    other = build(("NS:causal-result", ("NS:mode-means", "a", "b"), ("NN:joint-list", "c", "d")))
    assert micro([(GOLD, other)]) == approx([1, 2 / 3, 2 / 3, 1 / 3])
    assert micro([(GOLD, other)], labels="classes") == approx([1, 2 / 3, 1, 2 / 3])
    # Of six children, a and b swap roles, and "c d" has another relation.
    assert micro([(GOLD, other)], "rst_parseval") == approx([1, 4 / 6, 3 / 6, 3 / 6])
    scores = metrics.score([(GOLD, other)])
    assert scores["confusion"]["causal-cause"] == {"causal-result": 1}
    assert scores["relations"]["joint-list"] == {"p": 1, "r": 1, "f": 1, "gold": 1}


def test_segmentation_worked_out_on_paper():
    other = build(("NS:causal-cause", "a   b", ("NN:joint-list", "c", "d")))
    assert metrics.score([(GOLD, other)])["segmentation"]["all"] == approx(2 * 2 / (3 + 2))
    assert micro([(GOLD, other)]) == approx([2 * 2 / (3 + 2)] * 4)


def test_boundaries_inside_sentences():
    gold = build(("NS:x", ("NS:x", "A", "b"), "C"), sentences=True)
    scores = metrics.score([(gold, build(("NS:x", "A b", "C")))])["segmentation"]
    assert scores == {"all": approx(2 / 3), "inside_sentences": 0}


def test_macro_weighs_documents_alike():
    pairs = [(GOLD, GOLD), (build(("NS:x", "a", "b")), build(("NS:y", "a", "b")))]
    scores = metrics.score(pairs)["parseval"]["fine"]
    assert (scores["micro"]["full"], scores["macro"]["full"]) == approx((3 / 4, 1 / 2))


@given(st.integers(2, 12), st.randoms(use_true_random=False))
def test_the_two_parsevals_keep_their_identity(size, random):
    def shape(start, end):
        if end - start == 1:
            return f"e{start}"
        split = random.randint(start + 1, end - 1)
        return ("NS:x", shape(start, split), shape(split, end))

    pairs = [(build(shape(0, size)), build(shape(0, size)))]
    # Parseval counts the root, which is always right. RST-Parseval counts the EDUs in its place.
    assert micro(pairs, "rst_parseval")[0] == approx(0.5 + micro(pairs)[0] / 2)


def test_different_texts_are_refused():
    with pytest.raises(ValueError, match="differ in more than spacing"):
        metrics.score([(GOLD, build("a b c e"))])


def test_a_deep_tree_scores():
    assert micro([(chain(5001), chain(5001))]) == [1] * 4


def test_calibration_error():
    assert calibration_error([0.5, 0.5], [True, False]) == 0
    assert calibration_error([0.95, 0.15], [False, False]) == approx(0.55)
