"""What earlier releases stored still opens. Never remake a sample: add one for a new version."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from trees import TREEBANK, build, shape

import spacy_rst

STORED = Path(__file__).parent / "stored"
FERRY = build(TREEBANK["ferry"], sentences=True)


def check(tree):
    assert tree == FERRY and tree.sentence_starts == FERRY.sentence_starts
    assert [node.confidence for node in tree.nodes()] == [0.25, 0.5, 0.75]
    assert "NN:list" in tree.labels


def test_json_tree_v1():
    check(spacy_rst.read(STORED / "tree-v1.json"))


def test_docbin_v1(nlp):
    (doc,) = DocBin().from_disk(STORED / "docs-v1.spacy").get_docs(nlp.vocab)
    check(doc._.rst_tree)


def test_doc_json_v1(nlp):
    data = json.loads((STORED / "doc-v1.json").read_text())
    check(Doc(nlp.vocab).from_json(data)._.rst_tree)


def test_pipeline_v1():
    nlp = spacy.load(STORED / "pipeline-v1")
    for expected in map(build, TREEBANK.values()):
        assert shape(nlp(expected.text)._.rst_tree) == shape(expected.binarize())


def test_a_later_format_asks_for_an_upgrade(nlp, tmp_path):
    doc = nlp("We left.")
    doc[:]._.rst_data["version"] += 1
    with pytest.raises(ValueError, match="Upgrade spacy-rst"):
        assert doc._.rst_tree
    nlp.get_pipe("rst_parser").to_disk(tmp_path)
    (tmp_path / "config.json").write_text('{"version": 99}')
    with pytest.raises(ValueError, match="Upgrade spacy-rst"):
        spacy.blank("en").add_pipe("rst_parser").from_disk(tmp_path)
