"""What works on spaCy's own trainable components works on the parser."""

import gc
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import spacy
import torch
from spacy.cli.package import package
from spacy.cli.train import train
from thinc.api import Adam
from tiny import examples_of, learner, shrink
from trees import HARVEST, TREEBANK, build

from benchmarks.synthetic import write_corpus
from spacy_rst.layers.wrapper import shim_of
from spacy_rst.workflows.recipe import CONFIGS

TEXT = build(HARVEST).text
TOK2VEC = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "width": 16,
    "depth": 1,
    "embed_size": 100,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": False,
    "pretrained_vectors": None,
}


def ready(encoder, **model):
    nlp = learner(encoder, width=32, **model)
    examples = examples_of(nlp, TREEBANK.values())
    nlp.initialize(lambda: examples)
    return nlp, nlp.get_pipe("rst_parser"), examples


def units(nlp):
    return nlp(TEXT)._.rst_tree.units


def weight(nlp):
    return nlp.get_pipe("rst_parser").load().close.weight.detach().clone()


def test_the_default_pipe_trains_the_configured_model_and_loads(tiny_encoder, tmp_path):
    nlp = spacy.blank("en")
    model = {"width": 32, "encoder": {"name": str(tiny_encoder), "revision": None}}
    parser = nlp.add_pipe("rst_parser", config={"model": model})
    examples = examples_of(nlp, [HARVEST])
    nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    assert parser.labels == build(HARVEST).labels and 32 in weight(nlp).shape
    nlp.to_disk(tmp_path)
    assert units(spacy.load(tmp_path)) == units(nlp)


def test_spacy_train_with_auto(run):
    nlp = spacy.load(run("default", **{"components.rst_parser.pretrained": "auto"}))
    assert 32 in weight(nlp).shape and units(nlp)


@pytest.mark.parametrize("way", ["resume_training", "create_optimizer", None])
def test_a_trained_pipeline_learns_on_and_pickles(run, way):
    nlp = spacy.load(run("default"))
    before, optimizer = weight(nlp), way and getattr(nlp, way)()
    nlp.update(examples_of(nlp, [HARVEST]), sgd=optimizer)
    assert not torch.equal(weight(nlp), before)
    assert units(pickle.loads(pickle.dumps(nlp))) == units(nlp)


@pytest.mark.parametrize("name", [path.name for path in sorted(CONFIGS.glob("*.cfg"))])
def test_spacy_debug(name, tiny_encoder, tmp_path, needs_pipeline, spacy_cli):
    corpus = write_corpus(tmp_path / "train.spacy", 100, 1)  # spaCy counts fewer as an error.
    config = spacy.util.load_config(CONFIGS / name)
    if config["paths"]["vectors"]:
        needs_pipeline(config["paths"]["vectors"])
    config["paths"].update(train=str(corpus), dev=str(corpus))
    shrink(config["components"], tiny_encoder)
    config.to_disk(tmp_path / name, interpolate=False)
    for command in ("config", "data"):
        spacy_cli("debug", command, tmp_path / name)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_config_takes_the_tokenizer_of_its_language(run, lang):
    nlp, text = spacy.load(run("default", **{"nlp.lang": lang})), "We don't. 下雨了。"
    assert [t.text for t in nlp(text)] == [t.text for t in spacy.blank(lang)(text)]


def test_averages_swap_the_network_with_the_adapters(tiny_encoder):
    nlp, parser, examples = ready(tiny_encoder, adapter_rank=2, average=0.0)
    optimizer, encoder = Adam(0.1, use_averages=True), parser.model.get_ref("encoder")
    for _ in range(3):
        nlp.update(examples, sgd=optimizer)
    own, mix = weight(nlp), encoder.get_param("mix").copy()
    with nlp.use_params(optimizer.averages):
        average = optimizer.averages[shim_of(parser.model).id, "close.weight"]
        assert np.array_equal(weight(nlp), average) and not torch.equal(weight(nlp), own)
        assert not np.array_equal(encoder.get_param("mix"), mix)
    assert torch.equal(weight(nlp), own) and np.array_equal(encoder.get_param("mix"), mix)


@pytest.mark.parametrize("rank", [0, 2])
def test_learning_after_a_first_parse_in_inference_mode(tiny_encoder, tmp_path, rank):
    ready(tiny_encoder, adapter_rank=rank)[0].to_disk(tmp_path)
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser", config={"pretrained": str(tmp_path), "precision": "full"})
    with torch.inference_mode():
        nlp(TEXT)
    before = weight(nlp)
    nlp.update(examples_of(nlp, [HARVEST]), sgd=Adam(0.01))
    assert not torch.equal(weight(nlp), before)


