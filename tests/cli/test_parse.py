import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from trees import HARVEST, build

import spacy_rst
from spacy_rst.workflows.jobs import worker

FIRST, SECOND = "We left because it rained.", "Although it was late, we baked again."


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_file_and_standard_input(rst, here, nlp):
    Path("a.txt").write_text(f"\ufeff{FIRST}\r\n")
    assert rst("parse", "a.txt").stdout == f"{nlp(FIRST)._.rst_tree}\n"
    (found,) = lines(rst("parse", "-", "--format", "json", stdin=FIRST).stdout)
    assert [edu["text"] for edu in found["edus"]] == ["We left", "because it rained."]


@pytest.mark.parametrize("to", worker.FORMATS)
def test_a_folder_becomes_a_folder_in_every_format(rst, here, to):
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/a.txt").write_text(FIRST)
    rst("parse", "in", "-o", "out", "-f", to)
    (path,) = Path("out/deep").iterdir()
    if to == "spacy":
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

        assert next(DocBin().from_disk(path).get_docs(Vocab()))._.rst_tree.text == FIRST
    else:
        assert "rained" in path.read_text()
    assert "exists" in rst("parse", "in", "-o", "out", "-f", to, status=1).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl([{"id": "007", "text": FIRST}, {"id": "b", "text": SECOND}])),
        ("a.json", json.dumps([{"ID": "007", "Text": FIRST}, {"ID": "b", "Text": SECOND}])),
        ("a.csv", f'id,text\n007,{FIRST}\nb,"{SECOND}"\n'),
        ("A.CSV", f"\ufeffMy survey\r\n\r\n ID ;Text\r\n007;{FIRST}\r\n;\r\nb;{SECOND}\r\n"),
        ("a.tsv", f"text\tid\n{FIRST}\t007\n{SECOND}\tb"),
    ],
)
def test_tables_keep_their_ids(rst, here, name, content):
    Path(name).write_text(content, newline="")
    found = lines(rst("parse", name, "-f", "jsonl").stdout)
    assert [(row["id"], row["text"]) for row in found] == [("007", FIRST), ("b", SECOND)]


