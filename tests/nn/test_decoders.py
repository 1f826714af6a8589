"""The searches against the enumeration of all trees."""

import math
from collections import Counter
from itertools import combinations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from spacy_rst.nn.batch import Batch, Marks, Parse, SearchOptions, Split
from spacy_rst.nn.bottom_up.chart import ChartNetwork, Scores
from spacy_rst.nn.bottom_up.cky import cky
from spacy_rst.nn.bottom_up.shift_reduce import gold_transitions
from spacy_rst.nn.boundaries import Stretches, read_boundaries
from spacy_rst.nn.pointer import parts
from spacy_rst.nn.pointer.consensus import consensus
from spacy_rst.nn.pointer.decoder import DecoderLSTM, stepper
from spacy_rst.nn.pointer.pointer import PointerNetwork
from spacy_rst.nn.pointer.search import TEMPERATURE, gold_decisions, search
from spacy_rst.nn.pointer.steps import StepScorer

seeds, sizes = st.integers(0, 10**6), st.integers(1, 6)
LABELS = ["NS:a", "SN:a", "NN:b", "NS:c"]
SEARCHES = [{}, {"beam_width": 3}, {"beam_width": 3, "sampling": True}]


def all_trees(start, end, *, closing=False):
    """Parents first. With `closing`, any span may be an EDU."""
    if end - start == 1 or closing:
        yield []
    for split in range(start + 1, end):
        for left in all_trees(start, split, closing=closing):
            for right in all_trees(split, end, closing=closing):
                yield [Split(start, split, end), *left, *right]


