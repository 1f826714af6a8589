import json
from pathlib import Path
from random import Random

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.training.loop import create_train_batches
from tiny import examples_of
from trees import TREEBANK, build, shape, trees

from spacy_rst.training.augmenting import create_augmenter, twins
from spacy_rst.training.constructions import read_constructions, spliced
from spacy_rst.training.corpus import create_corpus, make_example, reference_doc
from spacy_rst.training.degrading import FORMS, as_transcript, with_speakers
from spacy_rst.training.resuming import create_batcher
from spacy_rst.tree.relations import GUM_RELATIONS

CONSTRUCTIONS = Path(__file__).parent.parent.parent / "assets/constructions.txt"


def test_a_transcript_and_turns():
    tree = build(("NS:x", "“Don't go,” I said.\n\n", ("NN:y", "* * *", "Well-known.")))
    assert as_transcript(tree, Random(0)).text == "don't go i said * * * well known"
    assert [edu.text.count(":") for edu in with_speakers(tree, Random(0)).edus] == [1, 1, 0]


@given(trees, st.sampled_from(list(FORMS.values())))
def test_every_form_keeps_the_tree(tree, degrade):
    def structure(each):
        return [(node.nuclearity, node.relation, len(node.edus)) for node in each.nodes()]

    assert structure(degrade(tree, Random(0))) == structure(tree)


def test_the_constructions_use_gums_relations_and_can_be_spliced():
    written = read_constructions(CONSTRUCTIONS)
    assert len({tree.text for tree in written}) == len(written) > 250
    assert {node.relation for tree in written for node in tree.nodes()} <= set(GUM_RELATIONS)
    assert shape(spliced(written[:2], "\n\n")) == ("NN:joint-other", *map(shape, written[:2]))


def test_a_construction_that_does_not_fit_its_tree_is_named(tmp_path):
    (tmp_path / "a.txt").write_text('["NS:x", 0, 1]\nOne | two.\nOne alone.')
    with pytest.raises(ValueError, match="a.txt, line 3"):
        read_constructions(tmp_path / "a.txt")


def test_constructions_come_only_with_labels_that_the_corpus_has(tmp_path):
    (tmp_path / "a.txt").write_text(
        '["NS:cause", 0, 1]\nKnown | one.\n["NS:new", 0, 1]\nNew | one.'
    )
    nlp, augment = spacy.blank("en"), create_augmenter(0.0, 30, tmp_path / "a.txt")
    (example,) = examples_of(nlp, [TREEBANK["ferry"]])
    first, *short = augment(nlp, example)
    texts = {each.text for each in short}
    assert first is example and len(short) == 30 and "Known one." in texts
    assert all(text in example.text for text in texts - {"Known one."})


def test_augmenting_keeps_the_epochs_and_caches_no_copy(rst, here, tiny_treebank, tiny_encoder):
    options = ["--encoder", tiny_encoder, "--width", 16, "--epochs", 3, "--cache", "cache"]
    rst("train", tiny_treebank, "out", *options, "--augment", "--no-score")
    log = [json.loads(line) for line in Path("out/log.jsonl").read_text().splitlines()]
    assert [row["epoch"] for row in log] == [0, 1, 2, 3]
    assert len(list(Path("cache").iterdir())) == len(TREEBANK)


def test_each_epoch_gets_new_copies_though_spacy_reads_the_corpus_once(tiny_corpus):
    corpus = create_corpus(
        tiny_corpus / "train.spacy", augmenter=create_augmenter(1, 3), redraw=True
    )
    batches = create_train_batches(spacy.blank("en"), corpus, create_batcher(1), max_epochs=2)
    epochs = [[], []]
    for epoch, batch in batches:
        epochs[epoch] += [example.text for example in batch]
    assert len(epochs[0]) == len(epochs[1]) == 4 * len(TREEBANK)
    assert sorted(epochs[0]) != sorted(epochs[1])


def test_a_twin_is_given_its_edus_if_the_document_is():
    nlp = spacy.blank("en")
    example = make_example(nlp, reference_doc(nlp, build(TREEBANK["ferry"])), edus_key="given")
    assert [len(each.predicted.spans["given"]) for each in twins(nlp, example)] == [4, 4]


def test_devs_degraded_twins_stay_the_same():
    nlp = spacy.blank("en")
    examples = examples_of(nlp, TREEBANK.values())
    first, second = ([t.text for eg in examples for t in twins(nlp, eg)] for _ in range(2))
    assert first == second and first[::2] == [eg.text for eg in examples] != first[1::2]
