"""The default network: a pointer over the boundaries that a scorer does not rule out."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...tree.relations import relation_class, split_label
from ..batch import PARAGRAPH, Batch, Gold, Parse, SearchOptions, Spans
from ..boundaries import Boundaries, BoundaryScorer, Stretches, boundary_loss, read_boundaries
from ..labelling import label_hypotheses, label_targets
from ..layers import BiLSTM, embedding, feed_forward, in_slices, stack, take
from ..network import Network
from ..threads import spread
from .decoder import DecoderLSTM
from .parts import find_trees
from .search import gold_decisions
from .steps import MASKED, SIZES, Encoded, StepScorer, closing_odds, size_bucket

#: A boundary is a candidate above this probability, and never counts as less likely.
CANDIDATE = 0.1
SIZE_WIDTH = 32


class PointerNetwork(Network):
    has_beam = True
    max_tokens = 500_000
    way_out = "Split it, by chapter for example."

    def __init__(self, inputs: int, labels: Sequence[str], *, width: int, dropout: float) -> None:
        super().__init__()
        self.project = feed_forward(inputs, width, dropout)
        self.starts_paragraph = embedding(2, width)
        self.token_lstm = BiLSTM(width, width // 2)
        self.boundary_scorer = BoundaryScorer(2 * width, width, dropout)

        self.attention = nn.Linear(2 * width, 1)
        self.unit = feed_forward(6 * width, width, dropout)
        self.edge_kinds = embedding(9, width)
        self.doubt = nn.Linear(2, width, bias=False)
        self.boundary_lstm = BiLSTM(width, width // 2, layers=2, dropout=dropout)

        self.key = feed_forward(2 * width, width, dropout)
        self.key_score = nn.Linear(width, 1, bias=False)
        self.span = feed_forward(2 * width, width, dropout)
        self.decoder = DecoderLSTM(width, width)
        self.query = feed_forward(3 * width, width, dropout)
        self.split_query = nn.Linear(width, width)
        self.left_sizes = embedding(SIZES, width)
        self.right_sizes = embedding(SIZES, width)
        self.close = nn.Linear(width, 1)

        self.label_sizes = embedding(SIZES, SIZE_WIDTH)
        self.label_hidden = feed_forward(8 * width + 2 * SIZE_WIDTH, width, dropout)
        self.label_output = nn.Linear(width, len(labels))
        self.named_rows = {"label_output.weight": labels, "label_output.bias": labels}
        classes = [relation_class(split_label(label)[1]) for label in labels]
        same_class = torch.tensor([[a == b for a in classes] for b in classes], dtype=torch.bool)
        self.same_class: Tensor
        self.register_buffer("same_class", same_class, persistent=False)

    def narrow(self, batch: Batch) -> Tensor:
        """The BiLSTM's input, (texts, tokens, width)."""
        paragraphs = (batch.kinds[:, :-1] == PARAGRAPH).long()
        return in_slices(self.project, batch.vectors).add_(self.starts_paragraph(paragraphs))

    def read_tokens(self, narrowed: Tensor, lengths: Tensor) -> Tensor:
        """The BiLSTM's input and output, (texts, tokens, 2 * width)."""
        return torch.cat([narrowed, self.token_lstm(narrowed, lengths)], dim=2)

    def read_stretches(
        self, tokens: Tensor, stretches: Stretches, boundaries: Boundaries
    ) -> Encoded:
        ends = stretches.edges[:, :-1].clamp(max=tokens.shape[1] - 1), stretches.edges[:, 1:] - 1
        parts = [self.pool(tokens, stretches), *(take(tokens, end) for end in ends)]
        del tokens  # They are most of a long text's memory.
        kinds, certain = (
            stretches.at_edges(boundaries.kinds),
            stretches.at_edges(boundaries.certain),
        )
        outer = (stretches.edges == 0) | (stretches.edges == stretches.edges[:, -1:])
        probs = stretches.at_edges(boundaries.probs).clamp(min=CANDIDATE).masked_fill(outer, 1.0)
        states = (
            self.unit(torch.cat(parts, dim=2))
            + self.edge_kinds(3 * kinds[:, :-1] + kinds[:, 1:])
            + self.doubt(1 - torch.stack([probs[:, :-1], probs[:, 1:]], dim=2))
        )
        states = states + self.boundary_lstm(states, stretches.counts)
        keys = self.key(torch.cat([states[:, :-1], states[:, 1:]], dim=2))
        keys = F.pad(keys, (0, 0, 1, 1))
        log_absent = (1 - probs).clamp(min=1e-6).log().masked_fill(certain | outer, 0.0)
        return Encoded(
            stretches=stretches,
            states=states,
            sums=F.pad(states.cumsum(1), (0, 0, 1, 0)),
            keys=keys,
            priors=self.key_score(keys)[..., 0] + probs.log(),
            log_absent=log_absent.cumsum(1),
            certain=certain,
        )

    def pool(self, tokens: Tensor, stretches: Stretches) -> Tensor:
        """Attend to the tokens of each stretch. Returns (texts, stretches, 2 * width)."""
        texts, edges = stretches.edges.shape
        # Padding falls into the stretch after a text's last one.
        rows = torch.arange(texts, device=tokens.device)[:, None]
        stretch_of = (stretches.edge_of[:, :-1] + edges * rows).flatten()
        tokens = tokens.flatten(0, 1)
        weights = self.attention(tokens).clamp(-30, 30).exp()
        totals = weights.new_zeros((texts * edges, 1)).index_add(0, stretch_of, weights)
        pooled = F.embedding_bag(
            torch.arange(len(tokens), device=tokens.device),
            tokens,
            torch.searchsorted(stretch_of, torch.arange(texts * edges, device=tokens.device)),
            mode="sum",
            per_sample_weights=(weights / totals[stretch_of])[:, 0],
        )
        return pooled.view(texts, edges, -1)[:, :-1]

    def score_steps(self, encoded: Encoded, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        """For spans in the order of a search, (texts, steps): the logits of splitting at each edge,
        (texts, steps, edges), and of closing."""
        first, last = encoded.ends_of(starts, ends)
        states = self.decoder(self.span(torch.cat([first, last], dim=2)))[0]
        hidden = self.query(torch.cat([states, first, encoded.mean_of(starts, ends)], dim=2))
        query = self.split_query(hidden) / hidden.shape[2] ** 0.5
        edges = encoded.stretches.edges[:, None]
        left = size_bucket(edges - encoded.stretches.at(starts)[..., None])
        right = size_bucket(encoded.stretches.at(ends)[..., None] - edges)
        splits = (
            query @ encoded.keys.mT
            + (query @ self.left_sizes.weight.T).gather(2, left)
            + (query @ self.right_sizes.weight.T).gather(2, right)
            + encoded.priors[:, None]
        )
        return splits, self.close(hidden)[..., 0] + closing_odds(encoded.log_absent, starts, ends)

    def score_labels(self, encoded: Encoded, nodes: Spans) -> Tensor:
        left, right = (nodes.starts, nodes.splits), (nodes.splits, nodes.ends)
        last_stretch = encoded.states.shape[1] - 1  # Padding splits after a text's only stretch.
        left_first, left_last = encoded.ends_of(*left)
        right_first, right_last = encoded.ends_of(nodes.splits.clamp(max=last_stretch), nodes.ends)
        left_mean, right_mean = encoded.mean_of(*left), encoded.mean_of(*right)
        children = [left_first, left_last, right_first, right_last, left_mean, right_mean]
        likeness = [left_mean * right_mean, left_first * right_first]
        sizes = [self.label_sizes(encoded.size_of(*child)) for child in (left, right)]
        features = children + likeness + sizes
        return self.label_output(self.label_hidden(torch.cat(features, dim=2)))

    def loss(self, batch: Batch, golds: Sequence[Gold]) -> dict[str, Tensor]:
        tokens = self.read_tokens(self.narrow(batch), batch.lengths)
        logits = self.boundary_scorer(tokens)
        boundaries = read_boundaries(logits, batch)
        stretches = Stretches((boundaries.probs > CANDIDATE) | batch.mask_of(golds), batch)
        encoded = self.read_stretches(tokens, stretches, boundaries)
        trees = stretches.from_tokens(golds)
        decisions = list(map(gold_decisions, trees, stretches.counts.tolist()))
        loss = (
            boundary_loss(logits, batch, golds)
            + self.pointer_loss(encoded, Spans.pad(decisions, tokens.device))
            + self.label_loss(encoded, Spans.pad(trees, tokens.device), golds)
        )
        return {"loss": loss}

    def pointer_loss(self, encoded: Encoded, steps: Spans) -> Tensor:
        # 1S-1S stays out of the loss: most gold trees break it somewhere.
        splits, close = self.score_steps(encoded, steps.starts, steps.ends)
        edges = torch.arange(splits.shape[2], device=splits.device)
        inside = (edges > steps.starts[..., None]) & (edges < steps.ends[..., None])
        closes = steps.splits == steps.ends
        splitting = steps.mask & ~closes
        closable = steps.mask & ~(inside & encoded.certain[:, None]).any(2)
        splits = splits.masked_fill(~inside, MASKED)[splitting]
        split_loss = F.cross_entropy(splits, steps.splits[splitting], reduction="sum")
        return split_loss + F.binary_cross_entropy_with_logits(
            close[closable], closes[closable].float(), reduction="sum"
        )

    def label_loss(self, encoded: Encoded, nodes: Spans, golds: Sequence[Gold]) -> Tensor:
        logits = self.score_labels(encoded, nodes)[nodes.mask]
        targets, sure = (
            each.to(logits.device) for each in label_targets(golds, logits.shape[1], smoothing=0.05)
        )
        in_class = logits.log_softmax(1).masked_fill(~self.same_class[sure.argmax(1)], MASKED)
        label_loss = F.cross_entropy(logits, targets, reduction="sum")
        return label_loss - in_class.logsumexp(1) @ sure.sum(1) / 2

    def decode(self, batch: Batch, options: SearchOptions) -> list[list[Parse]]:
        return decode_together([self], batch, options)


def average(tensors: Sequence[Tensor]) -> Tensor:
    return stack(tensors).mean(0)


def decode_together(
    heads: Sequence[PointerNetwork], batch: Batch, options: SearchOptions
) -> list[list[Parse]]:
    """One search, which takes each decision by the mean of the networks' logits."""
    tokens = {head: head.narrow(batch) for head in heads}
    batch.spend_vectors()
    # One head reads at a time, for memory's sake. Threads share its BiLSTMs' two directions.
    for head in heads:
        tokens[head] = head.read_tokens(tokens.pop(head), batch.lengths)
    logits = average(spread(lambda head: head.boundary_scorer(tokens[head]), heads))
    boundaries = read_boundaries(logits, batch)
    stretches = Stretches(boundaries.probs > CANDIDATE, batch)
    encoded = [head.read_stretches(tokens.pop(head), stretches, boundaries) for head in heads]
    beams = find_trees(
        StepScorer(heads, encoded),
        [head.decoder for head in heads],
        stretches.counts,
        depths=stretches.depths(batch, boundaries, sentences=options.sentence_constraint),
        certain=stretches.at_edges(boundaries.certain),
        options=options,
    )
    return label_hypotheses(
        [beam[: options.n_best] for beam in beams],
        lambda nodes: average(
            [h.score_labels(e, nodes) for h, e in zip(heads, encoded, strict=True)]
        ),
        stretches=stretches,
        boundaries=boundaries,
    )