def random_scores(seed, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def point_with(tables, sizes, *, beam_width=1, sampling=False, depths=None, certain=None):
    """tables: (texts, start, end, split)."""
    rows = torch.arange(len(tables))[:, None]
    blank = torch.zeros(tables.shape[:2], dtype=torch.long)
    return search(
        lambda step: tables[rows, step.starts, step.ends][..., step.window],
        torch.tensor(sizes),
        depths=blank if depths is None else depths,
        certain=blank.bool() if certain is None else certain,
        beam_width=beam_width,
        sampling=sampling,
    )


@given(seeds, st.lists(sizes, min_size=1, max_size=3), st.sampled_from(SEARCHES))
def test_any_scores_decode_to_a_valid_tree_whatever_the_batch(seed, lengths, options):
    tables = (1 if "sampling" in options else 50) * random_scores(seed, len(lengths), 7, 7, 7)
    beams = point_with(tables, lengths, **options)
    for n, size in enumerate(lengths):
        assert beams[n][0].splits in all_trees(0, size, closing=True)
        assert beams[n] == point_with(tables[n : n + 1], [size], **options)[0]


@given(sizes, st.data())
def test_gold_decisions_rebuild_their_tree(size, data):
    tree = data.draw(st.sampled_from(list(all_trees(0, size, closing=True))))
    decisions, asked = gold_decisions(tree, size), []

    def oracle(step):
        asked.append((int(step.starts), int(step.ends)))
        edges = torch.arange(step.window.start, step.window.stop)
        return (edges == decisions[len(asked) - 1].split).float().log()[None, None]

    blank = torch.zeros((1, size + 1), dtype=torch.long)
    ((found,),) = search(oracle, torch.tensor([size]), depths=blank, certain=blank.bool())
    assert found.splits == tree and asked == [(step.start, step.end) for step in decisions]


@given(seeds, st.integers(2, 5))
def test_a_wide_beam_ranks_all_trees(seed, size):
    table = random_scores(seed, 1, 7, 7, 7).log_softmax(3)
    totals = [
        sum(float(table[0, i, j, k]) for i, k, j in gold_decisions(tree, size))
        for tree in all_trees(0, size, closing=True)
    ]
    (beam,) = point_with(table, [size], beam_width=len(totals))
    assert [found.score for found in beam] == approx(sorted(totals, reverse=True), abs=1e-4)


@given(seeds, sizes)
def test_a_beam_of_one_is_greedy(seed, size):
    table = random_scores(seed, 1, 7, 7, 7)

    def greedy(start, end):
        split = max(range(start + 1, end + 1), key=lambda k: table[0, start, end, k])
        if split == end:
            return []
        return [Split(start, split, end), *greedy(start, split), *greedy(split, end)]

    assert point_with(table, [size])[0][0].splits == greedy(0, size)


@pytest.mark.parametrize(("heads", "layers"), [(1, 2), (3, 1)])
def test_stepping_follows_each_hypothesis_as_training_reads_it(heads, layers):
    torch.manual_seed(0)
    decoders = [DecoderLSTM(5, 4, layers=layers) for _ in range(heads)]
    first, second = random_scores(0, 2, heads, 2, 3, 5)
    advance, parents = stepper(decoders, 2, 3), torch.tensor([[2, 0, 0], [1, 2, 1]])
    advance(parents, first)
    states = advance(parents, second)
    paths = torch.stack([first[:, [[0], [1]], parents], second], dim=3).flatten(1, 2)
    for decoder, path, found in zip(decoders, paths, states, strict=True):
        assert torch.allclose(found.flatten(0, 1), decoder(path)[0][:, -1], atol=1e-6)


def test_heads_that_score_together_give_the_mean_of_their_own_scores():
    torch.manual_seed(0)
    heads = [PointerNetwork(6, LABELS, width=8, dropout=0.2).eval() for _ in range(3)]
    layouts = [Marks(torch.zeros(n + 1, dtype=torch.long)) for n in (7, 4)]
    batch = Batch.pad([random_scores(n, n, 6) for n in (7, 4)], layouts)
    boundaries, units = (
        read_boundaries(random_scores(1, 2, 8, 3), batch),
        Stretches(batch.inner, batch),
    )
    encoded = [
        head.read_stretches(head.read_tokens(head.narrow(batch), batch.lengths), units, boundaries)
        for head in heads
    ]
    starts, ends = torch.tensor([[0, 2], [0, 1]]), torch.tensor([[7, 6], [4, 3]])

    def decode(inputs):
        return torch.stack([head.decoder(own)[0] for head, own in zip(heads, inputs, strict=True)])

    def joined(splits, close):
        """Outside its span, a score means nothing."""
        inside = (torch.arange(8) > starts[..., None]) & (torch.arange(8) < ends[..., None])
        return torch.cat([splits[inside], close.flatten()])

    pairs = zip(heads, encoded, strict=True)
    alone = torch.stack([joined(*head.score_steps(own, starts, ends)) for head, own in pairs])
    with torch.no_grad():
        together = joined(*StepScorer(heads, encoded).score(decode, starts, ends, slice(0, 8)))
    assert alone.std(0).min() > 1e-3
    assert torch.allclose(together, alone.mean(0), atol=1e-5)


def decode_texts(head, lengths, **options):
    """Half of the boundaries are certain, and some of those lie within a block."""
    layouts = []
    for n in lengths:
        kinds = (random_scores(n, n + 1) > 0).long()
        layouts.append(Marks(kinds, True, block_depths=(torch.arange(n + 1) % 7 > 0).long()))
    batch = Batch.pad([random_scores(n, n, 6) for n in lengths], layouts)
    with torch.no_grad():
        return [found[0] for found in head.decode(batch, SearchOptions(**options))]


@pytest.mark.parametrize("part", [2, 5, 16])
def test_a_long_texts_parts_differ_from_one_search_only_by_the_decoders_memory(part, monkeypatch):
    torch.manual_seed(0)
    head, lengths = PointerNetwork(6, LABELS, width=8, dropout=0.0).eval(), [90, 12, 61]
    head.boundary_scorer.output.bias.data.zero_()
    head.split_query.weight.data *= 30
    whole, beams = decode_texts(head, lengths), decode_texts(head, lengths, beam_width=2)
    with monkeypatch.context() as patch:
        for name, value in {"LONG": 20, "PART": part, "GROUP": 3}.items():
            patch.setattr(parts, name, value)
        cut, wide = decode_texts(head, lengths), decode_texts(head, lengths, beam_width=2)
        assert [a.score == b.score for a, b in zip(whole, cut, strict=True)] == [False, True, False]
        assert [parse.score for parse in wide] == [parse.score for parse in beams]
        assert decode_texts(head, [61])[0].splits == cut[2].splits

        head.decoder.weight_hh_l0.data.zero_()
        head.decoder.bias_ih_l0.data[8:16] = -50  # Its gate now forgets everything.
        cut = decode_texts(head, lengths)
    for ours, expected in zip(cut, decode_texts(head, lengths), strict=True):
        assert (ours.splits, ours.labels) == (expected.splits, expected.labels)
        assert ours.split_log_probs == approx(expected.split_log_probs, abs=1e-4)
        assert ours.score == approx(expected.score, abs=1e-3)


def test_samples_follow_the_pointers_probabilities():
    table = torch.zeros((1, 4, 4, 4))
    table[0, 0, 3, 1:] = TEMPERATURE * torch.tensor([0.5, 0.3, 0.2]).log()
    (samples,) = point_with(table, [3], beam_width=10, sampling=True)
    roots = Counter(tree.splits[0].split if tree.splits else None for tree in samples)
    assert roots == {1: 5, 2: 3, None: 2}


def sample_of(*nodes, chance=0.9):
    count = len(nodes)
    splits = [Split(*node) for node in nodes]
    log_probs, probs = [math.log(chance)] * count, torch.full((count, 1), chance)
    return Parse(splits, [0] * count, [-1.0] * count, log_probs, 0.0, [], [], probs)


def test_the_consensus_joins_the_parts_that_most_samples_share():
    left, odd_left = [(0, 1, 3), (1, 2, 3)], [(0, 2, 3), (0, 1, 2)]
    right, odd_right = [(3, 4, 6), (4, 5, 6)], [(3, 5, 6), (3, 4, 5)]
    flat = [(3, 5, 6)]
    halves = [(left, odd_right), (left, flat), (left, []), (odd_left, right), (odd_left, right)]
    found = consensus([sample_of((0, 3, 6), *a, *b) for a, b in halves])
    assert found.splits == [(0, 3, 6), *left, *right]
    assert consensus([sample_of(), sample_of()]).splits == []


def test_the_consensus_prefers_a_span_whose_label_is_sure():
    unsure, sure = sample_of((0, 1, 3), (1, 2, 3), chance=0.3), sample_of((0, 2, 3), (0, 1, 2))
    assert consensus([unsure, unsure, unsure, sure, sure]).splits == sure.splits


@given(seeds, st.sets(st.integers(1, 5)))
def test_every_sentence_is_a_subtree(seed, starts):
    is_start = torch.tensor([[edge in starts for edge in range(7)]])
    depths, table = (~is_start).long(), random_scores(seed, 1, 7, 7, 7)
    pointed = point_with(table, [6], depths=depths, certain=is_start)[0][0]
    charted = cky(
        lambda i, j: table[0, i, j, 0],
        lambda i, k, j: table[0, i, j, k],
        depths=depths[0],
        decoder="exact",
    )
    for found in (pointed, charted):
        assert starts <= {node.split for node in found.splits}
        for start, split, end in found.splits:
            assert split in starts or not starts & set(range(start + 1, end))


def chart(seed, size, decoder="exact"):
    torch.manual_seed(seed)
    network = ChartNetwork(4, LABELS, decoder=decoder, hidden=2, width=8, layers=1, dropout=0.0)
    edus = 5 * torch.randn(size + 1, 8)
    return network.requires_grad_(False), edus


def tree_score(scores, tree, gold=None):
    """The sum over a tree's nodes, with a Hamming cost against {(start, end): label}."""
    total = 0.0
    for start, split, end in tree:
        options = scores.labels(*torch.tensor([start, split, end])).tolist()
        if gold is not None and (start, end) not in gold:
            options = [option + 3 for option in options]
        elif gold is not None:
            right = gold[start, end].split(":")
            costs = [sum(map(str.__ne__, label.split(":"), right)) for label in LABELS]
            options = list(map(sum, zip(options, costs, strict=True)))
        total += max(options) + float(scores.span(*torch.tensor([start, end])))
    return total


@given(seeds, st.integers(2, 5))
def test_exact_chart_finds_the_best_tree(seed, size):
    scores = Scores(*chart(seed, size))
    found = scores.search(torch.zeros(size + 1), "exact").splits
    best = max(tree_score(scores, tree) for tree in all_trees(0, size))
    assert tree_score(scores, found) == approx(best, abs=1e-4)


@given(seeds, st.integers(2, 5), st.data())
def test_the_margin_loss_uses_the_best_loss_augmented_tree(seed, size, data):
    network, edus = chart(seed, size)
    tree = data.draw(st.sampled_from(list(all_trees(0, size))))
    labels = torch.tensor([data.draw(st.integers(0, 3)) for _ in tree])
    gold = {(node.start, node.end): LABELS[n] for node, n in zip(tree, labels, strict=True)}
    scores = Scores(network, edus)
    rival = max(tree_score(scores, other, gold) for other in all_trees(0, size))
    losses = network.tree_loss(edus, tree, labels)
    assert float(losses["loss"]) == approx(rival - float(scores.total(tree, labels)), abs=1e-4)
    network.label_weight = 0.5
    log_probs = scores.labels(*torch.tensor(tree).T).log_softmax(1)[range(len(tree)), labels]
    added = network.tree_loss(edus, tree, labels)["loss"] - losses["loss"]
    assert float(added) == approx(-float(log_probs.sum()) / 2, abs=1e-4)


def test_a_prediction_is_missing_when_the_gold_tree_scores_above_it():
    counts = []
    for seed in range(20):
        network, edus = chart(seed, 5, "complete")
        scores = Scores(network, edus)
        best = max(all_trees(0, 5), key=lambda tree: tree_score(scores, tree))
        labels = scores.labels(*torch.tensor(best).T).argmax(1)
        counts.append(network.tree_loss(edus, best, labels)["missing"])
        assert counts[-1] == (network.build(edus, torch.zeros(6)).splits != list(best))
    assert 0 < sum(counts) < 20


@pytest.mark.parametrize("decoder", ["partial", "complete"])
@given(seed=seeds, size=st.integers(2, 6))
def test_the_independent_decoders_follow_their_equations(decoder, seed, size):
    span, label = random_scores(seed, 7, 7), random_scores(seed + 1, 7, 7, 7)
    best = {(i, i + 1): (0.0, []) for i in range(size)}
    for i, j in sorted(combinations(range(size + 1), 2), key=lambda s: s[1] - s[0])[size:]:
        total, k = max(
            (span[i, k] + span[k, j] + best[i, k][0] + best[k, j][0], k) for k in range(i + 1, j)
        )
        tree = [Split(i, k, j), *best[i, k][1], *best[k, j][1]]
        best[i, j] = total + (decoder == "partial") * label[i, k, j], tree
    found = cky(
        lambda i, j: span[i, j],
        lambda i, k, j: label[i, k, j],
        depths=torch.zeros(size + 1),
        decoder=decoder,
    )
    assert found.splits == best[0, size][1]


def test_gold_transitions():
    tree = [Split(0, 3, 4), Split(0, 1, 3), Split(1, 2, 3)]
    assert list(gold_transitions(tree)) == [
        ((0, 1, 2), False),
        ((1, 2, 3), True),
        ((0, 1, 3), True),
    ]
