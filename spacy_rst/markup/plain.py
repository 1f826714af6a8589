"""Plain paragraphs, in which only encoded data and the like are kept from the encoder."""

from itertools import pairwise

from ..tree.blocks import TEXT, Block
from ..tree.spacing import paragraph_starts
from .blocks import Markup


def read(text: str) -> Markup:
    paragraphs = pairwise([0, *paragraph_starts(text), len(text)])
    return Markup(text, [Block(*extent, TEXT) for extent in paragraphs], [(0, len(text))])
