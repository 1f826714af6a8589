import gc
import json
import os
from functools import partial
from pathlib import Path

# Tests run in several processes, whose threads would only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
import spacy
import torch
from hypothesis import settings
from spacy.cli import app
from spacy.cli.train import train
from tiny import shrink
from trees import TREEBANK, build
from typer.testing import CliRunner

import spacy_rst
import spacy_rst.cli  # noqa: F401

gc.set_threshold(100_000)  # A full collection walks every object of PyTorch and transformers.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def sample():
    return (ROOT / "assets/sample.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("rst_parser")
    return nlp


@pytest.fixture(scope="session")
def treebank():
    """The folder of gum, gcdt, pcc, persian or microtexts."""

    def find(name):
        folder = Path(os.environ.get("RST_TREEBANKS", ROOT.parent / "shared/data")) / name
        if not folder.is_dir():
            pytest.skip(f"needs the treebank {name}, in the folder that RST_TREEBANKS names")
        return folder

    return find


@pytest.fixture(scope="session")
def needs_pipeline():
    def check(name):
        if not spacy.util.is_package(name):
            pytest.skip(f"needs `python -m spacy download {name}`")
        return name

    return check


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A random two-layer RoBERTa whose pieces are bytes."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import AutoTokenizer, RobertaConfig, RobertaModel

    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    vocab = {piece: n for n, piece in enumerate(pieces)}
    (folder / "vocab.json").write_text(json.dumps(vocab))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    sizes = {"hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 514}
    config = RobertaConfig(
        vocab_size=len(pieces), num_hidden_layers=2, num_attention_heads=2, **sizes
    )
    torch.manual_seed(0)
    RobertaModel(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(folder, model_max_length=512).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_treebank(tmp_path_factory):
    """The same three trees as train, dev and test."""
    folder = tmp_path_factory.mktemp("treebank")
    for split in ("train", "dev", "test"):
        for name, shape in TREEBANK.items():
            spacy_rst.write(build(shape, sentences=True), folder / split / f"{name}-{split}.json")
    return folder


@pytest.fixture(scope="session")
def spacy_cli():
    """Run `spacy ...` in this process, and check its exit status unless that is None."""

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(
            app, [*map(str, arguments)], input=stdin, catch_exceptions=False
        )
        assert status in (None, result.exit_code), result.output
        return result

    return run


@pytest.fixture(scope="session")
def rst(spacy_cli):
    return partial(spacy_cli, "rst")


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory, tiny_treebank, rst):
    folder = tmp_path_factory.mktemp("corpus")
    rst("convert", tiny_treebank, folder, "--to", "spacy")
    return folder


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(root, tmp_path, tiny_encoder, tiny_corpus):
    """`spacy train` on one of the configs, made tiny. Returns the last pipeline's folder."""

    def run(name, epochs=1, **overrides):
        config = spacy.util.load_config(root / f"configs/{name}.cfg")
        shrink(config["components"], tiny_encoder)
        config.to_disk(tmp_path / "config.cfg", interpolate=False)
        paths = {
            f"paths.{split}": str(tiny_corpus / f"{split}.spacy") for split in ("train", "dev")
        }
        overrides = {**paths, "training.max_epochs": epochs, **overrides}
        train(tmp_path / "config.cfg", tmp_path / "out", overrides=overrides)
        return tmp_path / "out/model-last"

    return run
