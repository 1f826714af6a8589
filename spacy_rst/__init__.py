"""RST discourse parsing as a spaCy component. Importing it loads neither spaCy nor torch."""

from .formats import read, read_jsonl, write
from .formats.disrpt import read_segmentation, write_segmentation
from .formats.faults import FormatError, FormatWarning
from .relations import explain
from .tables import count_relations
from .tree import Node, Tree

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
