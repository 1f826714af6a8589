"""A model's files and its encoder's folder, when they are right and when they are not."""

import shutil

import pytest
import spacy
import srsly
from thinc.api import Adam
from tiny import examples_of, learner
from trees import HARVEST, build

from spacy_rst.layers import loading
from spacy_rst.parsing.pretrained import CONFIG, ENCODER, NETWORK

TEXT = build(HARVEST).text


@pytest.fixture
def saved(tiny_encoder, tmp_path):
    """A model with adapters, in tmp_path/model, whose encoder is in tmp_path/encoder."""
    nlp = learner(shutil.copytree(tiny_encoder, tmp_path / "encoder"), adapter_rank=2, width=32)
    nlp.initialize(lambda: examples_of(nlp, [HARVEST]))
    nlp.update(examples_of(nlp, [HARVEST]), sgd=Adam(0.1))
    nlp.get_pipe("rst_parser").to_disk(tmp_path / "model")
    return tmp_path / "model"


def pipeline(folder, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser", config={"pretrained": str(folder), **config})
    return nlp


def change_adapters(folder, change):
    content = srsly.read_msgpack(folder / ENCODER)
    content["params"][0] = change(content["params"][0])
    srsly.write_msgpack(folder / ENCODER, content)


def test_adapters_go_by_name_and_not_by_order(saved):
    expected = pipeline(saved)(TEXT)._.rst_tree.units
    change_adapters(saved, lambda params: dict(reversed(params.items())))
    assert pipeline(saved)(TEXT)._.rst_tree.units == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda params: {name.replace("query", "q"): m for name, m in params.items()},
        lambda params: {name: m.T if "query" in name else m for name, m in params.items()},
    ],
    ids=["name", "shape"],
)
def test_adapters_that_do_not_fit_are_refused(saved, change):
    change_adapters(saved, change)
    with pytest.raises(ValueError, match=r"adapters do not fit its encoder: .*self\.q"):
        pipeline(saved)(TEXT)


def test_compact_adapters_take_a_byte_a_weight_and_come_back_close(saved, tmp_path):
    pipeline(saved).get_pipe("rst_parser").to_disk(tmp_path / "small", compact=True)
    exact, stored = (
        srsly.read_msgpack(folder / ENCODER)["params"][0] for folder in (saved, tmp_path / "small")
    )
    parser = pipeline(tmp_path / "small").get_pipe("rst_parser")
    parser.load()
    encoder = parser.model.get_ref("encoder")
    assert set(encoder.param_names) == set(exact)
    for name, weights in exact.items():
        assert stored[name].itemsize == (4 if name == "mix" else 1)
        assert abs(encoder.get_param(name) - weights).max() <= abs(weights).max() / 250


def test_two_pipelines_of_one_model_load_one_transformer(saved, monkeypatch):
    first = pipeline(saved)
    expected = first(TEXT)._.rst_tree.units
    monkeypatch.setattr(loading, "load_merged", None)
    assert pipeline(saved)(TEXT)._.rst_tree.units == expected


@pytest.mark.parametrize("name", [CONFIG, NETWORK, ENCODER])
@pytest.mark.parametrize("size", [0, 100])
def test_a_file_that_is_cut_short_is_named(saved, name, size):
    (saved / name).write_bytes((saved / name).read_bytes()[:size])
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        pipeline(saved)(TEXT)


def test_encoder_path_stands_in_for_the_name(saved, tmp_path, monkeypatch):
    expected = pipeline(saved)(TEXT)._.rst_tree.units
    (tmp_path / "encoder").rename(tmp_path / "moved")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert pipeline(saved, encoder_path="~/moved")(TEXT)._.rst_tree.units == expected
    with pytest.raises(OSError, match="models/enc.* (is missing|does not exist|is no folder)"):
        pipeline(saved, encoder_path="models/enc")(TEXT)
