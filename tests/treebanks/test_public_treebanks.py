"""The readers against five public treebanks, and against what their makers derived from them."""

from xml.etree import ElementTree

import pytest

import spacy_rst
from spacy_rst.formats import FORMATS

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
def test_every_file_keeps_its_text_and_round_trips(treebanks, name, tmp_path):
    for path in by_name(treebanks / name, "**/*.rs[34]").values():
        tree = spacy_rst.read(path)
        segments = ElementTree.fromstring(path.read_bytes().strip()).iter("segment")
        assert tree.text.split() == " ".join(s.text or "" for s in segments).split(), path
        for suffix in FORMATS:
            spacy_rst.write(tree, tmp_path / f"copy.{suffix}")
            assert spacy_rst.read(tmp_path / f"copy.{suffix}") == tree, (path, suffix)


@pytest.mark.parametrize(("name", "pattern"), [("gum", "rst/lisp_binary/*"), ("gcdt", "**/*.dis")])
def test_binary_trees_equal_the_treebanks_own(treebanks, name, pattern):
    theirs = by_name(treebanks / name, pattern)
    for key, path in by_name(treebanks / name, "**/*.rs[34]").items():
        ours = spacy_rst.read(path).binarize()
        assert structure(ours) == structure(spacy_rst.read(theirs[key])), key


@pytest.mark.parametrize(("name", "differing"), [("gum", []), ("gcdt", ["gcdt_bio_higuchi"])])
def test_dependencies_equal_the_treebanks_own(treebanks, name, differing, tmp_path):
    def links(path):
        rows = (line.split("\t") for line in path.read_text().split("\n") if line.strip())
        return [(row[6], row[7].lower()) for row in rows]

    theirs, found = by_name(treebanks / name, "**/*.rsd"), []
    for key, path in by_name(treebanks / name, "**/*.rs[34]").items():
        spacy_rst.write(spacy_rst.read(path), tmp_path / "ours.rsd")
        found += [key] if links(tmp_path / "ours.rsd") != links(theirs[key]) else []
    assert found == differing  # docs/formats.md says why.


def test_every_dis_and_rsd_file_reads(treebanks):
    for path in [*treebanks.rglob("*.dis"), *treebanks.rglob("*.rsd")]:
        text = path.read_text()
        edus = text.count("(text _!") if path.suffix == ".dis" else len(text.strip().split("\n"))
        assert len(spacy_rst.read(path).edus) == edus, path


def test_gum_converts_without_reddit(treebanks, rst, tmp_path):
    report = rst("convert", treebanks / "gum", tmp_path, "--to", "spacy").stderr
    rows = [line.split()[:2] for line in report.splitlines()]
    assert all(row in rows for row in (["train", "177"], ["dev", "30"], ["test", "30"]))
    assert "18 × skipped: underscores stand in place of its text" in report
