"""A job's output equals a plain run's, or the run is refused."""

import csv
import errno
import hashlib
import io
import json
import os
import pickle
import random
import shutil
import signal
import sys
from functools import partial
from pathlib import Path

import fatal
import pytest
import spacy
from trees import HARVEST, build

import spacy_rst
from spacy_rst.treebanks.loading import read_relation_map
from spacy_rst.workflows.jobs import processes, worker
from spacy_rst.workflows.jobs.inputs import Record
from spacy_rst.workflows.pipelines import load_pipeline

STORED = Path(__file__).parent.parent / "stored"
OUTPUTS = pytest.mark.parametrize("output", ["out.jsonl", "out"])


def write_texts(word, count=7, bad=()):
    texts = ({"id": n, "text": None if n in bad else f"{n} {word} it."} for n in range(count))
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in texts))


def content(output):
    path = Path(output)
    if path.is_dir():
        return {file.name: file.read_bytes() for file in path.iterdir()}
    return path.read_bytes()


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def tiny():
    return load_pipeline(str(STORED / "pipeline-v1"), "en", {})


@pytest.fixture
def parse(rst, here, tiny, monkeypatch):
    """`spacy rst parse` with a tiny model that is loaded already, in batches of two."""
    monkeypatch.setattr(worker, "load_pipeline", lambda *arguments: tiny)
    monkeypatch.setattr(worker, "BATCH_DOCUMENTS", 2)
    model = STORED / "pipeline-v1"
    return lambda *arguments, **options: rst("parse", *arguments, "-m", model, **options)


def run_until(run, line):
    """Start a process that stops dead at a line of the job's code. Returns None if it ended."""

    def trace(frame, event, argument):
        nonlocal line
        name = Path(frame.f_code.co_filename).name
        if name not in ("job.py", "journal.py", "outputs.py", "files.py"):
            return None
        if event == "line" and (line := line - 1) == 0:
            os.kill(os.getpid(), signal.SIGSTOP)
        return trace

    if child := os.fork():
        _, status = os.waitpid(child, os.WUNTRACED)
        assert os.WIFSTOPPED(status) or status == 0
        return child if os.WIFSTOPPED(status) else None
    try:
        sys.settrace(trace)
        run()
        os._exit(0)
    finally:
        os._exit(1)


def kill(child):
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@OUTPUTS
def test_kills_and_rivals_at_many_points(parse, here, output, flags):
    write_texts("new")
    parse("in.jsonl", "-o", f"plain-{output}")
    expected, draw, resumed, refused = content(f"plain-{output}"), random.Random(0), 0, 0
    line = 0
    while True:
        shutil.rmtree("run", ignore_errors=True)
        command = ["in.jsonl", "-o", f"run/{output}"]
        if flags:
            write_texts("old")
            parse(*command)
            write_texts("new")
        line += draw.randint(1, 90)
        if not (child := run_until(partial(parse, *command, *flags), line)):
            break
        if list(Path("run").glob("*.progress")):
            rival = draw.choice([[], ["--resume"], ["--overwrite"]])
            assert "Another run" in parse(*command, *rival, status=1).stderr
            refused += 1
        kill(child)
        resume = partial(parse, *command, "--resume", status=None)
        if child := run_until(resume, draw.randint(1, 400)):
            kill(child)
        result = resume()
        if result.exit_code:  # The kill came before the journal, so --overwrite left no trace.
            assert flags and not resumed and "--overwrite" in result.stderr
        else:
            assert content(f"run/{output}") == expected
            resumed += 1
    assert content(f"run/{output}") == expected and min(resumed, refused) > 8


@OUTPUTS
def test_complete_means_complete(parse, output, monkeypatch):
    write_texts("a")
    parse("in.jsonl", "-o", output)
    first, resume = content(output), ["in.jsonl", "-o", output, "--resume"]
    with monkeypatch.context() as patch:
        patch.setattr(worker, "Worker", None)
        assert "is complete" in parse(*resume).stderr
    assert "other inputs or options" in parse(*resume, "--set", "beam_width=2", status=1).stderr
    write_texts("b")
    assert "other inputs or options" in parse(*resume, status=1).stderr
    assert content(output) == first and not list(Path().glob("*.progress"))

    write_texts("a", count=9)
    parse(*resume)
    parse("in.jsonl", "-o", f"plain-{output}")
    assert content(output) == content(f"plain-{output}")
    changed = Path(output, "3.json") if Path(output).is_dir() else Path(output)
    changed.write_bytes(changed.read_bytes().replace(b"3 a it", b"3 z it"))
    assert changed.name in parse(*resume, status=1).stderr
    assert b"3 z it" in changed.read_bytes()


