import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_rst.layers import fetching, loading
from spacy_rst.layers.spans import create_byte_spans
from spacy_rst.layers.transformer import FrozenTransformer, Runtime
from spacy_rst.nn.encoder import adapters, int8
from spacy_rst.nn.encoder.transformer import pool_pieces, windows

TEXT = "The ferry stayed in port because the wind rose. " * 5
needs_int8 = pytest.mark.skipif(not int8.is_supported(), reason="needs an x86 CPU with AVX2")


def frozen(folder, cache=None, **changes):
    settings = {"chosen_layers": [1, 2], "window": 60, "context": 8, **changes}
    return FrozenTransformer(str(folder), None, **settings, runtime=Runtime(cache=cache))


@given(st.integers(1, 3000), st.integers(1, 446), st.integers(0, 32))
def test_windows_keep_every_piece_once_and_stay_within_their_size(pieces, size, context):
    found = list(windows(0, pieces, size=size, context=context))
    assert [n for window in found for n in range(pieces)[window.keep]] == list(range(pieces))
    assert all(window.end - window.start <= size + 2 * context for window in found)


def test_a_token_averages_the_pieces_that_overlap_it():
    pooled = pool_pieces(
        torch.tensor([[1.0], [3.0], [8.0]]),
        pieces=torch.tensor([[0, 2], [2, 4], [4, 7]]),
        tokens=torch.tensor([[0, 4], [4, 5], [5, 7], [7, 8]]),
    )
    assert pooled.flatten().tolist() == [2, 8, 8, 0]


def test_a_literal_special_token_is_text(tiny_encoder):
    assert len(frozen(tiny_encoder).split("<s>")[0]) == 3


@pytest.mark.parametrize("precision", [pytest.param("int8", marks=needs_int8), "graph", "half"])
def test_lower_precision_is_close_and_ignores_the_batch(tiny_encoder, precision):
    encoder = frozen(tiny_encoder)
    ids, other = encoder.split(TEXT)[0], encoder.split(TEXT.upper())[0]
    (full,) = encoder.encode([ids], precision="full", mix=None)
    (alone,) = encoder.encode([ids], precision=precision, mix=None)
    assert 0 < (alone - full).abs().max() < 0.05
    together = encoder.encode([other, ids], precision=precision, mix=None)[1]
    assert torch.allclose(alone, together, atol=0.01 if precision == "half" else 1e-6)


def test_merged_adapters_give_what_training_saw_and_int8_keeps_their_gradient(tiny_encoder):
    encoder = frozen(tiny_encoder, plan=adapters.Plan(2))
    ids, generator = encoder.split(TEXT)[0], torch.Generator().manual_seed(0)
    shapes = adapters.shapes(loading.outline(tiny_encoder, 2), adapters.Plan(2))
    weights = {name: torch.randn(size, generator=generator) / 4 for name, size in shapes.items()}
    (merged,) = encoder.encode([ids], precision="full", mix=None, adapted=weights)
    (plain,) = frozen(tiny_encoder).encode([ids], precision="full", mix=None)
    assert (merged - plain).abs().max() > 0.1
    (graphed,) = encoder.encode([ids], precision="graph", mix=None, adapted=weights)
    assert (graphed - merged).norm() < (plain - merged).norm() / 10
    target = torch.randn(merged.shape, generator=generator)

    def train(precision):
        leaves = {name: weight.clone().requires_grad_() for name, weight in weights.items()}
        encoder.encode([ids], precision=precision, mix=None, adapted=leaves)
        encoder._trainable.transformer.model.eval()  # No dropout.
        (states,) = encoder.encode([ids], precision=precision, mix=None, adapted=leaves)
        (states * target).sum().backward()
        return states, torch.cat([leaf.grad.flatten() for leaf in leaves.values()])

    states, gradient = train("full")
    assert torch.allclose(states, merged, atol=1e-4)
    if int8.is_supported():
        assert 0 < (train("int8")[1] - gradient).norm() / gradient.norm() < 0.05


def test_merged_weights_follow_new_adapters_and_those_that_training_changes(tiny_encoder):
    plan = adapters.Plan(2)
    encoder, shapes = (
        frozen(tiny_encoder, plan=plan),
        adapters.shapes(loading.outline(tiny_encoder, 2), plan),
    )
    ids = encoder.split(TEXT)[0]

    def read(encoder, weights):
        return encoder.encode([ids], precision="full", mix=None, adapted=weights)[0]

    old, new = ({name: torch.randn(size) / 4 for name, size in shapes.items()} for _ in range(2))
    assert not torch.equal(read(encoder, old), read(encoder, new))
    read(encoder, {name: weight.detach().requires_grad_() for name, weight in new.items()})
    before = read(encoder, new)
    for weight in new.values():
        weight.neg_().mul_(2)  # As an optimizer does, in place.
    assert not torch.equal(before, read(encoder, new))


def test_the_cache_is_keyed_by_all_that_changes_the_output(tiny_encoder, tmp_path, monkeypatch):
    def files_after(text=TEXT, folder=tiny_encoder, **changes):
        encoder = frozen(folder, tmp_path / "cache", **changes)
        encoder.layer_states(text, encoder.split(text)[0])
        return len(list((tmp_path / "cache").iterdir()))

    (tmp_path / "other").symlink_to(tiny_encoder)
    assert [files_after(), files_after(), files_after("Another text.")] == [1, 1, 2]
    assert [files_after(chosen_layers=[1]), files_after(window=50), files_after(context=4)] == [
        3,
        4,
        5,
    ]
    assert files_after(folder=tmp_path / "other") == 6
    monkeypatch.setattr(FrozenTransformer, "encode", None)
    assert files_after() == 6


