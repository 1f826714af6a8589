import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from spacy.tokens import DocBin
from tiny import examples_of, learner, shrink
from trees import TREEBANK, build

from spacy_rst.parsing.source import Source
from spacy_rst.training import teaching
from spacy_rst.training.augmenting import create_augmenter
from spacy_rst.training.corpus import gold_tree, make_example
from spacy_rst.workflows import labelling
from spacy_rst.workflows.jobs.inputs import Record

TEACHER = Path(__file__).parent.parent / "stored/pipeline-v1"


@pytest.fixture
def taught(nlp, sample):
    (doc,) = labelling.label(nlp, nlp.get_pipe("rst_parser"), [sample, "", "Go."])
    return doc


def softened(example, labels):
    tree = gold_tree(example.reference)
    gold = Source(example.predicted).project(tree, labels).gold
    teaching.soften(gold, example.reference, tree, labels)
    return gold


def test_probabilities_follow_their_nodes_through_storage_cutting_and_degrading(nlp, taught):
    stored = DocBin().from_bytes(DocBin(store_user_data=True, docs=[taught]).to_bytes())
    example = make_example(nlp, next(stored.get_docs(nlp.vocab)))
    labels = sorted(taught._.rst_tree.labels, reverse=True)
    golds = [softened(each, labels) for each in create_augmenter(0.7, 12)(nlp, example)]
    assert sum(len(gold.labels) > 1 for gold in golds) > 3
    for gold in golds:
        assert gold.label_probs.argmax(1).tolist() == gold.labels
        assert (gold.label_probs.amax(1) < 1).all()


def test_a_corrected_tree_outranks_the_teachers_probabilities(taught):
    tree = taught._.rst_tree
    assert teaching.get_probs(taught, tree) is not None
    assert teaching.get_probs(taught, tree.relabel("classes")) is None
    assert teaching.get_probs(taught, tree._subtree(tree.root.children[-1])) is None


def test_a_student_learns_the_teachers_doubt(tiny_encoder):
    nlp = learner(tiny_encoder, width=16, dropout=0.0, average=0.0)
    (example,) = examples_of(nlp, [("NS:a", "We left", "as it rained.")])
    tree = example.reference._.rst_tree
    example.reference._.rst_tree = tree._with(labels=["NS:a", "NS:b"])
    teaching.set_probs(example.reference, np.array([[0.6, 0.4]], dtype=np.float16))
    parser = nlp.get_pipe("rst_parser")
    parser.add_label("NS:b")
    optimizer = nlp.initialize(lambda: [example])
    optimizer.learn_rate = 0.01
    for _ in range(120):
        nlp.update([example], sgd=optimizer)
    ((_, (parse,)),) = parser._parse([example.predicted], parser.search)
    assert torch.allclose(parse.label_probs, torch.tensor([[0.6, 0.4]]), atol=0.05)


def test_long_texts_are_cut_at_paragraphs_and_lose_nothing():
    text = "\n\n".join(f"Part {n} is here. " * 90 for n in range(14))
    parts = list(labelling.parts(text))
    assert len(parts) == 3 and "".join(parts).replace(" ", "").count("Part") == 14 * 90
    assert [len(part.split()) for part in parts] == [1800, 1800, 1440]
    assert max(map(len, labelling.parts("字" * 100_000))) == labelling.MAX_WORDS


def test_the_teacher_reads_the_prose_of_markup():
    text = "# Plans\n\n- We **left**\n  early.\n\n```\ncode()\n```\n\n> It [rained](http://a.b)."
    found = labelling.choose_texts([Record(0, "a.md", text, markup="markdown")], "en", 0)
    assert found == ["Plans\n\nWe left early.\n\nIt rained."]


@pytest.fixture
def texts(here):
    Path("texts").mkdir()
    for name, shape in TREEBANK.items():
        Path(f"texts/{name}.txt").write_text(build(shape).text)


def test_a_model_that_teaches_itself_keeps_what_it_learned(rst, texts):
    rst("distill", "texts", "out", "--teacher", TEACHER, "--start", TEACHER, "--config", "best")
    folders = (TEACHER, Path("out/model-last"), Path("out/model-best"))
    first, last, best = ((each / "rst_parser/network.safetensors").read_bytes() for each in folders)
    assert first != last == best


@pytest.mark.parametrize("keeps_last", [False, True])
def test_training_keeps_the_last_epoch_on_request(rst, here, tiny_corpus, keeps_last, monkeypatch):
    falling = itertools.count(0.9, -0.1)
    monkeypatch.setattr(
        "spacy.training.loop.create_evaluation_callback", lambda *_: lambda: (next(falling), {})
    )
    options = ["--start", TEACHER, "--config", "best", "--epochs", 1, "--no-score"]
    rst("train", tiny_corpus, "out", *options, *["--keep-last"] * keeps_last)
    last, best = (Path(f"out/model-{n}/rst_parser/network.safetensors") for n in ("last", "best"))
    assert (last.read_bytes() == best.read_bytes()) == keeps_last


def test_distilling_a_folder(rst, here, texts, root, tiny_encoder, monkeypatch):
    config = spacy.util.load_config(root / "configs/tiny.cfg")
    shrink(config["components"], tiny_encoder)
    config.to_disk("tiny.cfg", interpolate=False)
    options = ["--teacher", TEACHER, "--config", "tiny.cfg", "--cache", "cache"]
    assert "not accuracy" in rst("distill", "texts", "out", *options, "--epochs", 2).stderr
    nlp = spacy.load("out/model-last")
    assert nlp("We left as it rained.")._.rst_tree
    assert nlp.get_pipe("rst_parser").cfg["calibration"] is None
    assert json.loads(Path("out/log.jsonl").read_text().splitlines()[-1])["epoch"] == 2

    monkeypatch.setattr(labelling, "label", None)  # A second student finds the trees.
    for _ in range(3):  # Earlier results among the texts are no input.
        again = rst("distill", "texts", "texts/next", *options, "--start", "out")
    assert "Left out" not in again.stderr
    monkeypatch.undo()
    refusal = rst("distill", here / "texts/ferry.txt", here / "few", "--teacher", TEACHER, status=1)
    assert "at least two texts" in refusal.stderr
