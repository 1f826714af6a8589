"""The discourse tree, and what follows from it alone."""

from .tree import Node, Tree, Unit

__all__ = ["Node", "Tree", "Unit"]
