"""Links, search, relabelling and their tables."""

import csv
import io
from pathlib import Path

import pytest
from trees import HARVEST, build

import spacy_rst
from spacy_rst import metrics

SAMPLE = Path(__file__).parent.parent / "formats/files/signals.rs4"


def said(links):
    return [{role: side.text for role, side in link.roles.items()} for link in links]


@pytest.mark.parametrize(
    ("label", "kind", "roles"),
    [
        ("NS:causal-cause", "cause", [("cause", "b"), ("effect", "a")]),
        ("SN:causal-cause", "cause", [("cause", "a"), ("effect", "b")]),
        ("NS:causal-result", "cause", [("cause", "a"), ("effect", "b")]),
        ("SN:Causal-Result", "cause", [("cause", "b"), ("effect", "a")]),
        ("NS:explanation-evidence", "reason", [("claim", "a"), ("reason", "b")]),
        ("SN:explanation-motivation", "reason", [("claim", "b"), ("reason", "a")]),
        ("NS:contingency-condition", "condition", [("condition", "b"), ("outcome", "a")]),
        ("SN:purpose-goal", "purpose", [("action", "b"), ("goal", "a")]),
        ("SN:adversative-concession", "contrast", [("first", "a"), ("second", "b")]),
        ("NS:adversative-antithesis", "contrast", [("first", "a"), ("second", "b")]),
        ("NN:adversative-contrast", "contrast", [("first", "a"), ("second", "b")]),
        ("NS:attribution-positive", "attribution", [("source", "b"), ("content", "a")]),
        ("SN:attribution-negative", "attribution", [("source", "a"), ("content", "b")]),
    ],
)
def test_roles_are_the_right_way_round(label, kind, roles):
    tree = build((label, "a", "b"))
    (link,) = tree.links(kind, min_confidence=0.9)
    assert list(said([link])[0].items()) == roles
    assert (link.node, link.confidence, link.negated) == (tree.root, None, "negative" in label)


def test_links_come_in_text_order():
    cause = ("NS:causal-cause", "a", "b")
    tree = build(("SN:contingency-condition", cause, ("NN:adversative-contrast", "c", "d", "e")))
    assert [link.kind for link in tree.links()] == ["cause", "condition", "contrast", "contrast"]
    assert not build(("NS:purpose-attribute", "a", "b")).links()
    with pytest.raises(ValueError, match="cause, reason, condition"):
        tree.links("causes")


@pytest.mark.parametrize("marks", ['""', "“”", "‘’", "''", "«»"])
def test_a_quotation_that_goes_on_is_given_to_its_speaker(marks):
    def speakers(speech, rest):
        def quoted(item):
            if isinstance(item, str):
                return item.replace("<", marks[0]).replace(">", marks[1])
            return tuple(map(quoted, item))

        tree = build(quoted(("NN:joint-other", speech, rest)))
        starts = [
            edu.start_char for edu in tree.edus if edu.text[0] == marks[0] or edu.text[0].isupper()
        ]
        links = spacy_rst.Tree(tree.text, tree.units, sentence_starts=starts).links("attribution")
        return [(each["source"][:8], each["content"].strip(marks)) for each in said(links)]

    first = ("NS:attribution-positive", "<We didn't go,>", ("NS:x", "said Ann,", "who leads us."))
    own = [("said Ann", "We didn't go,")]
    more = ("NN:joint-list", "<It rained.", "It's cold.>")
    assert speakers(first, more) == [*own, ("said Ann", "It rained. It's cold.")]
    reply = ("NS:attribution-positive", "<I did,>", "said Bo.")
    assert speakers(first, reply) == [*own, ("said Bo.", "I did,")]
    assert speakers(first, ("NN:x", "Bo frowned.", "<I did.>")) == own
    assert speakers(("NS:attribution-positive", "<We didn't go,>", "said Ann.\n\n"), more) == own
    assert speakers(first, ("NN:x", "<Hamlet>", "was on.")) == own


def test_another_inventory_is_mapped_onto_the_kinds():
    tree = build(HARVEST)
    with pytest.warns(UserWarning, match="relabel"):
        assert tree.links() == []
    assert said(tree.relabel({"Cause": "causal-cause"}).links()) == [
        {"cause": "because we sowed early.", "effect": "the harvest was good"}
    ]


def test_relabelling_keeps_signals_and_renames_edges_and_the_inventory():
    tree = spacy_rst.read(SAMPLE)
    classes, rstdt = tree.relabel("classes"), tree.relabel("RSTDT")
    assert [node.relation for node in classes.nodes()] == ["attribution", "causal", "joint"]
    assert "SN:Cause" in rstdt.labels and rstdt.secondary_edges[0].relation == "Cause"
    assert rstdt.root.signals == tree.root.signals != ()
    with pytest.raises(ValueError, match="'classes', 'rstdt' or a dict"):
        tree.relabel("coarse")


