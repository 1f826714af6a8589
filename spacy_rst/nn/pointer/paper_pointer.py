"""The network of "RST Parsing from Scratch" (Nguyen, Nguyen, Joty and Li 2021)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..batch import IMPOSSIBLE, Batch, Gold, Parse, SearchOptions, Spans
from ..boundaries import Stretches, boundary_loss, read_boundaries
from ..labelling import gold_labels, label_hypotheses
from ..layers import BiLSTM, take
from ..network import Network
from ..reader import Reader
from .decoder import DecoderLSTM, stepper
from .search import Step, gold_decisions, search


def _mlp(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LeakyReLU(0.1), nn.Dropout(dropout))


def _with_bias(rows: Tensor) -> Tensor:
    return F.pad(rows, (0, 1), value=1.0)


class PaperPointer(Network):
    """Points at every token boundary or, with `over_edus`, at the EDU boundaries only."""

    has_beam = True

    def __init__(
        self,
        inputs: int,
        labels: Sequence[str],
        *,
        over_edus: bool,
        boundary_lstm: bool,
        hidden: int,
        layers: int,
        pointer_width: int,
        label_width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.over_edus = over_edus
        self.reader = Reader(inputs, hidden=hidden, layers=layers, dropout=dropout)
        self.boundary_lstm = BiLSTM(2 * hidden, hidden, dropout=dropout) if boundary_lstm else None
        self.dropout = nn.Dropout(dropout)
        # One matrix over [h_i; h_j] is W1 h_i + W2 h_j (equation 4).
        self.span = nn.Linear(4 * hidden, hidden, bias=False)
        self.decoder = DecoderLSTM(hidden, hidden, layers=layers, dropout=dropout)
        self.query = _mlp(hidden, pointer_width, dropout)
        self.key = _mlp(2 * hidden, pointer_width, dropout)
        # With a 1 after the query, the last row is the w_h of equation 6.
        self.pointer = nn.Parameter(torch.zeros(pointer_width + 1, pointer_width))
        self.left, self.right = (_mlp(4 * hidden, label_width, dropout) for _ in range(2))
        # With a 1 after each side, this holds all four terms of equation 9.
        self.labeller = nn.Parameter(torch.zeros(len(labels), label_width + 1, label_width + 1))
        self.named_rows = {"labeller": labels}

    def read_edges(self, states: Tensor, stretches: Stretches) -> Tensor:
        """The fenceposts h_k = [f_k; b_k+1] at the candidates, (texts, edges, 2 * hidden)."""
        forward, backward = states.chunk(2, dim=2)
        edges = take(torch.cat([forward[:, :-1], backward[:, 1:]], dim=2), stretches.edges)
        if self.boundary_lstm is not None:
            edges = self.boundary_lstm(edges, stretches.counts + 1)
        return self.dropout(edges)

    def span_input(self, edges: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        return self.span(torch.cat([take(edges, starts), take(edges, ends)], dim=2))

    def point(self, states: Tensor, keys: Tensor, stretches: Stretches) -> Tensor:
        """Log-probabilities over the whole document (equation 7), (texts, spans, edges)."""
        logits = _with_bias(self.query(states)) @ self.pointer @ keys.mT
        is_padding = (
            torch.arange(keys.shape[1], device=keys.device) > stretches.counts[:, None, None]
        )
        return logits.masked_fill(is_padding, IMPOSSIBLE).log_softmax(2)

    def score_labels(self, edges: Tensor, nodes: Spans) -> Tensor:
        start, split, end = (take(edges, index) for index in nodes[:3])
        left = _with_bias(self.left(torch.cat([start, split], dim=2)))
        right = _with_bias(self.right(torch.cat([split, end], dim=2)))
        return torch.einsum("tni,lij,tnj->tnl", left, self.labeller, right)

    def loss(self, batch: Batch, golds: Sequence[Gold]) -> dict[str, Tensor]:
        states, logits = self.reader(batch)
        stretches = Stretches(batch.mask_of(golds) if self.over_edus else batch.inner, batch)
        edges, trees = self.read_edges(states, stretches), stretches.from_tokens(golds)
        steps = Spans.pad(list(map(gold_decisions, trees, stretches.counts.tolist())), edges.device)
        decoded = self.decoder(self.span_input(edges, steps.starts, steps.ends))[0]
        pointed = self.point(decoded, self.key(edges), stretches)
        nodes = Spans.pad(trees, edges.device)
        labels = self.score_labels(edges, nodes)[nodes.mask]
        loss = (
            F.nll_loss(pointed[steps.mask], steps.splits[steps.mask], reduction="sum")
            + F.cross_entropy(labels, gold_labels(golds, edges.device), reduction="sum")
            + boundary_loss(logits, batch, golds)
        )
        return {"loss": loss}

    def decode(self, batch: Batch, options: SearchOptions) -> list[list[Parse]]:
        states, logits = self.reader(batch)
        boundaries = read_boundaries(logits, batch)
        stretches = Stretches(boundaries.edus if self.over_edus else batch.inner, batch)
        edges = self.read_edges(states, stretches)
        keys, advance = self.key(edges), stepper([self.decoder], len(edges), options.beam_width)
        inside_given_edus = stretches.at_edges(batch.has_edus & ~batch.edus)[:, None]

        def point(step: Step) -> Tensor:
            decoded = advance(step.parents, self.span_input(edges, step.starts, step.ends)[None])[0]
            log_probs = self.point(decoded, keys, stretches).masked_fill(
                inside_given_edus, IMPOSSIBLE
            )
            return log_probs[..., step.window]

        beams = search(
            point,
            stretches.counts,
            depths=stretches.depths(batch, boundaries, sentences=options.sentence_constraint),
            certain=stretches.at_edges(boundaries.edus if self.over_edus else boundaries.certain),
            beam_width=options.beam_width,
            sampling=options.sampling,
        )
        return label_hypotheses(
            [beam[: options.n_best] for beam in beams],
            lambda nodes: self.score_labels(edges, nodes),
            stretches=stretches,
            boundaries=boundaries,
        )
