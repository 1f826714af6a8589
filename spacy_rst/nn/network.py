"""What every parsing network offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from .batch import Batch, Gold, Marks, Parse, SearchOptions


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
    def decode(self, batch: Batch, options: SearchOptions) -> list[list[Parse]]:
        """The best trees of each text, best first."""

    def check(self, marks: Marks, options: SearchOptions) -> None:
        """Refuse what `decode` cannot do, before the encoder has spent any time on it."""
        if len(marks.kinds) - 1 > self.max_tokens:
            raise ValueError(
                f"This text has {len(marks.kinds) - 1:,} tokens, and this model parses up to "
                f"{self.max_tokens:,}. {self.way_out}"
            )
        if options.beam_width > 1 and not self.has_beam:
            raise ValueError(
                "This model has no beam search, so it gives one tree. Set `beam_width` and "
                "`samples` to 1, or use a pointer model."
            )
