import json

import pytest
import spacy
import torch
from spacy.cli.evaluate import evaluate
from spacy.tokens import DocBin
from spacy.training import Example
from thinc.api import Adam
from tiny import examples_of, learner
from trees import HARVEST, TREEBANK, build, shape

from spacy_rst.component import RSTParser
from spacy_rst.layers.wrapper import shim_of
from spacy_rst.training.corpus import make_example, read_docs, reference_doc


@pytest.mark.parametrize(
    ("architecture", "sizes"),
    [
        ("Pointer", {"width": 32}),
        ("Pointer", {"width": 32, "heads": 2, "adapter_rank": 2}),
        ("PaperPointer", {"hidden": 32, "layers": 1, "pointer_width": 32, "label_width": 16}),
        ("Chart", {"hidden": 32, "width": 32}),
        ("ShiftReduce", {"hidden": 32, "width": 32}),
    ],
)
def test_a_tiny_corpus_is_overfitted_saved_and_reloaded(
    tiny_encoder, tmp_path, architecture, sizes
):
    nlp = learner(tiny_encoder, architecture, dropout=0.0, average=0.0, **sizes)
    examples = examples_of(nlp, TREEBANK.values())
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.01)
    for _ in range(100):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for gold in map(build, TREEBANK.values()):
        tree = nlp(gold.text)._.rst_tree
        assert tree == gold.binarize()
        for copy in (spacy.load(tmp_path), from_bytes):
            assert copy(gold.text)._.rst_tree.units == tree.units
    assert nlp.evaluate(examples)["rst_full_f"] == 1


CONFIGS = """default best large tiny pointer_paper pointer_paper_edus chart chart_complete
shift_reduce transformer"""


@pytest.mark.parametrize("name", [*CONFIGS.split(), "pointer_static", "chart_words"])
def test_every_config_trains_reloads_and_parses(run, name, needs_pipeline, capsys):
    if name not in CONFIGS.split():
        needs_pipeline("en_core_web_md")
    nlp = spacy.load(run(name))
    assert ("rst_parser_missing" in capsys.readouterr().out) == name.startswith("chart")
    doc = nlp.make_doc("The mill is busy. Prices are low.")
    doc.spans["edus"] = [doc[:5], doc[5:]]
    assert nlp(doc)._.rst_tree.root.text == doc.text
    assert nlp.get_pipe("rst_parser").labels == build(HARVEST).labels


def test_the_list_of_configs_is_whole(root):
    names = {path.stem for path in root.glob("configs/*.cfg")}
    assert names == {*CONFIGS.split(), "pointer_static", "chart_words"}


def test_the_static_config_trains_on_learned_words_too(root, tiny_corpus, monkeypatch):
    from scripts.runs import RUNS

    monkeypatch.chdir(root)
    nlp = spacy.util.load_model_from_config(RUNS["random"].build(), auto_fill=True)
    examples = [make_example(nlp, doc) for doc in read_docs(tiny_corpus, nlp.vocab)]
    nlp.get_pipe("rst_parser").initialize(lambda: examples, nlp=nlp)
    optimizer = Adam(0.003)
    losses = [nlp.update(examples, sgd=optimizer)["rst_parser"] for _ in range(5)]
    assert losses[-1] < losses[0]


def test_the_listener_fine_tunes_and_sees_all_of_a_long_text(run, tiny_encoder):
    from transformers import AutoModel

    nlp = spacy.load(run("transformer"))
    tuned = nlp.get_pipe("transformer").model.transformer.embeddings.word_embeddings.weight
    before = AutoModel.from_pretrained(tiny_encoder).embeddings.word_embeddings.weight
    assert (tuned - before).abs().max() > 2e-5
    doc = nlp("Extraordinarily unpronounceable words follow. " * 100)
    assert doc._.trf_data.align.lengths.min() > 0
    assert doc._.rst_tree.root.text == doc.text.strip()


