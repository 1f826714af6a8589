"""The component with the shipped models."""

import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import torch
from spacy.tokens import Doc, DocBin
from trees import shape

from spacy_rst.nn.pointer import search

BRIDGE = "The council closed the bridge because inspectors had found cracks."


def pipeline(*before, lang="en", **config):
    nlp = spacy.blank(lang)
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("rst_parser", config=config)
    return nlp


def extents(tree):
    return {unit[:2] for unit in tree.units}


def extent(span):
    start = span.start_char + len(span.text) - len(span.text.lstrip())
    return start, start + len(span.text.strip())


@pytest.fixture(scope="module")
def texts(sample):
    return [sample, BRIDGE, *sample.split("\n\n"), "Yes.", ""]


@pytest.fixture(scope="module")
def trees(nlp, texts):
    return [nlp(text)._.rst_tree for text in texts]


@pytest.mark.parametrize("model", ["auto", "en-fast", "en-tiny", "xx"])
@pytest.mark.parametrize("precision", ["auto", "full"])
def test_the_shipped_models_find_a_cause(model, precision):
    doc = pipeline(pretrained=model, precision=precision)(BRIDGE)
    (node,) = doc._.rst_tree.relations("causal")
    assert doc._.rst_edus == [doc[:5], doc[5:]] == [node.nucleus.span, node.satellite.span]
    assert 0.3 < node.confidence < 1


def test_auto_picks_the_multilingual_model_with_a_notice(capsys):
    doc = pipeline(lang="zh")("因为今天下大雨，所以比赛取消了。我们明天再来。")
    assert "multilingual 'xx'" in capsys.readouterr().err
    edus = [edu.text for edu in doc._.rst_edus]
    assert edus == ["因为今天下大雨，", "所以比赛取消了。", "我们明天再来。"]


@pytest.mark.parametrize("text", ["", " ", "\n\n\t\u00a0"])
def test_no_text_gives_no_tree(nlp, text):
    assert nlp(text)._.rst_tree is None and nlp(text)._.rst_edus == []


ODD = {
    "one word": "Hello",
    "emoji": "🙂 We left 👩‍👩‍👧 because it rained 🌧️",
    "zero width": "\u200b We\u200bleft \ufeff \u200d",
    "only zero width": "\u200b",
    "special token": "We wrote <s> and </s> because <mask> is <pad>.",
    "long token": f"It said {'x' * 5000} and stopped.",
    "no punctuation": "and then we went to the shop to buy some bread again " * 250,
}


@pytest.mark.parametrize("name", ODD)
def test_odd_text_loses_nothing(name):
    doc = pipeline(pretrained="en-fast" if name == "no punctuation" else "en")(ODD[name])
    assert [t.i for edu in doc._.rst_edus for t in edu] == [t.i for t in doc if not t.is_space]
    assert len(doc._.rst_tree.nodes()) == len(doc._.rst_edus) - 1


@pytest.mark.parametrize(
    "respace",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "  "),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: re.sub("(.{30}) ", "\\1\n", text),
        lambda text: "\n\n \t" + text.replace("\n\n", " \n \n\n") + "\n\n\n",
    ],
    ids=["crlf", "double", "no-break", "hard wraps", "padding"],
)
def test_spacing_never_changes_a_tree(nlp, sample, trees, respace):
    tree = nlp(respace(sample))._.rst_tree
    assert shape(tree) == shape(trees[0])
    assert [n.confidence for n in tree.nodes()] == [n.confidence for n in trees[0].nodes()]


def test_one_line_break_can_end_a_paragraph(sample, trees):
    tree = pipeline(newline_ends_paragraph=True)(sample.replace("\n\n", "\n"))._.rst_tree
    assert shape(tree) == shape(trees[0])


@pytest.mark.parametrize("before", ["sentencizer", "en_core_web_sm"])
def test_every_given_sentence_is_a_subtree(before, sample, needs_pipeline):
    if before == "sentencizer":
        nlp = pipeline(before)
    else:
        nlp = spacy.load(needs_pipeline(before))
        nlp.add_pipe("rst_parser")
    doc = nlp(sample)
    sentences = {extent(sentence) for sentence in doc.sents if sentence.text.strip()}
    assert len(sentences) > 3 and sentences <= extents(doc._.rst_tree)


def test_even_arbitrary_sentences_are_subtrees_unless_that_is_turned_off(nlp, sample):
    def parse(nlp):
        doc = nlp.make_doc(sample.replace("\n", " "))
        for token in doc:
            token.is_sent_start = token.i % 13 == 0
        return {extent(sentence) for sentence in doc.sents} - extents(nlp(doc)._.rst_tree)

    assert not parse(nlp) and parse(pipeline(sentence_constraint=False))


