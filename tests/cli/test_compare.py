import json
from pathlib import Path

import pytest
from trees import build

import spacy_rst
from spacy_rst.metrics.agreement import kappa

FIRST = ("NS:cause", ("SN:x", "a b", "c"), ("NN:list", "d", "<e> f"))
SECOND = ("NS:reason", ("SN:x", "a b", "c"), ("NN:list", ("NS:y", "d", "<e>"), "f"))


def test_kappa_on_a_worked_table():
    pairs = [(1, 1)] * 20 + [(1, 0)] * 5 + [(0, 1)] * 10 + [(0, 0)] * 15
    assert kappa(pairs) == {"decisions": 50, "agreement": 0.7, "kappa": pytest.approx(0.4)}
    assert kappa([(1, 1)])["kappa"] is kappa([])["kappa"] is None


def test_two_analyses_of_one_text(rst, here):
    spacy_rst.write(build(FIRST), "a/one.rs3")
    spacy_rst.write(build(SECOND), "b/other name.dis")
    spacy_rst.write(build(("NS:x", "Only", "here")), "b/extra.rs3")
    result = rst("compare", "a", "b", "-o", "figures.json")
    assert "lacks its text" in result.stderr
    assert [line.split("\t")[1:4] for line in result.stdout.splitlines()[:3]] == [
        ["label", "A: NS:cause, EDUs 1–4", "B: NS:reason, EDUs 1–5"],
        ["span", "A: no such node", "B: NS:y, EDUs 3–4"],
        ["boundary", "A: no boundary", "B: starts EDU 5"],
    ]
    figures = json.loads(Path("figures.json").read_text())["agreement"]
    # Of five gaps, both take three and leave one.
    assert figures["boundaries"]["kappa"] == pytest.approx((0.8 - 0.56) / 0.44)
    assert figures["relation"]["agreement"] == pytest.approx(2 / 3)
    rst("compare", "a", "b", "-o", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("&lt;e&gt;") > 2 and "<e>" not in page


def test_two_corpora(rst, here):
    for n in range(20):
        spacy_rst.write(build(("NS:cause", f"a{n}", ("NS:x", "b", "c"))), f"a/{n}.rs3")
        relation = "NS:cause" if n % 2 else "NS:x"
        spacy_rst.write(build((relation, f"d{n}", ("NS:x", "e", "f"))), f"b/{n}.rs3")
    assert "different texts" in rst("compare", "a", "b", "-o", "rates.json").stderr
    first, second, gap = json.loads(Path("rates.json").read_text())["rates"]["cause"]
    assert first == {"value": 0.5, "low": 0.5, "high": 0.5}
    # Half of a binomial share of 20 draws, which lies from 6 to 14 in 95% of cases.
    assert second == pytest.approx({"value": 0.25, "low": 0.15, "high": 0.35}, abs=0.026)
    assert gap["value"] == -0.25 and gap["high"] < 0