def test_spacy_evaluate(run, tiny_corpus, tmp_path):
    model = run("default", epochs=2)
    evaluate(str(model), tiny_corpus / "test.spacy", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["rst_details"]["documents"] == 3


def test_dropout_and_averaging_act(tiny_encoder):
    nlp = learner(tiny_encoder, width=32, dropout=0.5, average=0.99)
    examples = examples_of(nlp, [HARVEST])
    nlp.initialize(lambda: examples)
    parser = nlp.get_pipe("rst_parser")
    assert parser.update(examples) != parser.update(examples)
    shim = shim_of(parser.model)
    start = shim.network.close.weight.clone()
    parser.update(examples, sgd=Adam(0.01))
    averaged, learned = (net.close.weight - start for net in (shim.network, shim.learner))
    assert 0 < averaged.abs().sum() < learned.abs().sum()
    assert not shim.network.training


def test_adapters_learn_and_leave_other_pipelines_alone(tiny_encoder):
    def vectors(nlp):
        return (
            nlp.get_pipe("rst_parser").model.get_ref("encoder").predict([nlp.make_doc("Go on.")])[0]
        )

    plain, adapted = (
        learner(tiny_encoder, width=32),
        learner(tiny_encoder, adapter_rank=2, width=32),
    )
    examples = examples_of(plain, [HARVEST])
    for nlp in (plain, adapted):
        nlp.initialize(lambda: examples)
    before = vectors(plain)
    assert (vectors(adapted) == before).all()
    adapted.update(examples, sgd=Adam(0.01))
    adapted.get_pipe("rst_parser").model.get_ref("encoder").get_param("mix")[:] = 0
    assert abs(vectors(adapted) - before).max() > 0.001
    assert (vectors(plain) == before).all()


def test_layers_below_adapt_from_stay_as_they_are(tiny_encoder, tmp_path):
    def layer(nlp, number):
        encoder = nlp.get_pipe("rst_parser").model.get_ref("encoder")
        encoder.set_param("mix", 100 * encoder.ops.asarray1f([number == 1, number == 2]))
        return encoder.predict([nlp.make_doc("Go on.")])[0]

    nlp = learner(tiny_encoder, adapter_rank=2, adapt_from=2, width=32)
    examples = examples_of(nlp, [HARVEST])
    nlp.initialize(lambda: examples)
    nlp.to_disk(tmp_path / "before")
    nlp.update(examples, sgd=Adam(0.01))
    nlp.to_disk(tmp_path / "after")
    before, after = spacy.load(tmp_path / "before"), spacy.load(tmp_path / "after")
    assert (layer(before, 1) == layer(after, 1)).all()
    assert abs(layer(before, 2) - layer(after, 2)).max() > 0.001
    with pytest.raises(ValueError, match="`adapt_from` is 3, above the top layer used, 2"):
        learner(tiny_encoder, adapter_rank=2, adapt_from=3).initialize(lambda: examples)


def test_training_goes_on_from_saved_adapters_and_heads(tiny_encoder, tmp_path):
    def adapters(nlp):
        encoder = nlp.get_pipe("rst_parser").model.get_ref("encoder")
        return {n: encoder.get_param(n).tolist() for n in encoder.param_names if n != "mix"}

    old, new = learner(tiny_encoder, adapter_rank=2, width=32, heads=2), spacy.blank("en")
    old.initialize(lambda: examples_of(old, [HARVEST]))
    old.update(examples_of(old, [HARVEST]), sgd=Adam(0.01))
    old.to_disk(tmp_path)
    new.add_pipe("rst_parser", config={"pretrained": str(tmp_path)})
    examples = examples_of(new, [("NS:unseen", "It is", "new.")])
    new.initialize(lambda: examples)
    assert adapters(new) == adapters(old)
    new.update(examples, sgd=Adam(0.01))
    assert adapters(new) != adapters(old)
    assert new("It is. It is new.")._.rst_tree.root.relation == "unseen"


def test_every_head_learns_and_has_a_say(tiny_encoder):
    nlp = learner(tiny_encoder, width=32, heads=3)
    examples = examples_of(nlp, [HARVEST])
    nlp.initialize(lambda: examples)
    parser, text = nlp.get_pipe("rst_parser"), examples[0].text
    heads = parser.load().heads
    before = [head.label_output.weight.clone() for head in heads]
    nlp.update(examples, sgd=Adam(0.01))
    for n, head in enumerate(heads):
        assert not torch.equal(head.label_output.weight, before[n])
        head.label_output.bias.data[n] = 100 * (n + 1)
        labels = {f"{node.nuclearity}:{node.relation}" for node in nlp(text)._.rst_tree.nodes()}
        assert labels == {parser.labels[n]}


@pytest.mark.parametrize("setting", [{"heads": 0}, {"adapter_rank": -1}])
def test_an_impossible_size_is_named(tiny_encoder, setting):
    with pytest.raises(ValueError, match=f"`{next(iter(setting))}` must be"):
        learner(tiny_encoder, **setting)


@pytest.mark.parametrize("model", ["en", "en-fast"])  # One pointer, and several.
def test_adapting_a_shipped_model_keeps_its_weights_and_takes_new_labels(model):
    adapted, nlp = spacy.blank("en"), spacy.blank("en")
    parser, shipped = (
        n.add_pipe("rst_parser", config={"pretrained": model}) for n in (adapted, nlp)
    )
    adapted.initialize(lambda: examples_of(adapted, [HARVEST]))
    assert parser.labels == build(HARVEST).labels
    networks = parser.load(), shipped.load()
    pairs = zip(*(getattr(network, "heads", [network]) for network in networks), strict=True)
    assert all(torch.equal(new.close.weight, old.close.weight) for new, old in pairs)


def test_a_gold_boundary_inside_a_token_is_counted(tiny_encoder, caplog):
    nlp = learner(tiny_encoder, width=32)
    tree = build(("NS:x", "one", ("NS:y", "two", "three four"))).with_text("one twothree four")
    examples = [make_example(nlp, reference_doc(nlp, tree))]
    nlp.initialize(lambda: examples)
    assert "1 gold EDU boundaries lie inside tokens" in caplog.text
    assert nlp.update(examples)["rst_parser"] > 0
    given = make_example(nlp, examples[0].reference, edus_key="edus").predicted
    assert [span.text for span in given.spans["edus"]] == ["one", "two", "three four"]
    assert shape(examples[0].reference._.rst_tree) == shape(tree)


def test_a_corpus_without_trees_names_the_way_out(run, tmp_path, tiny_encoder):
    nlp = learner(tiny_encoder)
    DocBin(docs=[nlp.make_doc("No tree here.")]).to_disk(tmp_path / "bare.spacy")
    with pytest.raises(ValueError, match="holds no discourse trees.*spacy rst convert"):
        run("default", **{"paths.train": str(tmp_path / "bare.spacy")})
    with pytest.raises(ValueError, match="holds no discourse trees.*spacy rst convert"):
        nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("No tree."), {})])


