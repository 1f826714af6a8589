"""Signals and secondary edges."""

import json
import pickle
from pathlib import Path
from xml.etree import ElementTree

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from trees import erst

import spacy_rst
from spacy_rst.treebanks.loading import largest_part

SAMPLE = Path(__file__).parent / "files/signals.rs4"
RAW = (
    "The captain said we stayed\nbecause both the wind rose, the tide fell and so the bar was dry."
)
EXPECTED = {
    ("attribution-positive", "semantic", "The captain"),
    ("attribution-positive", "graphical", ""),
    ("causal-cause", "dm", "because"),
    ("joint-list", "dm", "both and"),
    ("joint-list", "graphical", ","),
    ("causal-result", "and", "the", "so"),
}


@pytest.fixture
def tree():
    return spacy_rst.read(SAMPLE)


def test_they_survive_every_view_of_a_tree(tree):
    for view in (tree, tree.binarize(), tree.binarize().flatten(), tree.with_text(RAW)):
        assert erst(view) == EXPECTED
        for signal in (signal for node in view.nodes() for signal in node.signals):
            assert " ".join(view.text[a:b] for a, b in signal.ranges) == signal.text
    by_start = {node.text.split()[0]: node for node in tree.binarize().relations("list")}
    assert [signal.text for signal in by_start["the"].signals] == ["both and"]


def test_they_survive_in_docs(tree):
    nlp = spacy.blank("en")
    doc = nlp(RAW)
    doc._.rst_tree = tree
    copies = [
        *DocBin()
        .from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
        .get_docs(nlp.vocab),
        Doc(nlp.vocab).from_json(json.loads(json.dumps(doc.to_json(underscore=["rst_data"])))),
        pickle.loads(pickle.dumps(doc)),
    ]
    assert [erst(copy._.rst_tree) for copy in copies] == [EXPECTED] * 3


def test_rs4_is_tokenised_at_each_signal_and_declares_them(tree, tmp_path):
    spacy_rst.write(tree.with_text(RAW), tmp_path / "a.json")
    spacy_rst.write(spacy_rst.read(tmp_path / "a.json"), tmp_path / "a.rs4")
    root = ElementTree.parse(tmp_path / "a.rs4")
    words = " ".join(segment.text for segment in root.iter("segment")).split(" ")
    assert words[9:11] == ["rose", ","] and words[-1] == "dry."
    keys = ("source", "tokens", "status")
    found = {tuple(map(signal.get, keys)) for signal in root.iter("signal")}
    assert {("5", "7,15", None), ("3", "11", None), ("5-4", "16", None)} < found
    assert "gold" in {status for *_, status in found}
    declared = {sig.get("type"): sig.get("subtypes") for sig in root.iter("sig")}
    assert declared["graphical"] == "comma;layout" and len(declared) == 4
    assert erst(spacy_rst.read(tmp_path / "a.rs4")) == EXPECTED


def test_other_formats_say_what_they_lose(tree, tmp_path):
    with pytest.warns(spacy_rst.FormatWarning, match="no place for signals"):
        spacy_rst.write(tree, tmp_path / "a.rs3")


def changed(tmp_path, old, new):
    (tmp_path / "a.rs4").write_text(SAMPLE.read_text().replace(old, new), encoding="utf-8")
    return spacy_rst.read(tmp_path / "a.rs4")


@pytest.mark.parametrize("new", ['source="8" tokens="99"', 'source="99"', 'tokens="x" source="8"'])
def test_a_faulty_signal_costs_itself_alone(tmp_path, new):
    with pytest.warns(spacy_rst.FormatWarning, match="a signal names a unit or a word"):
        tree = changed(tmp_path, 'source="8" type="dm" subtype="dm" tokens="6"', new)
    assert erst(tree) == EXPECTED - {("causal-cause", "dm", "because")}


def test_a_no_break_space_parts_no_words(tmp_path):
    assert erst(changed(tmp_path, "we stayed", "we stayed\xa0on")) == EXPECTED


def test_dropping_a_title_keeps_the_rest(tmp_path):
    title = '<segment id="20">Notes</segment><group id="6"'
    with pytest.warns(spacy_rst.FormatWarning, match="unattached"):
        assert erst(largest_part(changed(tmp_path, '<group id="6"', title))) == EXPECTED


def test_flattening_keeps_a_node_that_an_edge_needs(tree, tmp_path):
    spacy_rst.write(tree.binarize(), tmp_path / "a.json")
    data = json.loads((tmp_path / "a.json").read_text())
    tail = tree.binarize().nodes()[-1]
    data["secondary_edges"][0]["target"] = [tail.start_char, tail.end_char]
    (tmp_path / "a.json").write_text(json.dumps(data))
    assert spacy_rst.read(tmp_path / "a.json").flatten().secondary_edges[0].target.text == tail.text
    data["secondary_edges"][0]["target"][0] += 1
    (tmp_path / "a.json").write_text(json.dumps(data))
    with pytest.raises(spacy_rst.FormatError, match="secondary edge ends at"):
        spacy_rst.read(tmp_path / "a.json")


@pytest.mark.filterwarnings("error")
def test_all_of_gums_go_through_json_and_back(treebank, tmp_path):
    def annotations(path):
        root = ElementTree.parse(path)
        signals = [
            (
                s.get("type"),
                s.get("subtype"),
                s.get("status", ""),
                sorted({*s.get("tokens").split(",")}),
            )
            for s in root.iter("signal")
        ]
        return sorted(signals), sorted(edge.get("relname") for edge in root.iter("secedge"))

    paths = sorted(treebank("gum").rglob("*.rs4"))
    assert paths
    for path in paths:
        tree = spacy_rst.read(path)
        spacy_rst.write(tree, tmp_path / "a.json")
        spacy_rst.write(spacy_rst.read(tmp_path / "a.json"), tmp_path / "a.rs4")
        assert annotations(tmp_path / "a.rs4") == annotations(path), path
        assert erst(spacy_rst.read(tmp_path / "a.rs4")) == erst(tree), path
