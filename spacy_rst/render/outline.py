"""A tree as indented text."""

from ..tree import Node
from .text import one_line

#: Deeper units show their depth as a number, so that a long list does not fill pages with space.
MAX_INDENT = 30


def to_outline(root: Node) -> str:
    lines, stack = [], [(root, "", "", 0)]
    while stack:
        node, branch, indent, depth = stack.pop()
        role = "" if node == root else "S " if node.is_satellite else "N "
        lines.append(branch + role + one_line(node.text if node.is_edu else f"[{node.relation}]"))
        for n, child in enumerate(reversed(node.children)):
            fork, line = ("├─", "│ ") if n else ("└─", "  ")
            if depth >= MAX_INDENT:
                fork, line = f"({depth + 1}){fork}", ""
            stack.append((child, indent + fork, indent + line, depth + 1))
    return "\n".join(lines)
