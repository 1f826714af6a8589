"""Several pointers that learn side by side on one pass of the encoder, and parse as one."""

from collections.abc import Sequence

from torch import Tensor, nn

from ..batch import Batch, Gold, Parse, SearchOptions
from ..network import Network
from .pointer import PointerNetwork, average, decode_together


class Ensemble(Network):
    has_beam = PointerNetwork.has_beam
    max_tokens = PointerNetwork.max_tokens
    way_out = PointerNetwork.way_out

    def __init__(self, heads: Sequence[PointerNetwork]) -> None:
        super().__init__()
        self.heads = list(heads)
        self.head = nn.ModuleList(heads)
        self.named_rows = {
            f"head.{n}.{parameter}": names
            for n, head in enumerate(heads)
            for parameter, names in head.named_rows.items()
        }

    def loss(self, batch: Batch, golds: Sequence[Gold]) -> dict[str, Tensor]:
        return {"loss": average([head.loss(batch, golds)["loss"] for head in self.heads])}

    def decode(self, batch: Batch, options: SearchOptions) -> list[list[Parse]]:
        return decode_together(self.heads, batch, options)
