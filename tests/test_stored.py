"""What earlier releases stored still opens. Never remake a sample: add one for a new version."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from trees import TREEBANK, build, erst, shape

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


def test_signals_edges_links_and_blocks_v2(nlp):
    (doc,) = DocBin().from_disk(STORED / "docs-v2.spacy").get_docs(nlp.vocab)
    for tree in (spacy_rst.read(STORED / "tree-v2.json"), doc._.rst_tree):
        assert {("causal-cause", "dm", "because"), ("causal-result", "and", "the", "so")} < erst(
            tree
        )
        assert [link.confidence for link in tree.links()] == [0.75, 0.5]
        assert [block.label for block in tree._overlay.blocks] == ["list_item"]


def test_pipeline_v1():
    nlp = spacy.load(STORED / "pipeline-v1")
    for expected in map(build, TREEBANK.values()):
        assert shape(nlp(expected.text)._.rst_tree) == shape(expected.binarize())


def check_adapters(nlp):
    for _, expected in spacy_rst.read_jsonl(STORED / "adapters-v1-trees.jsonl"):
        tree = nlp(expected.text)._.rst_tree
        assert tree == expected
        for node, other in zip(tree.nodes(), expected.nodes(), strict=True):
            assert node.confidence == pytest.approx(other.confidence, abs=0.002)
    encoder = nlp.get_pipe("rst_parser").model.get_ref("encoder")
    (vectors,) = encoder.predict([nlp.make_doc("We left early.")])
    expected = json.loads((STORED / "adapters-v1-vectors.json").read_text())
    assert np.allclose(vectors, expected, atol=1e-3)


def test_named_adapters_and_a_signal_head_v2(monkeypatch):
    monkeypatch.chdir(STORED)
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser", config={"pretrained": "adapters-v2", "precision": "full"})
    check_adapters(nlp)
    tree = nlp(FERRY.text)._.rst_tree  # The sample's head takes every word for a connective.
    words = "".join(signal.text for node in tree.nodes() for signal in node.signals)
    assert sorted(words.replace(" ", "")) == sorted("".join(FERRY.text.split()))


def test_adapters_and_several_pointers_v1(monkeypatch, tmp_path):
    monkeypatch.chdir(STORED)  # The sample names its encoder by a relative path.
    nlp = spacy.load("adapters-v1")
    check_adapters(nlp)
    nlp.to_disk(tmp_path)
    check_adapters(spacy.load(tmp_path))


@pytest.mark.parametrize("job", ["job-v1", "job-v2"])
def test_a_stopped_job(rst, here, job):
    shutil.copytree(STORED, here, dirs_exist_ok=True)
    rst("parse", "job-v1/texts.jsonl", "-o", f"{job}/trees.jsonl", "-m", "adapters-v1", "--resume")
    done = (STORED / job / "trees.jsonl.part").read_bytes()
    assert Path(job, "trees.jsonl").read_bytes().startswith(done)
    expected = spacy_rst.read_jsonl("adapters-v1-trees.jsonl")
    assert list(spacy_rst.read_jsonl(f"{job}/trees.jsonl")) == list(expected)


@pytest.mark.parametrize("damage", [{"starts": None}, {"labels": [99]}, {"signals": [{}]}])
def test_damaged_doc_data_is_named(nlp, damage):
    doc = nlp("We left.")
    doc[:]._.rst_data.update(damage)
    with pytest.raises(ValueError, match="rst_data.* is damaged"):
        assert doc._.rst_tree


def test_a_later_format_asks_for_an_upgrade(nlp, tmp_path):
    doc = nlp("We left.")
    doc[:]._.rst_data["version"] += 1
    with pytest.raises(ValueError, match="Upgrade spacy-rst"):
        assert doc._.rst_tree
    nlp.get_pipe("rst_parser").to_disk(tmp_path)
    (tmp_path / "config.json").write_text('{"version": 99}')
    with pytest.raises(ValueError, match="Upgrade spacy-rst"):
        spacy.blank("en").add_pipe("rst_parser").from_disk(tmp_path)


@pytest.mark.parametrize("adapters", ["compact-v2/encoder.msgpack", "compact-adapters-v2.msgpack"])
def test_8_bit_weights_v2(monkeypatch, tmp_path, adapters):
    monkeypatch.chdir(STORED)
    model = shutil.copytree("compact-v2", tmp_path / "model")
    shutil.copy(adapters, model / "encoder.msgpack")
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser", config={"pretrained": str(model), "precision": "full"})
    assert b":scales" in (model / "network.safetensors").read_bytes()
    assert (b":scale" in Path(adapters).read_bytes()) == adapters.startswith("compact-adapters")
    for _, expected in spacy_rst.read_jsonl("adapters-v1-trees.jsonl"):
        assert nlp(expected.text)._.rst_tree == expected
