"""The discourse tree, and what follows from it alone."""

from .node import Node
from .tree import Tree, Unit

__all__ = ["Node", "Tree", "Unit"]
