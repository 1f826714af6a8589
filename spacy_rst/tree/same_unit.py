"""Reading a unit whole where another interrupts it."""

from .relations import is_same_unit
from .tree import Node


def parts(node: Node) -> list[Node]:
    """A node's EDUs, and the head EDUs of the highest `same-unit` node that it is a nucleus of."""
    above: Node | None = node
    top = None
    while above is not None:
        top = above if is_same_unit(above.relation) else top
        above = None if above.is_satellite else above.parent
    own = [] if is_same_unit(node.relation) else node.edus
    return sorted({*own, *(top.head_edus if top else [])}, key=lambda edu: edu.start_char)
