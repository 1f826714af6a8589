"""A tree as indented text."""

from ..tree import Node
from .text import one_line


def to_outline(root: Node) -> str:
    lines, stack = [], [(root, "", "")]
    while stack:
        node, branch, indent = stack.pop()
        role = "" if node == root else "S " if node.is_satellite else "N "
        lines.append(branch + role + one_line(node.text if node.is_edu else f"[{node.relation}]"))
        for n, child in enumerate(reversed(node.children)):
            stack.append((child, indent + ("├─" if n else "└─"), indent + ("│ " if n else "  ")))
    return "\n".join(lines)
