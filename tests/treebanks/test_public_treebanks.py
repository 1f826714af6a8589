"""The readers against five public treebanks, and against what their makers derived from them."""

from xml.etree import ElementTree

import pytest

import spacy_rst
from spacy_rst import metrics
from spacy_rst.formats import WRITTEN
from spacy_rst.training.corpus import reference_doc
from spacy_rst.treebanks import layout
from spacy_rst.treebanks.loading import Loader
from spacy_rst.workflows.evaluation import parse_references
from spacy_rst.workflows.pipelines import load_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::spacy_rst.FormatWarning")


def structure(tree):
    """The labelled nodes by EDU numbers, whatever the spelling of the text."""
    first = {edu.start_char: n for n, edu in enumerate(tree.edus)}
    last = {edu.end_char: n for n, edu in enumerate(tree.edus)}
    return [(first[u.start], last[u.end], u.nuclearity, u.relation) for u in tree.units]


def by_name(folder, pattern):
    files = {path.name.partition(".")[0]: path for path in sorted(folder.glob(pattern))}
    assert files
    return files


@pytest.mark.parametrize("name", ["gum", "gcdt", "pcc", "persian", "microtexts"])
def test_every_file_keeps_its_text_and_round_trips(treebank, name, tmp_path):
    for path in by_name(treebank(name), "**/*.rs[34]").values():
        tree = spacy_rst.read(path)
        segments = ElementTree.fromstring(path.read_bytes().strip()).iter("segment")
        assert tree.text.split() == " ".join(s.text or "" for s in segments).split(), path
        for suffix in WRITTEN:
            spacy_rst.write(tree, tmp_path / f"copy.{suffix}")
            assert spacy_rst.read(tmp_path / f"copy.{suffix}") == tree, (path, suffix)


@pytest.mark.parametrize(("name", "pattern"), [("gum", "rst/lisp_binary/*"), ("gcdt", "**/*.dis")])
def test_binary_trees_equal_the_treebanks_own(treebank, name, pattern):
    theirs = by_name(treebank(name), pattern)
    for key, path in by_name(treebank(name), "**/*.rs[34]").items():
        ours = spacy_rst.read(path).binarize()
        assert structure(ours) == structure(spacy_rst.read(theirs[key])), key


@pytest.mark.parametrize(("name", "differing"), [("gum", []), ("gcdt", ["gcdt_bio_higuchi"])])
def test_dependencies_equal_the_treebanks_own(treebank, name, differing, tmp_path):
    def links(path):
        rows = (line.split("\t") for line in path.read_text().split("\n") if line.strip())
        return [(row[6], row[7].lower()) for row in rows]

    theirs, found = by_name(treebank(name), "**/*.rsd"), []
    for key, path in by_name(treebank(name), "**/*.rs[34]").items():
        spacy_rst.write(spacy_rst.read(path), tmp_path / "ours.rsd")
        found += [key] if links(tmp_path / "ours.rsd") != links(theirs[key]) else []
    assert found == differing  # docs/formats.md says why.


@pytest.mark.parametrize("name", ["gum", "gcdt"])
def test_every_dis_and_rsd_file_reads(treebank, name):
    paths = [*treebank(name).rglob("*.dis"), *treebank(name).rglob("*.rsd")]
    assert paths
    for path in paths:
        text = path.read_text()
        edus = text.count("(text _!") if path.suffix == ".dis" else len(text.strip().split("\n"))
        assert len(spacy_rst.read(path).edus) == edus, path


def test_gum_converts_without_reddit(treebank, rst, tmp_path):
    report = rst("convert", treebank("gum"), tmp_path, "--to", "spacy").stderr
    rows = [line.split()[:2] for line in report.splitlines()]
    assert all(row in rows for row in (["train", "177"], ["dev", "30"], ["test", "30"]))
    assert "18 × skipped: underscores stand in place of its text" in report


@pytest.mark.parametrize(
    ("model", "floor"),
    [("en", 0.38), ("en-large", 0.38), ("en-fast", 0.32), ("en-tiny", 0.29), ("xx", 0.35)],
)
def test_each_shipped_model_stays_above_its_floor(treebank, model, floor):
    gum = layout.find(treebank("gum"))
    layout.read_splits(gum)
    dev = [doc for doc in gum.documents if doc.split == "dev" and "reddit" not in doc.name][::10]
    nlp, parser = load_pipeline(model, "en", {})
    golds = [reference_doc(nlp, Loader().load(doc, lambda cause: None)) for doc in dev]
    scores = metrics.score(parse_references(nlp, parser, golds, gold_edus=False))
    assert scores["segmentation"]["all"] > (0.91 if model == "en-tiny" else 0.93)
    assert scores["parseval"]["fine"]["micro"]["full"] > floor
    assert scores["confidence"]["calibration_error"] < 0.1
