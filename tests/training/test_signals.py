"""The signal head, in training and in the shipped models."""

from pathlib import Path

import pytest
import spacy
from thinc.api import Adam
from tiny import examples_of, learner
from trees import HARVEST

import spacy_rst
from scripts import fit_signals
from spacy_rst.parsing.pretrained import NETWORK, SIGNALS
from spacy_rst.training.corpus import make_example, reference_doc

SAMPLE = Path(__file__).parent.parent / "formats/files/signals.rs4"
LEARNED = [("attribution-positive", "The captain"), ("causal-cause", "because")]
LEARNED += [("joint-list", "and")]


def signals(tree):
    return [(node.relation, signal.text) for node in tree.nodes() for signal in node.signals]


def test_the_head_learns_is_saved_and_is_kept_by_adapting(tiny_encoder, tmp_path):
    nlp, gold = learner(tiny_encoder, width=32, dropout=0.0), spacy_rst.read(SAMPLE)
    examples, optimizer = [make_example(nlp, reference_doc(nlp, gold))], Adam(0.01)
    nlp.initialize(lambda: examples)
    for _ in range(80):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path / "first")
    found = signals(spacy.load(tmp_path / "first")(gold.text)._.rst_tree)
    assert [pair for pair in found if pair[1] != "both"] == LEARNED
    scores = nlp.evaluate(examples)
    assert scores["rst_connective_f"] == scores["rst_speaker_f"] == scores["rst_link_f"] == 1

    adapted = spacy.blank("en")
    adapted.add_pipe("rst_parser", config={"pretrained": str(tmp_path / "first")})
    plain = examples_of(adapted, [HARVEST])
    adapted.update(plain, sgd=adapted.initialize(lambda: plain))
    adapted.to_disk(tmp_path / "second")
    first, second = (path.read_bytes() for path in tmp_path.glob(f"*/rst_parser/{SIGNALS}"))
    assert first == second

    nlp.initialize(lambda: examples_of(nlp, [HARVEST]))  # From scratch, and without signals.
    assert SIGNALS.encode() not in nlp.to_bytes()


def test_fitting_a_head_leaves_the_trees_alone(tiny_encoder, here, rst):
    for split in ("train", "dev"):
        rst("convert", SAMPLE, f"corpus/{split}.spacy")
    nlp = learner(tiny_encoder, width=32)
    nlp.initialize(
        lambda: examples_of(
            nlp,
            [
                ("NS:causal-cause", "a", "b"),
                ("NN:joint-list", "a", "b"),
                ("SN:attribution-positive", "a", "b"),
            ],
        )
    )
    nlp.get_pipe("rst_parser").to_disk("model", half=True)
    before = Path("model", NETWORK).read_bytes()
    fit_signals.main(Path("model"), Path("corpus"), epochs=2)
    assert Path("model", NETWORK).read_bytes() == before and Path("model", SIGNALS).exists()


@pytest.mark.parametrize("model", ["en", "en-fast", "en-tiny", "xx"])
def test_the_shipped_models_name_the_connective_and_the_speaker(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser", config={"pretrained": model})
    tree = nlp("The captain said that we stayed in port because the wind rose.")._.rst_tree
    assert set(LEARNED[:2]) <= set(signals(tree))
    assert [link.kind for link in tree.links(min_confidence=0.5)] == ["attribution", "cause"]