@OUTPUTS
def test_an_output_without_a_journal_is_checked_by_parsing(parse, output):
    write_texts("a")
    parse("in.jsonl", "-o", output)
    first = content(output)
    for word, status in (("a", 0), ("b", 1)):
        next(Path().glob(".*.done")).unlink()
        write_texts(word)
        parse("in.jsonl", "-o", output, "--resume", status=status)
        assert content(output) == first


def test_a_retrained_model_is_another_setting(rst, here):
    shutil.copytree(STORED / "pipeline-v1", "model")
    write_texts("a")
    rst("parse", "in.jsonl", "-o", "out.jsonl", "-m", "model")
    nlp = spacy.load("model")
    nlp.get_pipe("rst_parser").cfg["calibration"] = [0.5] * 15
    nlp.to_disk("model")
    again = rst("parse", "in.jsonl", "-o", "out.jsonl", "-m", "model", "--resume", status=1)
    assert "other inputs or options" in again.stderr


@OUTPUTS
def test_failures_are_still_reported_after_a_resume(parse, output):
    write_texts("a", bad=[3])
    parse("in.jsonl", "-o", output, status=1)
    report = parse("in.jsonl", "-o", output, "--resume", status=1).stderr
    assert "line 4: its 'text' is null" in report and "failed: 1" in report


def test_a_short_part_and_an_empty_journal_are_named(parse):
    write_texts("a")
    parse("in.jsonl", "-o", "out.jsonl")
    Path(".out.jsonl.done").rename("out.jsonl.progress")
    os.truncate(Path("out.jsonl").rename("out.jsonl.part"), 100)
    resume = ["in.jsonl", "-o", "out.jsonl", "--resume"]
    assert "out.jsonl.part lacks what its journal lists" in parse(*resume, status=1).stderr
    Path("out.jsonl.progress").write_text("")
    assert "out.jsonl.progress is empty or damaged" in parse(*resume, status=1).stderr
    parse("in.jsonl", "-o", "out.jsonl", "--overwrite")


def test_a_full_disk_names_the_file(parse, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_texts("a")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        report = parse("in.jsonl", "-o", "out.jsonl", status=1).stderr
    assert "No space left" in report and "out.jsonl.part" in report
    parse("in.jsonl", "-o", "out.jsonl", "--resume")
    assert len(content("out.jsonl").splitlines()) == 7


@pytest.mark.parametrize("output", ["out.jsonl", "out/0.json"])
def test_overwriting_keeps_a_link_and_a_mode(parse, output):
    write_texts("a")
    Path("out").mkdir()
    Path("private").touch(0o600)
    Path(output).symlink_to(Path("private").absolute())
    parse("in.jsonl", "-o", output.partition("/")[0], "--overwrite")
    assert Path(output).is_symlink() and b"0 a it" in content("private")
    assert Path("private").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("odd"), RecursionError()])
def test_any_failure_costs_one_document(parse, tiny, error, monkeypatch):
    predict = tiny[1].model.predict

    def failing(model, request):
        if any(passage.doc.text.startswith("3") for passage in request.passages):
            raise error
        return predict(request)

    monkeypatch.setattr(type(tiny[1].model), "predict", failing)
    write_texts("a")
    result = parse("in.jsonl", "-f", "jsonl", status=1)
    assert [row["id"] for row in rows(result)] == [0, 1, 2, 4, 5, 6] and "line 4" in result.stderr


