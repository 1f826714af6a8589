import re
from pathlib import Path

import pytest
from trees import HARVEST, build, chain

from benchmarks.gum import read_splits
from scripts.fit_summary import fit
from spacy_rst.applications.ranking import shipped_weights

TREE = build(HARVEST, sentences=True)
LIMITS = Path(__file__).with_name("limits.txt").read_text(encoding="utf-8").splitlines()[1:]


def texts(spans):
    return [span.text for span in spans]


def summaries(tree, **options):
    """The summary at every budget, each once."""
    budgets = range(len(tree.text) // 2)
    return list(
        dict.fromkeys(" ".join(texts(tree.summary(max_tokens=n, **options))) for n in budgets)
    )


@pytest.mark.parametrize("marked", LIMITS)
def test_no_budget_keeps_a_claim_and_drops_its_limit(nlp, marked):
    claims, limits = re.findall(r"\{(.*?)\}", marked), re.findall(r"\[(.*?)\]", marked)
    text = re.sub(r"[][{}]", "", marked)
    for whole in (text, f"The week was quiet. {text}\n\nMore news follows."):
        found = ["".join(each.split()) for each in summaries(nlp(whole)._.rst_tree)]
        with_claim = [s for s in found if any(claim.replace(" ", "") in s for claim in claims)]
        assert with_claim and all(l.replace(" ", "") in s for s in with_claim for l in limits)  # noqa: E741


def test_an_aside_may_go_and_a_reason_without_commas_stays():
    assert summaries(build(HARVEST[1], sentences=True)) == [
        "",
        "the harvest was good because we sowed early.",
        "Although it rained, the harvest was good because we sowed early.",
    ]
    mill = build(("NN:same-unit", ("NS:elaboration", "The mill,", "which is old,"), "is busy."))
    assert summaries(mill) == ["", "The mill, is busy.", mill.text]


@pytest.mark.parametrize("label", ["SN:attribution-positive", "SN:contingency-condition"])
def test_a_limit_reaches_over_sentences(label):
    inner = (label, "Suppose so.", ("NN:joint-list", "Cats fly.", "Dogs sing."))
    for summary in summaries(build(("SN:attribution", "Ann wrote this.", inner), sentences=True))[
        1:
    ]:
        assert summary.startswith("Ann wrote this. Suppose so.")


def test_whole_sentences():
    sentences = texts(TREE.root.children)
    assert set(summaries(TREE, sentences=True)) <= {"", *sentences, TREE.text}
    assert texts(TREE.summary(max_tokens=100, sentences=True)) == sentences
    assert texts(TREE.summary(max_tokens=100)) == texts(TREE.edus)
    with pytest.raises(ValueError, match="no sentences"):
        build(HARVEST).summary(max_tokens=12, sentences=True)


def test_a_length_of_ones_own():
    for budget in range(len(TREE.text) + 1):
        assert len(" ".join(texts(TREE.summary(max_tokens=budget, length=len)))) <= budget
    assert texts(TREE.summary(max_tokens=len(TREE.text), length=len)) == texts(TREE.edus)


def test_no_marker_and_no_code_is_a_summary(nlp):
    tree = build(("NN:joint-list", "1.", "*\n\n", "(b)\n\n", "The mill is busy."))
    assert summaries(tree) == ["", "The mill is busy."]
    doc = nlp.make_doc("```\nmake\n```\n\nThe mill is very busy today.")
    (tree,) = nlp.get_pipe("rst_parser").predict([doc], markup="markdown")
    assert summaries(tree) == ["", "The mill is very busy today."]


def test_a_deep_tree():
    assert len(chain(5000).summary(max_tokens=2)) == 2
    nested = chain(500).relabel({"elaboration": "attribution"})
    assert len(nested.summary(max_tokens=500)) == 500


def test_the_shipped_ranker_is_the_one_that_its_script_fits(treebank):
    assert fit(read_splits(treebank("gum"), "train")) == pytest.approx(shipped_weights(), abs=1e-3)


@pytest.mark.parametrize("markup", [None, "markdown"])
@pytest.mark.parametrize(
    ("lead", "rest"),
    [
        ("Do none of these things while it runs:", "- Open the valve.\n\n- Remove the cover."),
        ("The leaflet makes a false claim:", "> Bats are blind."),
        ("## Never do this", "Mix the two acids."),
    ],
)
def test_a_lead_in_comes_with_what_it_governs(nlp, lead, rest, markup):
    (tree,) = nlp.get_pipe("rst_parser").predict([nlp.make_doc(f"{lead}\n\n{rest}")], markup=markup)
    assert all(summary.startswith(lead) for summary in summaries(tree)[1:])