def test_the_chart_refuses_a_long_text_before_encoding_it(tiny_encoder, monkeypatch):
    nlp = learner(tiny_encoder, "Chart", hidden=8, width=8, decoder="exact")
    nlp.initialize(lambda: examples_of(nlp, [HARVEST]))
    monkeypatch.setattr("spacy_rst.layers.transformer.FrozenTransformer.encode", None)
    with pytest.raises(ValueError, match="up to 600 EDUs.*default pointer"):
        nlp("word " * 7000)


@pytest.mark.parametrize("name", ["default", "best"])
def test_a_stopped_run_goes_on_as_if_it_had_not_stopped(
    run, name, tmp_path, tiny_corpus, monkeypatch
):
    def files(folder):
        return [path.read_bytes() for path in sorted(folder.glob("rst_parser/*"))]

    path, steps = str(tmp_path / "checkpoint"), []
    settings = {
        "training.batcher.documents": 1,
        "training.batcher.checkpoint": path,
        "training.before_update": {"@callbacks": "spacy-rst.checkpoint.v1", "path": path},
    }
    whole = files(run(name, epochs=4, **{"training.batcher.documents": 1}))
    documents, update = len(DocBin().from_disk(tiny_corpus / "train.spacy")), RSTParser.update

    def update_or_stop(*arguments, **options):
        steps.append(None)
        # One step into the second epoch, and then one step into the third.
        if len(steps) in (documents + 1, 2 * documents + 2):
            raise KeyboardInterrupt
        return update(*arguments, **options)

    monkeypatch.setattr(RSTParser, "update", update_or_stop)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run(name, epochs=4, **settings)
    assert files(run(name, epochs=4, **settings)) == whole
    assert len(steps) == 4 * documents + 2
