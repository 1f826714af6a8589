import time
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tiny import examples_of, learner
from trees import HARVEST, TREEBANK

from spacy_rst.nn.batch import SearchOptions
from spacy_rst.parsing import confidence
from spacy_rst.parsing.batches import parse_all


def test_a_batch_that_runs_out_of_memory_is_halved():
    sizes = []

    def predict(request):
        sizes.append(len(request.passages))
        if sum(len(passage.rows) for passage in request.passages) > 10:
            raise torch.OutOfMemoryError
        return [[len(passage.rows)] for passage in request.passages]

    def parse(lengths, budget):
        passages = [SimpleNamespace(rows=range(n)) for n in lengths]
        return parse_all(SimpleNamespace(predict=predict), passages, SearchOptions(), budget)

    assert parse([5, 2, 0, 4, 3], 100) == [[5], [2], [], [4], [3]] and sizes == [4, 2, 2]
    sizes.clear()
    assert parse([5, 5, 5], 10) == [[5]] * 3 and sizes == [2, 1]
    with pytest.raises(torch.OutOfMemoryError):
        parse([1, 11], 100)


@pytest.mark.parametrize("length", [900, 3000, 15_000])
def test_threads_share_one_budget(length):
    flying, peaks = [], []

    def predict(request):
        flying.append(size := length * len(request.passages))
        time.sleep(0.02)
        peaks.append(sum(flying))
        flying.remove(size)
        return [[1]] * len(request.passages)

    model, passages = SimpleNamespace(predict=predict), [SimpleNamespace(rows=range(length))] * 30
    assert parse_all(model, passages, SearchOptions(), 16_000, threads=4) == [[1]] * 30
    assert max(peaks) <= 16_000


def test_calibration_recovers_known_rates():
    draw = np.random.default_rng(0)
    rows = np.zeros((30_000, len(confidence.UNCALIBRATED)))
    # The network says 0.95 of every node, and a feature tells three groups apart.
    groups, rates = draw.integers(3, size=len(rows)), np.array([0.2, 0.5, 0.8])
    rows[:, 0], rows[:, 1], rows[:, 2] = 3.0, 1.0, groups
    weights = confidence.fit(rows, draw.random(len(rows)) < rates[groups])
    assert 1 / (1 + np.exp(-rows @ weights)) == pytest.approx(rates[groups], abs=0.015)


@pytest.mark.parametrize(
    ("right", "wrong", "doubt"),
    [(200, 299, "give 499"), (900, 100, "its own output"), (300, 300, None)],
)
def test_what_a_calibration_is_not_fitted_on(right, wrong, doubt):
    found = confidence.doubt([True] * right + [False] * wrong)
    assert doubt in found if doubt else found is None


def test_a_small_dev_set_leaves_the_calibration_unless_it_is_forced(tiny_encoder, caplog):
    nlp = learner(tiny_encoder, width=32)
    parser, examples = nlp.get_pipe("rst_parser"), examples_of(nlp, TREEBANK.values())
    nlp.initialize(lambda: examples)
    assert parser.calibrate(examples) and "may be off" in caplog.text
    first = parser.cfg["calibration"]
    assert not parser.calibrate(examples[:1]) and parser.cfg["calibration"] == first
    assert "keeps its earlier calibration" in caplog.text
    assert parser.calibrate(examples[:1], force=True) and parser.cfg["calibration"] != first


@pytest.mark.parametrize("architecture", ["Pointer", "PaperPointer", "Chart", "ShiftReduce"])
def test_label_rows_are_carried_by_name(tiny_encoder, architecture):
    nlp = learner(
        tiny_encoder, architecture, **{"width" if architecture == "Pointer" else "hidden": 8}
    )
    parser = nlp.get_pipe("rst_parser")
    nlp.initialize(lambda: examples_of(nlp, [HARVEST]))

    def rows():
        network = parser.load()
        return {
            (parameter, name): row.tolist()
            for parameter, names in network.named_rows.items()
            for name, row in zip(names, network.state_dict()[parameter], strict=True)
        }

    before = rows()
    parser._relabel(["NN:added", *reversed(parser.labels)])
    after = rows()
    assert before and len(after) > len(before)
    assert {key: after[key] for key in before} == before
