"""One offline page: the tree as an outline that folds, and as a diagram."""

from collections.abc import Iterator
from pathlib import Path
from string import Template

from ..tree import Node, Tree
from ..tree.dependencies import nary
from ..tree.relations import GUM_RELATIONS
from .svg import to_svg
from .text import escape

#: Past this many EDUs, the diagram is too wide to take in, and starts folded.
SMALL = 12
PREVIEW = 160


def to_html(tree: Tree, *, title: str) -> str:
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    return template.substitute(
        title=escape(title),
        edus=len(tree.edus),
        diagram=to_svg(tree),
        diagram_state="open" if len(tree.edus) <= SMALL else "",
        outline="\n".join(_outline(nary(tree))),
    )


def _outline(tree: Tree) -> Iterator[str]:
    numbers = {edu: n for n, edu in enumerate(tree.edus, 1)}
    stack: list[Node | None] = [tree.root]
    while stack:
        if (node := stack.pop()) is None:
            yield "</details>"
            continue
        kind = "satellite" if node.is_satellite else "nucleus"
        role = (
            f'<abbr class="{kind}" title="{kind}">{kind[0].upper()}</abbr>' if node.parent else ""
        )
        if node.is_edu:
            yield (
                f'<div class="edu">{role}<span class="number">{numbers[node]}</span>'
                f'<span class="text" dir="auto">{escape(node.text)}</span></div>'
            )
            continue
        meaning = escape(GUM_RELATIONS.get(str(node.relation).casefold(), ""))
        sure = "" if node.confidence is None else f"{node.confidence:.0%}"
        preview = tree.text[node.start_char : min(node.end_char, node.start_char + PREVIEW)]
        yield (
            f'<details open><summary>{role}<bdi class="relation" title="{meaning}">'
            f'{escape(str(node.relation))}</bdi><span class="number" title="confidence">{sure}'
            f'</span><span class="preview" dir="auto">{escape(preview)}</span></summary>'
        )
        stack += [None, *reversed(node.children)]
