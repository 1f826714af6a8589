"""`spacy rst train`"""

import json
import shutil
from pathlib import Path

import pytest
import spacy
from trees import HARVEST, build

import spacy_rst
from benchmarks.synthetic import make_tree
from spacy_rst.component import RSTParser
from spacy_rst.files import locked


@pytest.fixture
def train(rst, here, tiny_treebank, tiny_encoder):
    def run(output, *options, epochs=1, **checks):
        sizes = [] if "--start" in options else ["--encoder", tiny_encoder, "--width", 16]
        return rst("train", tiny_treebank, output, "--epochs", epochs, *sizes, *options, **checks)

    return run


def parser_files(output, model="model-best"):
    return {path.name: path.read_bytes() for path in Path(output, model, "rst_parser").iterdir()}


def pipeline(output):
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser", config={"pretrained": output})
    return nlp


def test_it_converts_trains_calibrates_and_scores(train):
    assert "Trained, given EDUs" in train("out", epochs=2).stdout
    names = "confusion.svg corpus log.jsonl model-best model-last test.json test_given_edus.json"
    assert sorted(path.name for path in Path("out").iterdir()) == names.split()
    assert json.loads(parser_files("out")["config.json"])["calibration"]
    log = [json.loads(line) for line in Path("out/log.jsonl").read_text().splitlines()]
    assert [row["epoch"] for row in log] == [0, 1, 2]
    assert pipeline("out")("The mill is busy.")._.rst_tree.labels == build(HARVEST).labels


@pytest.mark.parametrize("options", [[], ["--degraded", 0.8]])
def test_a_stopped_command_goes_on_to_the_same_model(train, monkeypatch, options):
    whole_run = train

    def train(output, **settings):
        return whole_run(output, *options, **settings)

    train("whole", epochs=3)
    steps, update = [], RSTParser.update

    def update_or_stop(*arguments, **options):
        steps.append(None)
        if len(steps) == 8:
            raise KeyboardInterrupt
        return update(*arguments, **options)

    monkeypatch.setattr(RSTParser, "update", update_or_stop)
    assert train("out", epochs=3, status=None).exit_code
    assert "Going on from" in train("out", epochs=3).stderr
    assert len(steps) == 8 + 3 and not Path("out.1").exists()
    for model in ("model-last", "model-best"):
        assert parser_files("out", model) == parser_files("whole", model)


def test_adapting_keeps_the_first_model_and_its_calibration(train, caplog):
    train("out")
    first = parser_files("out")
    result = train("out", "--start", "out", "--seed", 1)
    assert "Before, from raw text" in result.stdout and "After, from raw text" in result.stdout
    assert "keeps its earlier calibration" in caplog.text
    assert parser_files("out.1") == first
    old, new = (json.loads(files["config.json"]) for files in (first, parser_files("out")))
    assert new["calibration"] == old["calibration"]


def test_a_model_is_not_calibrated_on_its_own_output(train, rst):
    train("first")
    nlp = pipeline("first")
    for split in ("train", "dev"):
        tree = nlp(
            make_tree(600 if split == "dev" else 3, 0).text.replace(". ", ".\n\n")
        )._.rst_tree
        spacy_rst.write(tree, f"own/{split}/{split}.json")
    result = rst("train", "own", "second", "--start", "first", "--epochs", 1)
    assert "look like its own output" in result.stderr
    old, new = (json.loads(parser_files(name)["config.json"]) for name in ("first", "second"))
    assert new["calibration"] == old["calibration"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--config", "bset"], "none of these: best, chart"),
        (["--start", "absent"], "no shipped model or folder"),
        (["--start", "en", "--width", 8], "their own encoder and width"),
        (["--layers", "two"], "--layers takes numbers"),
        (["--config", "pointer_static"], "no frozen transformer"),
    ],
)
def test_a_wrong_choice_is_named_and_moves_nothing(train, options, message):
    shutil.copytree(Path(__file__).parent.parent / "stored/pipeline-v1", "out/model-best")
    assert message in train("out", *options, status=1).stderr
    assert Path("out/model-best").exists() and not Path("out.1").exists()


def test_a_second_run_on_one_output_is_refused(train):
    with locked(Path("out/model-best")):
        assert "Another run" in train("out", status=1).stderr
