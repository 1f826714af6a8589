"""Writing rs3 and rs4."""

import re
from xml.sax.saxutils import escape, quoteattr

from ..tree import Node, Tree
from ..tree.relations import UNATTACHED, split_label
from . import erst

#: What XML cannot hold, and what an editor would show as a box.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def _link(parent: int, relation: str) -> str:
    return f' parent="{parent}" relname={quoteattr(relation)}'


def write(tree: Tree, *, rs4: bool = False) -> str:
    edus, nodes = tree.edus, tree.nodes()
    ids = {unit: n for n, unit in enumerate([*edus, *nodes], 1)}
    several_roots = (tree.root.nuclearity, tree.root.relation) == ("NN", UNATTACHED)
    groups = nodes[1:] if several_roots else nodes
    links: dict[Node, str] = {}
    wrappers: list[str] = []
    for node in groups:
        relation, nucleus = str(node.relation), node.nuclei[0]
        for child in node.nuclei:
            links[child] = _link(ids[node], relation if node.nuclearity == "NN" else "span")
        if node.satellite:
            target = ids[nucleus]
            # On a multinuc of its own relation, a satellite would read as one more nucleus.
            if nucleus.nuclearity == "NN" and str(nucleus.relation).lower() == relation.lower():
                target = len(ids) + len(wrappers) + 1
                wrappers.append(f'<group id="{target}" type="span"{links[nucleus]}/>')
                links[nucleus] = _link(target, "span")
            links[node.satellite] = _link(target, relation)
    declared = {
        (relation, "multinuc" if nuclearity == "NN" else "rst")
        for nuclearity, relation in map(split_label, tree.labels)
        if relation != UNATTACHED or any(node.relation == relation for node in groups)
    }
    annotations = erst.Writer(tree, NOT_XML.sub(" ", tree.text), ids) if rs4 else None
    if rs4:
        named = {name for name, _ in declared}
        declared |= {(e.relation, "rst") for e in tree.secondary_edges if e.relation not in named}
    segment = annotations.segment if annotations else lambda edu: " ".join(edu.text.split())
    relations = [f'<rel name={quoteattr(name)} type="{kind}"/>' for name, kind in sorted(declared)]
    body = [
        f'<segment id="{ids[edu]}"{links.get(edu, "")}>{escape(segment(edu))}</segment>'
        for edu in edus
    ]
    for node in groups:
        kind = "multinuc" if node.nuclearity == "NN" else "span"
        body.append(f'<group id="{ids[node]}" type="{kind}"{links.get(node, "")}/>')
    body += wrappers + (annotations.body() if annotations else [])
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<rst>", "\t<header>", "\t\t<relations>"]
    lines += [f"\t\t\t{line}" for line in relations]
    lines += ["\t\t</relations>"]
    lines += [f"\t\t{line}" for line in (annotations.header() if annotations else [])]
    lines += ["\t</header>", "\t<body>"]
    lines += [f"\t\t{line}" for line in body]
    lines += ["\t</body>", "</rst>"]
    return NOT_XML.sub(" ", "\n".join(lines)) + "\n"