def test_the_cache_is_keyed_by_the_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(
        fetching, "locate", lambda name, revision: tmp_path / "snapshots" / revision
    )
    old, new = (FrozenTransformer("a/b", revision, [1], 60, 8) for revision in ("old", "new"))
    assert old._cache_key(TEXT) != new._cache_key(TEXT)


def test_a_folder_without_an_encoder_is_named(tmp_path):
    with pytest.raises(OSError, match="needs config.json, model.safetensors"):
        fetching.locate(str(tmp_path), None)


def test_byte_spans_cover_a_long_text_within_512_pieces():
    doc = spacy.blank("en")("Zwölf 🙂🙂🙂 unpronounceable words. " * 200)
    (spans,) = create_byte_spans(500, 400)([doc])
    assert {token.i for span in spans for token in span} == set(range(len(doc)))
    assert max(len(span.text.encode()) for span in spans) <= 500


@pytest.mark.parametrize(("depth", "layers"), [(12, [2, 4, 6, 8]), (6, [1, 2, 3, 4]), (2, [1])])
def test_the_default_layers_follow_the_encoders_depth(tiny_encoder, monkeypatch, depth, layers):
    config = SimpleNamespace(num_hidden_layers=depth)
    monkeypatch.setattr(loading, "read_config", lambda folder: config)
    assert frozen(tiny_encoder, chosen_layers=None).layers == layers


@needs_int8
@pytest.mark.parametrize("prepack", [None, lambda weight, shape: 1 / weight.absent])
def test_8_bit_operations_that_fail_give_way_to_full_precision(
    tiny_encoder, monkeypatch, capsys, prepack
):
    monkeypatch.setattr(torch.ops.onednn, "qlinear_prepack", prepack)
    monkeypatch.setattr(int8, "is_supported", int8.is_supported.__wrapped__)
    assert loading.fastest_precision(tiny_encoder, torch.device("cpu"), is_train=False) == "graph"
    assert loading.fastest_precision(tiny_encoder, torch.device("cpu"), is_train=True) == "full"
    assert "runs in full precision" in capsys.readouterr().err


def test_the_limit_counts_word_pieces(nlp, monkeypatch):
    monkeypatch.setattr(FrozenTransformer, "encode", None)
    with pytest.raises(ValueError, match="a token of 5,000,000 characters"):
        nlp(Doc(nlp.vocab, words=["x" * 5_000_000]))
    monkeypatch.setattr("spacy_rst.layers.transformer.MAX_PIECES", 10)
    with pytest.raises(ValueError, match="word pieces, and the encoder reads up to 10"):
        nlp("xqzj" * 10)


@pytest.mark.parametrize(
    ("kind", "settings", "has_graph"),
    [
        ("bert", {}, True),
        ("xlm-roberta", {}, True),
        ("bert", {"hidden_act": "relu"}, False),
        ("electra", {"embedding_size": 16}, False),
    ],
)
def test_the_graph_takes_only_what_it_covers(tiny_encoder, tmp_path, kind, settings, has_graph):
    from transformers import AutoConfig, AutoModel

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, num_hidden_layers=2, vocab_size=300, **sizes, **settings)
    torch.manual_seed(0)
    config.initializer_range = 0.2  # So that the layers matter.
    AutoModel.from_config(config).save_pretrained(tmp_path)
    loading.load_tokenizer(tiny_encoder).save_pretrained(tmp_path)
    encoder = frozen(tmp_path, chosen_layers=[0, 2])
    ids = encoder.split(TEXT)[0]
    full, auto = (encoder.encode([ids], precision=p, mix=None)[0] for p in ("full", "auto"))
    assert (encoder._merged.settings[-1] == "graph") == has_graph
    assert (full - auto).norm() < 0.05 * full.norm() < (full[:, 0] - full[:, 1]).norm()


def test_onnx_runtime_keeps_no_id_of_the_machine(tiny_encoder, tmp_path):
    code = (
        "import sys, torch, pathlib; from spacy_rst.layers.loading import load_merged, Plan;"
        "load_merged(pathlib.Path(sys.argv[1]), 1, torch.device('cpu'), 'graph', {}, Plan(0));"
        "import os; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code, tiny_encoder], env=env, check=True)
    assert not list(tmp_path.iterdir())


def test_case_reaches_the_vectors_and_learns(tiny_encoder):
    from spacy_rst.layers.frozen import build_frozen_transformer

    plain, cased = (build_frozen_transformer(str(tiny_encoder), add_case=c) for c in (False, True))
    docs = [spacy.blank("en")("We saw NASA 42")]
    (vectors,), backprop = cased.initialize().begin_update(docs)
    added = vectors - plain.initialize().predict(docs)[0]
    assert added == pytest.approx(cased.get_param("case")[[1, 0, 2, 0]], abs=1e-4)
    backprop([0 * vectors + 1])
    assert cased.get_grad("case")[:, 0].tolist() == [2, 1, 1]