def test_a_paragraph_break_ends_a_given_sentence():
    tree = pipeline("sentencizer")("Notes on the\n\nbridge were lost. We left.")._.rst_tree
    assert {"Notes on the", "bridge were lost."} <= {n.text for n in [*tree.edus, *tree.nodes()]}


def with_spans(nlp, text, key, edges):
    doc = nlp.make_doc(text)
    doc.spans[key] = [doc[start:end] for start, end in edges]
    return nlp(doc)


def test_given_edus_are_kept_even_across_sentences():
    nlp = pipeline("sentencizer", edus_key="mine")
    doc = with_spans(nlp, "We left.\n\nIt rained  and we got wet.", "mine", [(5, 12), (0, 5)])
    assert [edu.text for edu in doc._.rst_edus] == ["We left.\n\nIt", "rained  and we got wet."]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(0, 6), (5, 11)], "overlap. Put each token in one EDU"),
        ([(0, 4), (5, 11)], "do not cover 'bridge'.*Add an EDU"),
        ([], "do not cover 'The council"),
    ],
)
def test_bad_given_edus(edges, message):
    with pytest.raises(ValueError, match=message):
        with_spans(pipeline(edus_key="mine"), BRIDGE, "mine", edges)


def test_blocks_are_subtrees(sample):
    nlp = pipeline(blocks_key="blocks")
    doc = with_spans(nlp, sample, "blocks", [(19, 60), (25, 47), (2, 9)])
    assert {extent(block) for block in doc.spans["blocks"]} <= extents(doc._.rst_tree)
    with pytest.raises(ValueError, match="cross"):
        with_spans(nlp, sample, "blocks", [(0, 10), (5, 20)])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"pretrained": "klingon"},
            "is no shipped model or folder.*'en', 'en-fast', 'en-large', 'en-tiny', 'xx'",
        ),
        ({"pretrained": None}, "has no weights"),
        ({"edus_key": "absent"}, "has no doc.spans"),
        ({"beam_width": 0}, "at least 1"),
        ({"samples": 0}, "`samples` must be at least 1"),
        ({"samples": 8, "beam_width": 2}, "Leave one at 1"),
        ({"precision": "some"}, "'auto' or 'full'"),
        ({"device": "abacus"}, "cannot use device='abacus'"),
    ],
)
def test_bad_settings(config, message):
    with pytest.raises(ValueError, match=message):
        pipeline(**config)(BRIDGE)


def test_a_language_with_no_model(monkeypatch):
    monkeypatch.setattr("spacy_rst.parsing.pretrained.shipped_names", lambda: ["en"])
    with pytest.raises(ValueError, match="no model for the language 'de'.*set `pretrained`"):
        pipeline(lang="de")("Hallo")


def test_a_text_past_the_limit_is_refused_before_encoding(nlp, monkeypatch):
    monkeypatch.setattr("spacy_rst.layers.transformer.FrozenTransformer.encode", None)
    with pytest.raises(ValueError, match="500,001 tokens.*up to 500,000. Split it"):
        nlp(Doc(nlp.vocab, words=["a"] * 500_001))


def test_the_n_best_trees(nlp, sample):
    wide = pipeline(beam_width=5)
    found = wide.get_pipe("rst_parser").n_best(wide.make_doc(sample), 5)
    scores = [score for _, score in found]
    assert len({tree.units for tree, _ in found}) == 5 and scores == sorted(scores, reverse=True)
    assert found[0][0] == wide(sample)._.rst_tree
    assert [doc._.rst_tree for doc in wide.pipe([BRIDGE, sample])][1] == found[0][0]


def test_the_consensus_of_samples_keeps_sentences_and_given_edus(sample):
    nlp = pipeline(samples=16, edus_key="edus")
    doc = spacy.pipeline.Sentencizer()(nlp.make_doc(sample))
    doc.spans["edus"] = [part for s in doc.sents for part in (s[:2], s[2:]) if part.text.strip()]
    tree = nlp(doc)._.rst_tree
    assert [edu.text for edu in tree.edus] == [span.text.strip() for span in doc.spans["edus"]]
    units = {unit.text for unit in (*tree.nodes(), *tree.edus)}
    assert {sentence.text.strip() for sentence in doc.sents} - {""} <= units
    assert all(0 < node.confidence < 1 for node in tree.nodes())
    assert len({tree.units for tree, _ in nlp.get_pipe("rst_parser").n_best(doc, 3)}) == 3


