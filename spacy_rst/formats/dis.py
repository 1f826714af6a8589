"""The bracketed format of the RST Discourse Treebank."""

import re
from dataclasses import dataclass, field

from ..tree import Node, Tree
from .builder import Builder, Child, Piece
from .faults import Report, decode_lines

_TOKEN = re.compile(
    r"""\(\s*(?P<role>Root|Nucleus|Satellite)\b
    | \(\s*(?:leaf\s+\d+|span\s+\d+\s+\d+|prom[\d\s]*)\s*\)
    | \(\s*rel2par\s+(?P<relation>(?:[^()\n]|\([^()\n]*\))+)\)
    | \(\s*text\s+_!(?P<text>(?:(?!_!).)*)_!\s*\)
    | (?P<close>\))
    | //TT_ERR""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_SPACE = re.compile(r"\s*")
#: Deeper lines are not indented further, or a file would grow with the square of its depth.
_MAX_INDENT = 40


@dataclass
class _Open:
    role: str
    line: int
    relation: str = ""
    is_leaf: bool = False
    nuclei: list[Child] = field(default_factory=list)
    satellites: list[Child] = field(default_factory=list)

    def __str__(self) -> str:
        return f"the {self.role.title()} on line {self.line}"


def read(data: bytes, encoding: str | None, builder: Builder) -> Tree:
    source = decode_lines(data, encoding)
    stack: list[_Open] = []
    roots: list[Piece] = []
    at, line = 0, 1
    while (start := _SPACE.match(source, at).end()) < len(source):  # type: ignore[union-attr]
        line += source.count("\n", at, start)
        token = _TOKEN.match(source, start)
        if not token or not (stack or token["role"] or token[0].startswith("//")):
            raise ValueError(
                f"line {line} has {source[start : start + 30].splitlines()[0]!r}, which does not "
                "belong there. Check the brackets and the _! marks before it."
            )
        if token["role"]:
            stack.append(_Open(token["role"].lower(), line))
        elif token["relation"]:
            stack[-1].relation = token["relation"].strip()
        elif token["text"] is not None:
            text = token["text"].rstrip()
            stack[-1].is_leaf = True
            if edu := builder.edu(text.replace("<P>", " "), ends_paragraph=text.endswith("<P>")):
                stack[-1].nuclei.append((edu, "span"))
        elif token["close"]:
            _close(stack, roots, builder)
        at, line = token.end(), line + token[0].count("\n")
    if stack:
        raise ValueError(f"{stack[-1]} is never closed. The file may be cut short.")
    return builder.tree(roots)


def _close(stack: list[_Open], roots: list[Piece], builder: Builder) -> None:
    node = stack.pop()
    if not (node.is_leaf or node.nuclei or node.satellites):
        raise ValueError(f"{node} has neither text nor children.")
    if node.role == "satellite" and stack and node.relation.casefold() in ("", "span"):
        raise ValueError(f"{node} has no relation. Give it a (rel2par ...).")
    piece = builder.unit(node.nuclei, node.satellites, str(node))
    if stack:
        stack[-1].is_leaf |= piece is None  # A node of empty EDUs is dropped like one.
    if piece and stack:
        siblings = stack[-1].satellites if node.role == "satellite" else stack[-1].nuclei
        siblings.append((piece, node.relation or "span"))
    elif piece:
        roots.append(piece)


def write(tree: Tree, report: Report) -> str:
    edus = tree.edus
    first = {edu.start_char: n for n, edu in enumerate(edus, 1)}
    last = {edu.end_char: n for n, edu in enumerate(edus, 1)}
    lines = []
    stack: list[tuple[Node | None, str, str, int]] = [(tree.root, "Root", "", 0)]
    while stack:
        node, role, link, depth = stack.pop()
        indent = "  " * min(depth, _MAX_INDENT)
        if node is None:
            lines.append(f"{indent})")
        elif node.is_edu:
            text = " ".join(node.text.split())
            safe = text.replace("_!", "_ !").replace("<P>", "<P >")
            if safe != text:
                report("dis has no escapes, so a space was put inside each _! and <P> in the text")
            lines.append(
                f"{indent}( {role} (leaf {first[node.start_char]}){link} (text _!{safe}_!) )"
            )
        else:
            span = f"(span {first[node.start_char]} {last[node.end_char]})"
            lines.append(f"{indent}( {role} {span}{link}")
            stack.append((None, "", "", depth))
            stack += [(child, *_role(child, node), depth + 1) for child in reversed(node.children)]
    return "\n".join(lines) + "\n"


def _role(child: Node, parent: Node) -> tuple[str, str]:
    relation = parent.relation if child.is_satellite or parent.nuclearity == "NN" else "span"
    link = f"(rel2par {relation})"
    if not _TOKEN.fullmatch(link):
        raise ValueError(f"dis cannot hold the brackets in the relation {relation!r}. Rename it.")
    return "Satellite" if child.is_satellite else "Nucleus", f" {link}"