@pytest.mark.filterwarnings("error")
def test_relations_take_several_names_and_filters():
    def found(*names, **filters):
        return [node.relation.split("-")[0] for node in tree.relations(*names, **filters)]

    tree = spacy_rst.read(SAMPLE)
    assert found("list", "causal") == found(["list", "causal"]) == ["causal", "joint"]
    assert found(name="cause") == found(nuclearity="ns") == found(signal="Because") == ["causal"]
    assert found(signal="dm") == ["causal", "joint"] and found([]) == found("concession") == []
    units = [u._replace(confidence=u.relation and n / 10) for n, u in enumerate(tree.units)]
    tree = spacy_rst.Tree(tree.text, units)
    assert found(min_confidence=0.2) == ["causal", "joint"]


@pytest.mark.parametrize(("name", "hint"), [("concesion", "'concession'"), ("reason", r"links\(")])
def test_an_unknown_relation_gets_the_nearest(name, hint):
    with pytest.warns(UserWarning, match=hint) as caught:
        assert spacy_rst.read(SAMPLE).relations(name) == []
    assert caught[0].filename == __file__


def test_records():
    tree = spacy_rst.read(SAMPLE)
    root, cause, *_ = tree.to_records()
    assert (root["relation_class"], root["right_head"]) == ("attribution", "we stayed")
    assert root["signals"] == "layout | attribution_source: The captain"
    assert (cause["connectives"], cause["within_sentence"]) == ("because", None)
    _, link = tree.to_records(links=True, heads=True)
    assert (link["first_role"], link["first"]) == ("cause", "because both the wind rose ,")
    records = build(HARVEST, sentences=True).to_records()
    assert [record["within_sentence"] for record in records] == [False, *[True] * 4]


def test_gold_and_parsed_trees_reach_the_tables(rst, here):
    def rows(text):
        return list(csv.DictReader(io.StringIO(text)))

    rst("convert", SAMPLE, "links.csv", "--links")
    rst("convert", SAMPLE, "classes.csv", "--relations", "classes")
    assert [row["kind"] for row in rows(Path("links.csv").read_text())] == ["attribution", "cause"]
    assert rows(Path("classes.csv").read_text())[1]["relation"] == "causal"
    text = "The app crashed, so I removed it."
    (link,) = rows(rst("parse", "-", "-f", "csv", "--links", stdin=text).stdout)
    assert (link["kind"], link["first"], link["connectives"]) == ("cause", "The app crashed,", "so")
    assert rst("parse", "-", "--relations", "rstdt", stdin=text).stdout.startswith("[Cause]")


def test_a_link_is_right_by_its_kind_and_its_heads():
    def scores(shape):
        return metrics.score([(gold, build(shape))])["links"]["every"]["all"]

    gold = build(("NS:causal-cause", ("NS:x", "a b", "c"), ("NS:purpose-goal", "d", "e")))
    other = ("SN:causal-result", ("NS:x", "a", "b c"), ("NS:causal-cause", "d", "e"))
    assert scores(other) == {"p": 0.5, "r": 0.5, "f": 0.5, "gold": 2}
    assert scores(("NS:x", ("NS:causal-cause", ("NS:x", "a b", "c"), "d"), "e"))["p"] == 1
    assert scores(("NS:causal-cause", ("SN:x", "a b", "c"), "d e"))["f"] == 0


def test_signals_are_scored_by_words_and_on_their_nodes(tmp_path):
    text = SAMPLE.read_text().replace('tokens="7,15"', 'tokens="15,16"')
    (tmp_path / "a.rs4").write_text(text.replace('<signal source="8"', '<signal source="1"'))
    scores = metrics.score([(spacy_rst.read(SAMPLE), spacy_rst.read(tmp_path / "a.rs4"))])[
        "signals"
    ]
    assert scores["dm/dm"]["f"] == pytest.approx(2 / 3)
    assert scores["dm on its node"]["f"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("kind", [None, "cause"])
@pytest.mark.parametrize("mapping", ["classes", "rstdt"])
def test_classes_lose_no_link_in_silence(rst, here, kind, mapping):
    with pytest.warns(UserWarning, match="fine relations"):
        spacy_rst.read(SAMPLE).relabel(mapping).links(kind)
    refusal = rst("convert", SAMPLE, "a.csv", "--links", "--relations", mapping, status=1)
    assert "fine relations" in refusal.stderr
