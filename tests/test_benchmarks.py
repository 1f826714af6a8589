"""The arithmetic behind the figures in the docs."""

import numpy as np
import typer
from pytest import approx, raises
from spacy.vocab import Vocab
from trees import build

import spacy_rst
from benchmarks import hold_out, speed
from benchmarks.compare import gain_interval
from benchmarks.errors import LEVELS, outcomes
from spacy_rst.training.corpus import read_docs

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


def test_held_out_genres_are_in_neither_train_nor_dev(tmp_path):
    splits = {"train": ["news_a", "bio_b", "vlog_c"], "dev": ["news_d", "bio_e"], "test": ["bio_f"]}
    (tmp_path / "text").mkdir()
    for split, names in splits.items():
        with (tmp_path / "splits.md").open("a") as file:
            print(f"## {split}", *(f"* GUM_{name}" for name in names), sep="\n", file=file)
        for name in names:
            tree = build(("NS:x", name, "ends."))
            spacy_rst.write(tree, tmp_path / f"rst/rstweb/GUM_{name}.rs4")
            (tmp_path / f"text/GUM_{name}.txt").write_text(tree.text)

    hold_out.main("News, vlog", tmp_path, tmp_path / "out")
    for split, kept in (("train", "bio_b ends."), ("dev", "bio_e ends.")):
        assert [doc.text for doc in read_docs(tmp_path / f"out/{split}.spacy", Vocab())] == [kept]
    with raises(typer.BadParameter, match="poems is none of bio, news, vlog"):
        hold_out.main("poems", tmp_path, tmp_path / "out")


def test_each_turn_counts_the_same_in_a_rate():
    turns = [{"passes": [1.0, 1.0, 1.0]}, {"passes": [3.0]}]
    assert speed.rate([{"text": "a b c"}, {"text": "d"}], turns) == 2