def test_a_document_that_kills_its_worker_costs_itself_alone():
    def attempt(group):
        for batch in group:
            if any(record.id == 5 for record in batch):
                return
            yield [worker.Result(record) for record in batch]

    records = [Record(n, f"line {n}") for n in range(12)]
    done = processes.surviving(attempt, [records[:4], records[4:8], records[8:]])
    results = [result for batch in done for result in batch]
    assert [result.record for result in results] == records
    assert [result.record.id for result in results if result.error] == [5]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"text": "Go.", "x": ' + "[" * 5000 + "]" * 5000 + "}", "nested too deeply"),
        ('{"text": "Go.", "id": NaN}', "its id is NaN"),
        ('{"text": "W\\u0000e\\u0000"}', "--encoding"),
        ('{"text": "%s"}' % ("x," * 40_000), "80,000 characters without a space"),
    ],
    ids=["deep", "nan", "nul", "word"],
)
def test_an_absurd_row_fails_alone(parse, row, cause):
    Path("in.jsonl").write_text(f'{{"text": "One.", "x": NaN}}\n{row}\n{{"text": "Two."}}\n')
    result = parse("in.jsonl", "-f", "jsonl", status=1)
    assert [found["text"] for found in rows(result)] == ["One.", "Two."]
    assert "line 2" in result.stderr and cause in result.stderr


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_utf_16_without_a_mark_names_the_option(parse, name):
    text = '{"text": "We left."}' if name == "a.jsonl" else "text\nWe left."
    Path(name).write_text(text, encoding="utf-16-le")
    assert "--encoding" in parse(name, status=1).stderr
    assert rows(parse(name, "-f", "jsonl", "--encoding", "utf-16-le"))[0]["text"].endswith("left.")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any name")
def test_every_input_is_read_or_named(parse):
    for name in ("in/a.txt", "elsewhere/b.txt", os.fsdecode(b"in/caf\xe9.txt")):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("Go on.")
    for link, target in (("linked", "../elsewhere"), ("broken.txt", "nowhere"), ("loop", ".")):
        Path("in", link).symlink_to(target)
    result = parse("in", "-f", "jsonl", status=1)
    assert [row["id"] for row in rows(result)] == ["a", "linked/b"]
    assert all(part in result.stderr for part in ("(broken.txt)", "(loop)", "name is not UTF-8"))


@pytest.mark.parametrize(
    "texts",
    [
        ['"It rained.', "We left.", 'That was all."'],
        ['"Go."', '"Stay."'],
        ["First.", "text", "Last."],
        ['"Go."', '"Never," she said.', '"Why', 'not?"'],
    ],
)
def test_a_one_column_tsv_gives_every_row(parse, texts):
    Path("a.tsv").write_text("text\n" + "\n".join(texts) + "\n")
    assert [row["text"] for row in rows(parse("a.tsv", "-f", "jsonl"))] == texts


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize("odd", ['She said "no".', "One.\n\nTwo.", "A\ttab."])
def test_a_tsv_from_a_quoting_writer(parse, quoting, with_ids, odd):
    texts = ["text", "Plain.", "Two\nlines.", odd]
    with Path("a.tsv").open("w", newline="") as file:
        table = [[n or "id", text] if with_ids else [text] for n, text in enumerate(texts)]
        csv.writer(file, delimiter="\t", quoting=quoting).writerows(table)
    assert [row["text"] for row in rows(parse("a.tsv", "-f", "jsonl"))] == texts[1:]


def test_an_ambiguous_tsv_names_the_other_reading(parse):
    Path("a.tsv").write_text('text\n"Two\nlines."\n')
    assert "quoted-tsv" in parse("a.tsv").stderr
    found = rows(parse("a.tsv", "-f", "jsonl", "--input-format", "quoted-tsv"))
    assert [row["text"] for row in found] == ["Two\nlines."]


def test_a_repeated_id_does_not_spoil_a_tok_file(parse):
    Path("a.csv").write_text("id,text\na b,One.\na  b,Two.\nc,Three.\n")
    assert "an earlier document has its id" in parse("a.csv", "-o", "a.tok", status=1).stderr
    assert list(spacy_rst.read_segmentation("a.tok")) == ["a b", "c"]


def test_edus_key_is_honoured(rst, here):
    options = ["-m", STORED / "pipeline-v1", "--set", "edus_key=mine"]
    assert "doc.spans['mine']" in rst("parse", "-", *options, stdin="Go.", status=1).stderr


@pytest.mark.parametrize("to", ["json", "jsonl", "csv", "tok", "rs3"])
def test_a_folder_may_be_its_own_output(parse, to):
    Path("d").mkdir()
    for name in ("a", "b"):
        Path(f"d/{name}.txt").write_text("We left because it rained.")
    parse("d", "-o", "d", "-f", to)
    first = content("d")
    for flag in ("--overwrite", "--resume"):
        parse("d", "-o", "d", "-f", to, flag)
        assert content("d") == first and len(first) == 4


