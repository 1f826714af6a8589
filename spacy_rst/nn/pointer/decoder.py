"""The LSTM that reads a pointer's spans."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from ..layers import StackedLinear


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
