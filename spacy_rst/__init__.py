"""RST discourse parsing as a spaCy component. Importing it loads neither spaCy nor torch."""

from typing import TYPE_CHECKING, Any

from .applications.tables import count_relations
from .formats import read, read_jsonl, write
from .formats.disrpt import read_segmentation, write_segmentation
from .formats.faults import FormatError, FormatWarning
from .markup.html import html_to_markdown
from .splitter import Splitter
from .tree import Node, Tree, Unit
from .tree.relations import explain

if TYPE_CHECKING:
    from .component import RSTParser

__version__ = "0.1.0"

__all__ = [
    "FormatError",
    "FormatWarning",
    "Node",
    "RSTParser",
    "Splitter",
    "Tree",
    "Unit",
    "__version__",
    "count_relations",
    "explain",
    "html_to_markdown",
    "read",
    "read_jsonl",
    "read_segmentation",
    "write",
    "write_segmentation",
]


def __getattr__(name: str) -> Any:
    """`RSTParser` brings spaCy and torch with it, so it is imported on first use."""
    if name != "RSTParser":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .component import RSTParser

    return RSTParser
