"""Files as other people's tools write them."""

import shutil
from pathlib import Path

import pytest
from trees import build, shape

import spacy_rst
from spacy_rst.formats import FORMATS
from spacy_rst.tree.relations import GUM_RELATIONS, rstdt_class

FILES = Path(__file__).parent / "files"


def test_disrpt_marks_on_ranges_and_short_lines():
    assert spacy_rst.read_segmentation(FILES / "mwt_mark.conllu")["a"].edu_starts == [0, 2]
    assert spacy_rst.read_segmentation(FILES / "nine_columns.conllu")["a"].edus == ["We left ."]


@pytest.mark.parametrize(
    ("name", "label", "parts", "warning"),
    [
        ("multinuc_on_segment", "NN:list", 2, "points at a segment"),
        ("schema", "NN:Note", 3, "schema 'Note'"),
        ("schema_repeat", "NN:Note", 3, "schema 'Note'"),
    ],
)
def test_equal_parts(name, label, parts, warning):
    with pytest.warns(spacy_rst.FormatWarning, match=warning):
        found, *children = shape(spacy_rst.read(FILES / f"{name}.rs3"))
    assert (found, len(children)) == (label, parts)


def test_rs2_is_read_alone_and_in_a_folder(rst, here):
    expected = build(("NS:cause", "We left", "because it rained."))
    assert spacy_rst.read(FILES / "old_rsttool.rs2") == expected
    Path("in").mkdir()
    Path("in/a.RS2").write_text(
        "<RST><header><relations><REL name=list type=multinuc></relations></header><body>"
        "<segment id=1 parent=3 relname='list'>x=1 & y</segment><group id=3 type=multinuc>"
        '<segment id=2 parent=3 relname="list">z &amp; w</segment></body></RST>'
    )
    rst("convert", "in", "out", "--to", "rs3")
    assert shape(spacy_rst.read("out/a.rs3")) == ("NN:list", "x=1 & y", "z & w")
    with pytest.raises(spacy_rst.FormatError, match="Write rs3"):
        spacy_rst.write(expected, "a.rs2")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("trailing_line", "line 7 is a stray line"), ("half_annotated", "contiguous")],
)
def test_a_refusal_names_the_cause(name, cause):
    with pytest.raises(spacy_rst.FormatError, match=cause):
        spacy_rst.read(FILES / f"{name}.rs3")


def test_splits_by_prefix_and_by_hash(rst, here):
    report = rst("convert", FILES / "prefix_splits", "out", "--to", "spacy").stderr
    counts = [line.split()[:2] for line in report.splitlines()[1:4]]
    assert counts == [["train", "4"], ["dev", "1"], ["test", "2"]] and "hash" not in report
    shutil.copytree(FILES / "prefix_splits", "plain")
    Path("plain/dev.e.rs3").rename("plain/e.rs3")
    assert "a hash of the names" in rst("convert", "plain", "out2", "--to", "spacy").stderr


def test_gum_relations_map_to_the_classes_of_rstdt():
    classes = {relation: rstdt_class(relation) for relation in GUM_RELATIONS}
    assert len(set(classes.values())) == 17  # All but Comparison.
    assert classes["joint-sequence"] == "Temporal" and classes["joint-list"] == "Joint"
    assert classes["purpose-attribute"] == "Elaboration" and classes["same-unit"] == "Same-Unit"


def test_scoring_across_inventories_says_so(rst, here):
    for name, relation in (("a", "cause"), ("b", "reason")):
        spacy_rst.write(build((f"NS:{relation}", "We left", "as it rained.")), f"{name}.rs3")
    assert "inventories differ" in rst("evaluate", "a.rs3", "b.rs3").stderr
    assert "inventories differ" not in rst("evaluate", "a.rs3", "a.rs3").stderr


def test_nan_is_no_confidence(here):
    spacy_rst.write(build(("NS:cause", "We left", "as it rained.")), "a.json")
    path = Path("a.json")
    path.write_text(path.read_text().replace('"confidence": null', '"confidence": NaN'))
    with pytest.raises(spacy_rst.FormatError, match="a.json: .* confidence nan"):
        spacy_rst.read(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_empty_file_is_named_as_such(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_text("\n")
    with pytest.raises(spacy_rst.FormatError, match="the file is empty"):
        spacy_rst.read(tmp_path / f"a.{suffix}")
