"""RST discourse parsing as a spaCy component. Importing it loads neither spaCy nor torch."""

from .applications.tables import count_relations
from .formats import read, read_jsonl, write
from .formats.disrpt import read_segmentation, write_segmentation
from .formats.faults import FormatError, FormatWarning
from .tree import Node, Tree
from .tree.relations import explain

__all__ = [
    "FormatError",
    "FormatWarning",
    "Node",
    "Tree",
    "count_relations",
    "explain",
    "read",
    "read_jsonl",
    "read_segmentation",
    "write",
    "write_segmentation",
]