def test_the_raw_text_beside_rs3_keeps_its_paragraphs(parse, rst):
    text = "The ferry stayed in port.\n\nNobody came."
    Path("in.jsonl").write_text(json.dumps({"id": "a", "text": text}))
    parse("in.jsonl", "-o", "out", "-f", "rs3", "--with-text")
    rst("convert", "out", "back", "--to", "json")
    assert spacy_rst.read("back/a.json").text == text
    Path("out/a.txt").write_text("mine")
    again = parse("in.jsonl", "-o", "out", "-f", "rs3", "--with-text", "--resume", status=1)
    assert "another text" in again.stderr and content("out/a.txt") == b"mine"


def test_heads_keep_the_csv_of_a_long_list_short(parse, tiny, monkeypatch):
    tree = build(("NN:list", *(f"Item {n}." for n in range(300)))).binarize()
    monkeypatch.setattr(tiny[1], "predict", lambda docs, **options: [tree])
    whole, heads = (parse("-", "-f", "csv", *flag, stdin=tree.text) for flag in ([], ["--heads"]))
    assert "--heads" in whole.stderr and len(whole.stdout) > 100 * len(tree.text)
    assert not heads.stderr and len(heads.stdout) < 10 * len(tree.text)
    assert next(csv.DictReader(io.StringIO(heads.stdout)))["right"] == "Item 1."
    root = build(HARVEST).to_records(heads=True)[0]
    assert (root["nucleus"], root["satellite"]) == ("the harvest was good", "The barns are full,")


def test_a_csv_job_of_format_1_resumes_with_todays_columns(parse):
    write_texts("new", count=2)
    model, digest = str(STORED / "pipeline-v1"), hashlib.sha256()
    for part in (["csv", model, "en", {}], [0, "0 new it."]):
        digest.update(json.dumps(part).encode())
    Path("out.csv.part").write_text("id,old\n")
    head = {"version": 1, "digest": digest.hexdigest(), "documents": 1, "bytes": 7, "failed": 0}
    Path("out.csv.progress").write_text(json.dumps(head))
    parse("in.jsonl", "-o", "out.csv", "--resume")
    parse("in.jsonl", "-o", "plain.csv")
    assert content("out.csv") == content("plain.csv")


def test_a_result_whose_input_is_gone_stays_and_is_named(parse):
    write_texts("new", count=3)
    assert "no input" not in parse("in.jsonl", "-o", "out").stderr
    write_texts("new", count=2)
    assert "no input here (2.json)" in parse("in.jsonl", "-o", "out", "--overwrite").stderr
    assert Path("out/2.json").exists()


def test_local_workers_give_a_plain_runs_output(rst, here, monkeypatch):
    monkeypatch.setattr(worker, "BATCH_DOCUMENTS", 2)
    write_texts("a", count=11, bad=[4])
    command = ["parse", "in.jsonl", "-m", STORED / "pipeline-v1", "-f", "jsonl"]
    plain, shared = rst(*command, status=1), rst(*command, "--workers", 2, status=1)
    assert len(rows(plain)) == 10 and (shared.stdout, shared.stderr) == (plain.stdout, plain.stderr)


def test_a_wrong_setting_is_no_dead_worker(rst, here):
    write_texts("a")
    refusal = rst("parse", "in.jsonl", "--workers", 2, "--set", "beam=3", status=1).stderr
    assert "beam" in refusal and "died" not in refusal


def test_a_local_worker_that_dies_costs_one_document():
    records = [Record(n, f"line {n}") for n in range(4)]
    batches = [[record] for record in records]
    done = processes.map_on_processes(fatal.make_worker, batches, workers=1)
    results = [result for batch in done for result in batch]
    assert results[:1] + results[2:] == [0, 2, 3] and "worker died" in results[1].error


@pytest.mark.parametrize("name", ["classes", "rstdt", "map.json"])
def test_every_relation_map_reaches_a_worker(here, name):
    Path("map.json").write_text('{"causal-cause": "why"}')
    name_of = read_relation_map(name)
    assert pickle.loads(pickle.dumps(name_of))("causal-cause") == name_of("causal-cause")
