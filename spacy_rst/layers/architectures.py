"""The registered architectures: what a config can name under the parser's `model`."""

from functools import partial
from typing import Any

from spacy.util import registry
from thinc.api import Model

from ..nn.bottom_up.chart import ChartNetwork
from ..nn.bottom_up.cky import Decoder
from ..nn.bottom_up.shift_reduce import ShiftReduceNetwork
from ..nn.network import Network
from ..nn.pointer.ensemble import Ensemble
from ..nn.pointer.paper_pointer import PaperPointer
from ..nn.pointer.pointer import PointerNetwork
from .frozen import build_frozen_transformer
from .spans import create_byte_spans
from .words import build_character_lstm, build_embed, build_static_vectors
from .wrapper import wrap

registry.architectures.register("spacy-rst.FrozenTransformer.v1", func=build_frozen_transformer)
registry.architectures.register("spacy-rst.Embed.v1", func=build_embed)
registry.architectures.register("spacy-rst.StaticVectors.v1", func=build_static_vectors)
registry.architectures.register("spacy-rst.CharacterLSTM.v1", func=build_character_lstm)
registry.misc.register("spacy-rst.byte_spans.v1", func=create_byte_spans)


@registry.architectures("spacy-rst.Pointer.v1")
def build_pointer(
    encoder: Model, width: int = 320, dropout: float = 0.2, average: float = 0.99, heads: int = 1
) -> Model:
    if heads < 1:
        raise ValueError(f"`heads` must be at least 1, not {heads}.")
    return wrap(encoder, partial(_pointers, heads, width=width, dropout=dropout), average=average)


def _pointers(count: int, *arguments: Any, **settings: Any) -> Network:
    heads = [PointerNetwork(*arguments, **settings) for _ in range(count)]
    return Ensemble(heads) if count > 1 else heads[0]


@registry.architectures("spacy-rst.PaperPointer.v1")
def build_paper_pointer(
    encoder: Model,
    over_edus: bool = False,
    boundary_lstm: bool = False,
    hidden: int = 400,
    layers: int = 3,
    pointer_width: int = 500,
    label_width: int = 100,
    dropout: float = 0.33,
    average: float = 0.0,
) -> Model:
    network = partial(
        PaperPointer,
        over_edus=over_edus,
        boundary_lstm=boundary_lstm,
        hidden=hidden,
        layers=layers,
        pointer_width=pointer_width,
        label_width=label_width,
        dropout=dropout,
    )
    return wrap(encoder, network, average=average)


@registry.architectures("spacy-rst.Chart.v1")
def build_chart(
    encoder: Model,
    decoder: Decoder = "partial",
    label_weight: float = 0.0,
    hidden: int = 200,
    layers: int = 1,
    width: int = 200,
    dropout: float = 0.2,
    average: float = 0.99,
) -> Model:
    network = partial(
        ChartNetwork,
        decoder=decoder,
        label_weight=label_weight,
        hidden=hidden,
        layers=layers,
        width=width,
        dropout=dropout,
    )
    return wrap(encoder, network, average=average)


@registry.architectures("spacy-rst.ShiftReduce.v1")
def build_shift_reduce(
    encoder: Model,
    hidden: int = 200,
    layers: int = 1,
    width: int = 200,
    dropout: float = 0.2,
    average: float = 0.99,
) -> Model:
    network = partial(
        ShiftReduceNetwork, hidden=hidden, layers=layers, width=width, dropout=dropout
    )
    return wrap(encoder, network, average=average)