@pytest.mark.parametrize(
    "texts",
    [
        ['"It was bad.', "Fine day.", 'It is 12"', "Last."],
        ['"It was bad.', "Fine day."],
        ['"Never again," she said.', "Fine day."],
    ],
)
def test_a_quote_is_text_in_a_tsv_that_quotes_nothing(rst, here, texts):
    Path("a.tsv").write_text("id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts)))
    assert [row["text"] for row in lines(rst("parse", "a.tsv", "-f", "jsonl").stdout)] == texts


def test_a_quoted_cell_may_span_lines_and_an_open_quote_names_the_lines_that_it_took(rst, here):
    Path("a.tsv").write_text('id\ttext\n1\t"One.\n\nA ""two""."\n')
    assert lines(rst("parse", "a.tsv", "-f", "jsonl").stdout)[0]["text"] == 'One.\n\nA "two".'
    Path("a.csv").write_text('id,text\n1,"One.\n2,Two.\n3,Three.\n')
    assert "row 1 (lines 2-4): its quotes" in rst("parse", "a.csv", status=1).stderr


def test_files_of_one_name_get_ids_that_differ(rst, here):
    for name in ("old/report.txt", "new/report.txt", "new/report.md"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(FIRST)
    found = lines(rst("parse", "old", "new", "-f", "jsonl").stdout)
    assert [row["id"] for row in found] == ["old/report", "new/report.md", "new/report.txt"]


@pytest.mark.parametrize("output", ["in/out", "in/out.csv"])
def test_the_output_is_never_read_as_input(rst, here, output):
    Path("in").mkdir()
    Path("in/a.txt").write_text(FIRST)
    rst("parse", "in", "-o", output)
    first = {path: path.read_bytes() for path in here.rglob("*.*")}
    rst("parse", "in", "-o", output, "--overwrite")
    assert {path: path.read_bytes() for path in here.rglob("*.*")} == first


@pytest.mark.parametrize("path", [".", "a.txt"])
def test_an_input_is_never_replaced(rst, here, path):
    Path("a.txt").write_text(FIRST)
    assert (
        "an input" in rst("parse", path, "-o", path, "-f", "tree", "--overwrite", status=1).stderr
    )
    assert Path("a.txt").read_text() == FIRST


def test_jsonl_is_read_back(rst, here, nlp):
    Path("a.jsonl").write_text(jsonl([{"id": 7, "text": FIRST}, {"id": "none", "text": ""}]))
    rst("parse", "a.jsonl", "-o", "out.jsonl")
    assert dict(spacy_rst.read_jsonl("out.jsonl")) == {7: nlp(FIRST)._.rst_tree, "none": None}
    with pytest.raises(spacy_rst.FormatError, match=r"a\.jsonl, line 1: .* no valid 'edus'"):
        list(spacy_rst.read_jsonl("a.jsonl"))
    assert "read_jsonl" in rst("convert", "out.jsonl", "a.rs3", status=1).stderr


def test_a_text_that_gives_no_row_and_half_a_character_are_reported(rst, here):
    Path("a.jsonl").write_text(jsonl([{"text": "Great."}, {"text": "Cut \ud83d"}]))
    report = rst("parse", "a.jsonl", "-f", "csv", status=1).stderr
    assert "no row (a-1)" in report and "half of a character" in report


def test_one_bad_document_is_reported_and_the_rest_go_on(rst, here):
    rows = jsonl([{"text": FIRST}]) + "{oops\n" + jsonl([{"text": 5}, {"text": SECOND}])
    Path("a.jsonl").write_text(rows)
    report = rst("parse", "a.jsonl", "-o", "out.jsonl", status=1).stderr
    assert "a.jsonl, line 2: bad JSON" in report and "line 3: its 'text' is 5" in report
    assert [row["id"] for row in lines(Path("out.jsonl").read_text())] == ["a-1", "a-4"]


def test_nothing_is_overwritten_unasked(rst, here):
    Path("out.json").write_text("mine")
    assert "--overwrite" in rst("parse", "-", "-o", "out.json", stdin=FIRST, status=1).stderr
    assert (
        "--overwrite" in rst("view", "-", "-o", Path("out.json").rename("a.svg"), status=1).stderr
    )
    assert Path("a.svg").read_text() == "mine"
    rst("view", "-", "-o", "a.svg", "--overwrite", stdin=FIRST)
    assert "rained" in Path("a.svg").read_text()


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_another_encoding_names_the_option(rst, here, name):
    Path(name).write_bytes("text\nThe café closed.".encode("cp1252"))
    assert "--encoding" in rst("parse", name, status=1).stderr
    assert "café" in rst("parse", name, "--encoding", "cp1252").stdout


def test_a_formula_stays_text_in_csv(rst, here):
    Path("a.jsonl").write_text(jsonl([{"id": "@me", "text": "=1+1 fails because it rained."}]))
    row = next(csv.DictReader(io.StringIO(rst("parse", "a.jsonl", "-f", "csv").stdout)))
    assert row["id"] == "'@me" and row["left"].startswith("'=1+1")


def test_an_id_cannot_leave_the_output_folder(rst, here):
    Path("a.jsonl").write_text(jsonl([{"id": "../up", "text": FIRST}]))
    rst("parse", "a.jsonl", "-o", "out")
    assert [path.name for path in Path("out").iterdir()] == ["%2E.%2Fup.json"]


def test_the_edus_of_a_segmentation_file_are_kept(rst, here):
    spacy_rst.write_segmentation({"one": build(("NS:x", "We", "left because it rained."))}, "a.tok")
    (found,) = lines(rst("parse", "a.tok", "-f", "jsonl").stdout)
    assert [edu["text"] for edu in found["edus"]] == ["We", "left because it rained."]


def test_view_draws_a_treebank_file(rst, here):
    spacy_rst.write(build(HARVEST), "harvest.rs3")
    rst("view", "harvest.rs3")
    assert Path("harvest.html").read_text() == build(HARVEST).to_html(title="harvest")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, rst):
    """A file of several batches, and the trees of a plain run."""
    path = tmp_path_factory.mktemp("corpus") / "many.jsonl"
    count = 2 * worker.BATCH_DOCUMENTS + 10
    path.write_text(jsonl({"id": n, "text": f"{n} left as it rained"} for n in range(count)))
    plain = rst("parse", path, "-m", "en-tiny", "-f", "jsonl").stdout
    assert [row["id"] for row in lines(plain)] == list(range(count))
    return path, plain


def command(corpus, *options):
    parse = ["rst", "parse", str(corpus[0]), "-m", "en-tiny", "-o", "out.jsonl"]
    return [sys.executable, "-m", "spacy", *parse, *options]


def test_a_killed_run_resumes_to_the_same_trees(rst, here, corpus):
    with subprocess.Popen(command(corpus)) as process:
        while not Path("out.jsonl.part").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not Path("out.jsonl").exists()
    with Path("out.jsonl.part").open("a") as part:
        part.write('{"half a line')
    again = command(corpus)[4:]
    assert "Pass --resume" in rst(*again, status=1).stderr
    assert (
        "other inputs or options"
        in rst(*again, "--resume", "--set", "beam_width=2", status=1).stderr
    )
    rst(*again, "--resume")
    assert Path("out.jsonl").read_text() == corpus[1]
    assert sorted(path.name for path in here.iterdir()) == [".out.jsonl.done", "out.jsonl"]


def test_ray_gives_the_same_trees_and_a_killed_driver_takes_it_along(here, corpus):
    pytest.importorskip("ray.data", reason="needs the ray extra")
    import psutil  # Ray brings it.

    with subprocess.Popen(command(corpus, "--ray", "local")) as process:
        family = []
        while process.poll() is None and not any("Agent" in each.name() for each in family):
            family = psutil.Process(process.pid).children(recursive=True)
            time.sleep(0.2)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    deadline = time.monotonic() + 150  # Ray's agents linger for a minute.

    # Ray lowers its workers' priority, so other tests on a small machine would starve them.
    environment = {**os.environ, "RAY_worker_niceness": "0"}
    again = command(corpus, "--ray", "local", "--overwrite")
    subprocess.run(again, env=environment, check=True, timeout=400)
    assert Path("out.jsonl").read_text() == corpus[1]

    _, left = psutil.wait_procs(family, timeout=max(deadline - time.monotonic(), 0))
    assert not [each for each in left if each.status() != psutil.STATUS_ZOMBIE]
