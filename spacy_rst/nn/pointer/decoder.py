"""The LSTM that reads a pointer's spans."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from ..layers import stack


class DecoderLSTM(nn.LSTM):
    """Reads the spans in depth-first order: all at once in training, one a step in a search."""

    def __init__(self, inputs: int, hidden: int, *, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__(inputs, hidden, layers, batch_first=True, dropout=dropout * (layers > 1))


def stepper(
    decoders: Sequence[DecoderLSTM], texts: int, beam_width: int
) -> Callable[[Tensor | None, Tensor], Tensor]:
    """Step several heads' decoders as one. PyTorch's kernel would repack weights at every step.

    The function takes parents, (texts, beam), and inputs, (heads, texts, beam, inputs), to states.
    Without parents, each hypothesis continues itself.
    """
    layers = []
    for weights in zip(*(decoder.all_weights for decoder in decoders), strict=True):
        of_inputs, of_hidden, input_biases, hidden_biases = map(stack, zip(*weights, strict=True))
        layers.append((of_inputs.mT, of_hidden.mT, (input_biases + hidden_biases)[:, None]))
    size = decoders[0].hidden_size
    zeros = of_hidden.new_zeros((len(decoders), texts * beam_width, size))
    states = [(zeros, zeros)] * len(layers)
    first_rows = beam_width * torch.arange(texts, device=zeros.device)[:, None]

    def step(parents: Tensor | None, inputs: Tensor) -> Tensor:
        inputs = inputs.flatten(1, 2)
        for n, (of_inputs, of_hidden, biases) in enumerate(layers):
            hidden, cell = states[n]
            if parents is not None:
                rows = (first_rows + parents).flatten()
                hidden, cell = hidden.index_select(1, rows), cell.index_select(1, rows)
            gates = torch.baddbmm(biases, inputs, of_inputs).baddbmm_(hidden, of_hidden)
            admit, keep, _, emit = gates.sigmoid().chunk(4, dim=2)
            cell = (keep * cell).addcmul_(admit, gates[..., 2 * size : 3 * size].tanh())
            inputs = emit * cell.tanh()
            states[n] = inputs, cell
        return inputs.unflatten(1, (texts, beam_width))

    return step
