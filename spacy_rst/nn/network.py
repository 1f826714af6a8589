"""What every parsing network offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from .batch import Batch, Gold, Layout, Parse, Search, Spans
from .boundaries import Boundaries, Units
from .layers import StackedLinear
from .pointer.search import Hypothesis


class Network(nn.Module, ABC):
    """Turns token vectors into labelled trees."""

    #: Whether `decode` can keep a beam, and so give several trees.
    has_beam = False
    #: The longest text that `decode` takes, and what to do with a longer one.
    max_tokens = 30_000
    way_out = "Split the text, or use the default pointer (spacy-rst.Pointer.v1), which has room."

    #: The parameters that have a row for each label or relation, with the names of their rows.
    #: Training from saved weights carries the rows over by name.
    named_rows: dict[str, Sequence[str]]

    @abstractmethod
    def loss(self, batch: Batch, golds: Sequence[Gold]) -> dict[str, Tensor]:
        """The summed loss under "loss", and any counts that training should report."""

    @abstractmethod
    def decode(self, batch: Batch, options: Search) -> list[list[Parse]]:
        """The best trees of each text, best first."""

    def check(self, layout: Layout, options: Search) -> None:
        """Refuse what `decode` cannot do, before the encoder has spent any time on it."""
        if len(layout.kinds) - 1 > self.max_tokens:
            raise ValueError(
                f"This text has {len(layout.kinds) - 1:,} tokens, and this model parses up to "
                f"{self.max_tokens:,}. {self.way_out}"
            )
        if options.beam_width > 1 and not self.has_beam:
            raise ValueError(
                "This model has no beam search, so it gives one tree. Set `beam_width` and "
                "`samples` to 1, or use a pointer model."
            )


def gold_labels(golds: Sequence[Gold], device: torch.device) -> Tensor:
    return torch.tensor([n for gold in golds for n in gold.labels], dtype=torch.long, device=device)


def label_hypotheses(
    beams: Sequence[Sequence[Hypothesis]],
    score_labels: Callable[[Spans], Tensor],
    *,
    units: Units,
    boundaries: Boundaries,
) -> list[list[Parse]]:
    """Give each node its best label. `score_labels` returns logits, (texts, nodes, labels)."""
    kinds, probs = boundaries.kinds.tolist(), boundaries.probs.tolist()
    parses: list[list[Parse]] = [[] for _ in beams]
    for rank in range(max(map(len, beams))):
        trees = [beam[rank].splits if rank < len(beam) else [] for beam in beams]
        best = score_labels(Spans.pad(trees, units.edges.device)).log_softmax(2).max(2)
        labels, label_log_probs = best.indices.tolist(), best.values.tolist()
        for n, (beam, splits) in enumerate(zip(beams, units.to_tokens(trees), strict=True)):
            if rank < len(beam):
                parse = Parse(
                    splits=splits,
                    labels=labels[n][: len(splits)],
                    split_log_probs=beam[rank].log_probs,
                    label_log_probs=label_log_probs[n][: len(splits)],
                    score=beam[rank].score,
                    kinds=kinds[n],
                    edu_probs=probs[n],
                )
                parses[n].append(parse)
    return parses


class DecoderLSTM(nn.LSTM):
    """Reads the spans in depth-first order: all at once in training, one a step in a search."""

    def __init__(self, inputs: int, hidden: int, *, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__(inputs, hidden, layers, batch_first=True, dropout=dropout * (layers > 1))


def stepper(
    decoders: Sequence[DecoderLSTM], texts: int, beam_width: int
) -> Callable[[Tensor, Tensor], Tensor]:
    """Step several heads' decoders as one. PyTorch's kernel would repack weights at every step.

    The function takes inputs, (heads, texts, beam, inputs), and parents, (texts, beam), to states.
    """
    layers = []
    for weights in zip(*(decoder.all_weights for decoder in decoders), strict=True):
        of_inputs, of_hidden, input_biases, hidden_biases = zip(*weights, strict=True)
        layers.append(
            (StackedLinear(of_inputs, input_biases), StackedLinear(of_hidden, hidden_biases))
        )
    zeros = of_hidden[0].new_zeros((len(decoders), texts * beam_width, decoders[0].hidden_size))
    states = [(zeros, zeros)] * len(layers)
    first_rows = beam_width * torch.arange(texts, device=zeros.device)[:, None]

    def step(inputs: Tensor, parents: Tensor) -> Tensor:
        rows, inputs = (first_rows + parents).flatten(), inputs.flatten(1, 2)
        for n, (read_inputs, read_hidden) in enumerate(layers):
            hidden, cell = (state.index_select(1, rows) for state in states[n])
            gates = read_inputs(inputs) + read_hidden(hidden)
            admit, keep, _, emit = gates.sigmoid().chunk(4, dim=2)
            cell = keep * cell + admit * gates.chunk(4, dim=2)[2].tanh()
            inputs = emit * cell.tanh()
            states[n] = inputs, cell
        return inputs.unflatten(1, (texts, beam_width))

    return step