def test_only_training_uses_the_cache(tiny_encoder, tmp_path):
    nlp, parser, examples = ready(tiny_encoder)
    parser.initialize(lambda: examples, nlp=nlp, cache=str(tmp_path))
    nlp("This text is private.")
    assert not list(tmp_path.iterdir())
    nlp.update(examples)
    assert len(list(tmp_path.iterdir())) == len(examples)


def test_evaluations_while_adapters_train_leave_one_transformer(tiny_encoder):
    from spacy_rst.nn.encoder.transformer import WindowedTransformer

    def count():
        gc.collect()
        return sum(type(each) is WindowedTransformer for each in gc.get_objects())

    nlp, _, examples = ready(tiny_encoder, adapter_rank=2)
    before = count()
    for _ in range(4):
        nlp.update(examples, sgd=Adam(0.01))
        nlp.evaluate(examples)
    assert count() - before == 2  # One to parse with, and one to train.


def test_labels_added_before_and_after_initializing(tiny_encoder):
    nlp = learner(tiny_encoder, width=32)
    parser = nlp.get_pipe("rst_parser")
    assert [parser.add_label("NS:early"), parser.add_label("NS:Early")] == [1, 0]
    nlp.initialize(lambda: examples_of(nlp, [HARVEST]))
    before = weight(nlp)
    assert parser.add_label("SN:late") and torch.equal(weight(nlp), before)
    assert set(parser.labels) == {*build(HARVEST).labels, "NS:early", "SN:late"}
    assert nlp.update(examples_of(nlp, [("SN:late", "So", "it is.")]))["rst_parser"] > 0
    with pytest.raises(ValueError, match="NS, SN or NN"):
        parser.add_label("cause")


@spacy.Language.component("needs_a_tree")
def needs_a_tree(doc):
    doc.user_data["edus"] = len(doc._.rst_tree.edus)
    needs_a_tree.calls += 1
    return doc


def test_a_frozen_parser_annotates_while_another_component_trains(run, tiny_corpus, tmp_path):
    source, needs_a_tree.calls = run("default"), 0
    nlp = spacy.blank("en")
    for name in ("needs_a_tree", "senter"):
        nlp.add_pipe(name)
    config = nlp.config
    config["nlp"]["pipeline"].insert(0, "rst_parser")
    config["components"]["rst_parser"] = {"source": str(source)}
    config["paths"].update(dict.fromkeys(["train", "dev"], str(tiny_corpus / "train.spacy")))
    config["training"].update(
        max_steps=5,
        frozen_components=["rst_parser"],
        annotating_components=["rst_parser", "needs_a_tree"],
    )
    config.to_disk(tmp_path / "second.cfg", interpolate=False)
    train(tmp_path / "second.cfg", tmp_path / "second")
    assert needs_a_tree.calls > 3 * 2  # More than the evaluations account for.
    assert units(spacy.load(tmp_path / "second/model-last")) == units(spacy.load(source))


@pytest.mark.parametrize("upstream", ["tok2vec", "transformer"])
def test_replace_listeners(run, upstream, tmp_path):
    if upstream == "transformer":
        nlp = spacy.load(run("transformer"))
    else:
        nlp = spacy.blank("en")
        nlp.add_pipe("tok2vec", config={"model": TOK2VEC})
        encoder = {"@architectures": "spacy.Tok2VecListener.v1", "width": 16, "upstream": "*"}
        nlp.add_pipe("rst_parser", config={"model": {"width": 32, "encoder": encoder}})
        examples = examples_of(nlp, [HARVEST])
        nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    expected = units(nlp)
    nlp.replace_listeners(upstream, "rst_parser", ["model.encoder"])
    nlp.remove_pipe(upstream)
    nlp.to_disk(tmp_path / "alone")
    assert units(nlp) == units(spacy.load(tmp_path / "alone")) == expected
    assert nlp.update(examples_of(nlp, [HARVEST]), sgd=Adam(0.01))["rst_parser"] > 0


def test_what_spacy_package_builds_installs_and_loads(run, here):
    model = run("best")
    package(model, here, name="tiny", version="1.0.0", create_sdist=False)
    needs = json.loads((here / "en_tiny-1.0.0/meta.json").read_text())["requirements"]
    assert any("spacy-rst" in each.replace("_", "-") for each in needs)
    install = "-m pip install -q --no-deps --no-build-isolation -t site ./en_tiny-1.0.0"
    subprocess.run([sys.executable, *install.split()], check=True)
    code = f"import spacy; print(spacy.load('en_tiny')({TEXT!r})._.rst_tree.units)"
    environment = os.environ | {"PYTHONPATH": "site"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == f"{units(spacy.load(model))}\n"
