import pytest
import spacy
from hypothesis import given
from trees import HARVEST, build, chain, shape, trees

import spacy_rst
from spacy_rst import Node, Tree
from spacy_rst.tree import Unit
from spacy_rst.tree.relations import GUM_RELATIONS

TREE = build(HARVEST, sentences=True)


def texts(nodes):
    return [node.text for node in nodes]


def test_roles():
    _, concession, cause, items = TREE.nodes()
    assert concession.satellite.text == "Although it rained,"
    assert concession.nucleus == cause and cause.parent == concession
    assert items.satellite is None and items.nuclei == TREE.edus[3:]
    assert TREE.root.parent is None and TREE.edus[0].nucleus is None
    assert TREE.text[cause.start_char : cause.end_char] == cause.text


def test_print():
    assert str(build(HARVEST[1])) == (
        "[concession]\n"
        "├─S Although it rained,\n"
        "└─N [cause]\n"
        "  ├─N the harvest was good\n"
        "  └─S because we sowed early."
    )


def test_binary_and_flat_views():
    flat = build(("NN:list", "a", "b", "c"))
    assert shape(flat.binarize()) == ("NN:list", "a", ("NN:list", "b", "c"))
    assert flat.binarize().flatten() == flat
    mixed = build(("NN:list", "a", ("NN:sequence", "b", "c")))
    assert mixed.flatten() == mixed


@given(trees)
def test_flattening_loses_nothing_of_the_binary_tree(tree):
    assert len(tree.binarize().nodes()) == len(tree.edus) - 1
    assert tree.flatten().binarize() == tree.binarize()


@pytest.mark.parametrize("name", ["adversative-concession", "Adversative", "CONCESSION"])
def test_relations_are_found_by_any_part_of_their_name(name):
    tree = build(("NS:adversative-concession", "a", ("NS:causal-cause", "b", "c")))
    assert tree.relations(name) == [tree.root]
    with pytest.warns(UserWarning, match="no relation 'cession'"):
        assert tree.relations("cession") == []


@pytest.mark.parametrize(
    ("units", "fault"),
    [
        ([Unit(0, 2)], "in no EDU"),
        ([Unit(0, 3), Unit(3, 5), Unit(0, 5, "NS", "x")], "starts or ends with space"),
        ([Unit(0, 2), Unit(3, 5)], "nests in no other"),
        ([Unit(0, 2), Unit(3, 5), Unit(0, 5)], "needs a relation"),
    ],
)
def test_units_must_form_a_tree(units, fault):
    with pytest.raises(ValueError, match=fault):
        Tree("ab cd", units)


def test_navigation_by_token_and_span():
    doc = spacy.blank("en")(TREE.text)
    doc._.rst_tree = TREE
    tree = doc._.rst_tree
    rained, harvest, sowed = doc[2], doc[5], doc[10]
    assert tree.edu_at(harvest).span == doc[4:8]
    assert tree.node_for(doc[5:11]).relation == "cause"
    assert tree.relation_between(sowed, rained).relation == "concession"
    assert tree.relation_between(harvest, doc[6]) is None
    with pytest.raises(ValueError, match="another text"):
        tree.edu_at(spacy.blank("en")("Something else")[1])


def test_heads_depth_and_salience():
    assert texts(TREE.root.head_edus) == ["the harvest was good"]
    assert TREE.root.satellite.head_edus == TREE.edus[3:]
    assert [edu.depth for edu in TREE.edus] == [2, 3, 3, 2, 2, 2]
    assert [edu.salience for edu in TREE.edus] == [0.5, 1, 0.5, 0.5, 0.5, 0.5]


def test_an_interrupted_unit_reads_whole():
    tree = build(("NN:same-unit", ("NS:elaboration", "The mill,", "which is old,"), "is busy."))
    first, aside, last = tree.edus
    assert first.whole_text == last.whole_text == tree.root.whole_text == "The mill, is busy."
    assert aside.parts == [aside]


@pytest.mark.parametrize(
    ("convention", "heads"),
    [("li", [2, 0, 2, 2, 4, 4]), ("chain", [2, 0, 2, 2, 4, 5]), ("hirao", [2, 0, 2, 2, 2, 2])],
)
def test_dependencies(convention, heads):
    found = TREE.to_dependencies(convention)
    assert [edu.head for edu in found] == heads
    assert (found[0].relation, found[0].nuclearity) == ("concession", "SN")
    assert found[5].relation == ("elaboration" if convention == "hirao" else "list")


def test_records_and_counts():
    records = TREE.to_records()
    assert " ".join(row["relation"] for row in records) == "elaboration concession cause list list"
    assert records[2]["nucleus"] == "the harvest was good"
    assert records[2]["satellite"] == "because we sowed early."
    counts = spacy_rst.count_relations([TREE, TREE.binarize(), None])
    assert counts == {"list": 4, "elaboration": 2, "concession": 2, "cause": 2}
    assert spacy_rst.count_relations(TREE)["list"] == 2


def test_explain(nlp):
    assert {label[3:] for label in nlp.get_pipe("rst_parser").labels} == set(GUM_RELATIONS)
    assert spacy_rst.explain("Concession") == GUM_RELATIONS["adversative-concession"]
    assert len(spacy_rst.explain("causal").splitlines()) == 2
    assert spacy_rst.explain("nonsense") is None


def test_a_deep_tree_costs_no_more_for_each_unit(monkeypatch):
    tree, steps, parent = chain(3000), [], Node.parent.fget
    monkeypatch.setattr(Node, "parent", property(lambda node: steps.append(1) or parent(node)))
    found = [(edu.depth, edu.salience, edu.whole_text) for edu in tree.edus]
    assert found[-1] == (2999, 1 / 3000, "w02999") and len(steps) < 10 * 3000
    lines = str(tree).splitlines()
    assert max(map(len, lines)) < 100 and lines[-1].strip() == "(2999)└─S w02999"
