"""The registered architectures: what a config can name under the parser's `model`."""

from functools import partial

from spacy.util import registry
from thinc.api import Model

from .encoders.frozen import build_frozen_transformer
from .nn.pointer import PointerNetwork
from .wrapper import wrap

registry.architectures.register("spacy-rst.FrozenTransformer.v1", func=build_frozen_transformer)


@registry.architectures("spacy-rst.Pointer.v1")
def build_pointer(
    encoder: Model, width: int = 320, dropout: float = 0.2, average: float = 0.99
) -> Model:
    return wrap(encoder, partial(PointerNetwork, width=width, dropout=dropout), average=average)
