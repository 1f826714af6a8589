import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from spacy.vocab import Vocab
from trees import HARVEST, TREEBANK, build, shape

import spacy_rst
from spacy_rst.training.corpus import read_docs


def write_all(folder, suffix="rs3", shapes=TREEBANK):
    for name, item in shapes.items():
        spacy_rst.write(
            build(item).with_text(" ".join(build(item).text.split())), f"{folder}/{name}.{suffix}"
        )


def docs(path):
    return list(read_docs(Path(path), Vocab()))


def test_a_folder_converts_with_a_summary_and_overwrites_nothing(rst, here):
    write_all("in")
    assert "all 3 14 4" in " ".join(rst("convert", "in", "out", "--to", "dis").stderr.split())
    assert shape(spacy_rst.read("out/harvest.dis")) == HARVEST
    assert "--overwrite" in rst("convert", "in", "out", "--to", "dis", status=1).stderr
    rst("convert", "out/harvest.dis", "one.rsd")
    assert shape(spacy_rst.read("one.rsd")) == HARVEST


def test_copies_and_scores_beside_the_trees_hide_nothing(rst, here):
    write_all("in")
    rst("convert", "in", "in/dis", "--to", "dis")
    write_all("in", shapes={"harvest": ("NS:mended", *HARVEST[1:])})
    rst("evaluate", "in", "in/dis", "-o", "in/scores.json")
    assert json.loads(Path("in/scores.json").read_text())["parseval"]["fine"]["micro"]["full"] < 1
    assert "no tree (scores.json)" in rst("convert", "in", "out", "--to", "json").stderr
    assert len(list(Path("out").iterdir())) == 3
    assert spacy_rst.read("out/harvest.json").root.relation == "mended"


def test_trees_outside_the_folder_that_is_read_are_listed(rst, here):
    write_all("in/rs3")
    write_all("in/later", shapes={"new": HARVEST})
    assert "the one folder that is read (new)" in rst("convert", "in", "all.spacy").stderr


def test_files_that_are_named_one_by_one_are_split_like_their_folder(rst, here):
    write_all("in")
    rst("convert", "in", "folder", "--to", "spacy")
    rst("convert", *Path("in").iterdir(), "files", "--to", "spacy")
    for name in ("train.spacy", "dev.spacy", "test.spacy"):
        assert [d.text for d in docs(f"files/{name}")] == [d.text for d in docs(f"folder/{name}")]


def test_evaluate_says_what_it_cannot_do_or_does_unasked(rst, here):
    write_all("in", shapes=dict.fromkeys("ab", ("NS:reason", "We left", "as it rained.")))
    assert "training ones too" in rst("evaluate", "in").stderr
    assert "explanation" in rst("evaluate", "in", "--relations", "rstdt", "--by-relation").stdout
    assert "one split" in rst("evaluate", "a.spacy", "--split", "dev", status=1).stderr


def test_finding_nothing_fails(rst, here):
    assert "Found no usable tree" in rst("convert", ".", "out", "--to", "spacy", status=1).stderr


def test_a_malformed_file_stops_the_conversion_unless_it_is_skipped(rst, here):
    write_all("in")
    Path("in/bad.rs3").write_text("<rst>")
    assert "bad.rs3: line 1" in rst("convert", "in", "out", "--to", "json", status=1).stderr
    assert not Path("out").exists()
    report = rst("convert", "in", "out", "--to", "json", "--skip-invalid").stderr
    assert "1 × skipped: malformed (bad)" in report and len(list(Path("out").iterdir())) == 3


def test_a_documents_split_follows_from_its_name(rst, here):
    def splits(count):
        write_all("in", shapes={f"d{n}": ("NS:x", f"Text {n}", "ends.") for n in range(count)})
        rst("convert", "in", "out", "--to", "spacy", "--overwrite")
        return {doc.text: path.stem for path in Path("out").iterdir() for doc in docs(path)}

    few, many = splits(40), splits(60)
    assert set(few.values()) == {"train", "dev", "test"} and len(many) == 60
    assert few.items() <= many.items()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_splits_are_read_from_a_list(rst, here, newline):
    write_all("in")
    listing = "\ufeff# Splits\n\n## Train\n* FERRY\n## dev\n- kitchen\n## test\n* harvest\n"
    Path("in/splits.md").write_text(listing, newline=newline)
    rst("convert", "in", "out", "--to", "spacy")
    starts = [docs(f"out/{split}.spacy")[0][1].text for split in ("train", "dev", "test")]
    assert starts == ["ferry", "bread", "it"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_raw_text_and_sentences_come_from_the_treebank(rst, here, newline):
    write_all("in", shapes={"a": ("NS:x", "I do n't know , Dr. Who", ("NS:y", "Ask", "me ."))})
    Path("in/dep").mkdir()
    Path("in/dep/a.conllu").write_text(
        "# newpar\n# text = I don't know, Dr. Who\n\n# newpar\n# text = Ask me.\n", newline=newline
    )
    rst("convert", "in", "all.spacy")
    (doc,) = docs("all.spacy")
    assert doc.text == "I don't know, Dr. Who\n\nAsk me."
    assert [sentence.text.strip() for sentence in doc.sents] == ["I don't know, Dr. Who", "Ask me."]
    rst("convert", "in", "tokenised.spacy", "--text", "tree")
    assert docs("tokenised.spacy")[0].text == "I do n't know , Dr. Who Ask me ."


@pytest.mark.parametrize(("way", "edus"), [("keep", [3, 6]), ("drop", [2, 6]), ("skip", [6])])
def test_a_title_that_is_not_attached(rst, here, way, edus):
    write_all("in", shapes={"a": ("NN:unattached", "Title", ("NS:x", "b", "c")), "b": HARVEST})
    rst("convert", "in", "all.spacy", "--unattached", way)
    assert [len(doc._.rst_edus) for doc in docs("all.spacy")] == edus


def test_one_folder_is_scored_against_another(rst, here):
    write_all("gold")
    write_all("other", "dis", {**TREEBANK, "harvest": ("NS:detail", *HARVEST[1:])})

    def full(*options):
        rst("evaluate", "gold", "other", "-o", "scores.json", "--overwrite", *options)
        return json.loads(Path("scores.json").read_text())["parseval"]["fine"]["micro"]["full"]

    assert full("--confusion", "matrix.svg", "--by-relation") == pytest.approx(10 / 11)
    assert "detail" in "".join(ElementTree.parse("matrix.svg").getroot().itertext())
    Path("map.json").write_text('{"Detail": "elaboration"}')
    assert full("--relations", "map.json") == 1
    Path("other/ferry.dis").unlink()
    for sides in (("gold", "other"), ("other", "gold")):
        assert "other lacks 1 of the other side's" in rst("evaluate", *sides, status=1).stderr


def test_a_model_is_scored_from_raw_text_or_given_edus(rst, here):
    write_all("gold", shapes={"a": ("NS:causal-cause", "We", "left because it rained.")})
    for options, segmentation in (([], 0), (["--gold-edus"], 1)):
        rst("evaluate", "gold", "-o", "scores.json", "--overwrite", *options)
        assert json.loads(Path("scores.json").read_text())["segmentation"]["all"] == segmentation