COPIES = {
    "bytes": lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
    "docbin": lambda doc: next(
        DocBin().from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes()).get_docs(doc.vocab)
    ),
    "json": lambda doc: Doc(doc.vocab).from_json(doc.to_json(underscore=["rst_data"])),
    "pickle": lambda doc: pickle.loads(pickle.dumps(doc)),
}


@pytest.mark.parametrize("way", COPIES)
def test_the_tree_survives_saving(trees, way):
    copy = COPIES[way](trees[0].doc)
    assert copy._.rst_tree.units == trees[0].units and copy._.rst_edus[0].doc is copy


def test_the_tree_survives_merged_entities(nlp, trees):
    doc = nlp(BRIDGE)
    doc.ents = [doc.char_span(0, 11, "ORG"), doc.char_span(23, 37, "ACROSS_EDUS")]
    doc = spacy.pipeline.merge_entities(doc)
    assert doc._.rst_tree == trees[1]
    assert [token.i for edu in doc._.rst_edus for token in edu] == list(range(len(doc)))


def test_a_merged_sliced_or_unparsed_doc_gives_no_wrong_tree(nlp, trees):
    doc = trees[0].doc
    assert Doc.from_docs([doc, trees[1].doc])._.rst_tree is None
    assert doc[:5].as_doc(copy_user_data=True)._.rst_tree is None
    assert nlp.make_doc(BRIDGE)._.rst_tree is None


def test_a_tree_depends_neither_on_its_batch_nor_on_earlier_calls(nlp, texts, trees):
    order = random.Random(0).sample(range(len(texts)), len(texts))
    assert [doc._.rst_tree for doc in nlp.pipe(texts[n] for n in order)] == [
        trees[n] for n in order
    ]


@pytest.mark.parametrize("threads", [2, 5])
def test_a_tree_does_not_depend_on_the_threads(nlp, texts, threads):
    texts = [*texts, "\n\n".join(3 * texts)]
    found = pipeline(threads=threads).pipe(texts)
    assert [doc._.rst_tree for doc in found] == [doc._.rst_tree for doc in nlp.pipe(texts)]


@pytest.mark.parametrize("model", ["en", "en-large", "en-fast", "en-tiny"])
def test_a_denial_is_no_plain_attribution(model):
    texts = [f"The minister {verb} that he took the money." for verb in ("denied", "said")]
    relations = [doc._.rst_tree.root.relation for doc in pipeline(pretrained=model).pipe(texts)]
    assert relations == ["attribution-negative", "attribution-positive"]


def test_the_shipped_weights_stay_under_50_mb(root):
    assert sum(file.stat().st_size for file in root.glob("spacy_rst/models/*/*")) < 50e6


def test_four_threads_from_a_cold_start(texts, trees):
    with ThreadPoolExecutor(4) as pool:
        assert [doc._.rst_tree for doc in pool.map(pipeline(), texts * 2)] == trees * 2


def test_two_processes_after_a_parse_on_several_threads(nlp, texts, trees):
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        nlp(texts[0])
        assert [doc._.rst_tree for doc in nlp.pipe(texts, n_process=2, batch_size=2)] == trees
    finally:
        torch.set_num_threads(threads)


def test_a_pipeline_with_a_shipped_model_saves_and_pickles(tmp_path, sample):
    nlp = pipeline(pretrained="en-fast")
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert copy(sample)._.rst_tree.units == nlp(sample)._.rst_tree.units


@pytest.mark.parametrize("config", [{}, {"beam_width": 3}, {"samples": 4}])
@pytest.mark.parametrize("stride", [3, search.GPU_STRIDE])
def test_the_search_of_a_gpu_finds_the_same_trees(monkeypatch, texts, config, stride):
    nlp = pipeline(**config)
    expected = [doc._.rst_tree for doc in nlp.pipe(texts)]
    monkeypatch.setattr(search, "CPU_STRIDE", stride)
    assert [doc._.rst_tree for doc in nlp.pipe(texts)] == expected
    assert nlp(texts[0])._.rst_tree == expected[0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("precision", ["auto", "full"])
def test_a_gpu_agrees_with_the_cpu(precision, trees):
    nlp = pipeline(device="cuda:0", precision=precision)
    assert nlp(BRIDGE)._.rst_tree == trees[1]
    assert all(weight.is_cuda for weight in nlp.get_pipe("rst_parser").load().parameters())


@pytest.mark.skipif(not spacy.compat.cupy, reason="needs CuPy and a CUDA GPU")
def test_the_parser_follows_prefer_gpu(trees):
    try:
        assert spacy.prefer_gpu()
        nlp = pipeline()
        assert nlp(BRIDGE)._.rst_tree == trees[1]
        assert all(weight.is_cuda for weight in nlp.get_pipe("rst_parser").load().parameters())
    finally:
        spacy.require_cpu()
