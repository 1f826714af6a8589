"""One offline page: the text with its links, the diagram, and the tree as an outline."""

import html
from collections.abc import Iterator
from pathlib import Path
from string import Template

from ..tree import Node, Tree
from ..tree.dependencies import nary
from ..tree.relations import GUM_RELATIONS
from .folding import COLUMNS, panels
from .reading import reading_view
from .svg import to_svg
from .text import escape, fading, preview

PREVIEW = 160


def read_asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def to_html(tree: Tree, *, title: str) -> str:
    text, items = reading_view(tree)
    return Template(read_asset("page.html")).substitute(
        title=escape(title),
        style=read_asset("page.css"),
        script=read_asset("page.js"),
        text=text,
        items=items,
        diagram="\n".join(panels(tree)),
        outline="\n".join(_outline(nary(tree))),
    )


def to_frame(tree: Tree) -> str:
    """For a notebook. Where a viewer drops frames, a short text's diagram shows in its place."""
    page = html.escape(to_html(tree, title="Discourse tree"))
    style = "width:100%;height:30em;border:1px solid #d5dae0;resize:vertical"
    return (
        f'<iframe title="Discourse tree" sandbox="allow-scripts" style="{style}" srcdoc="{page}">'
        f"{to_svg(tree) if len(tree.edus) <= COLUMNS else ''}</iframe>"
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
        fade = fading(node.confidence)
        start = escape(preview(node, PREVIEW))
        yield (
            f'<details open><summary>{role}<bdi class="relation" title="{meaning}"{fade}>'
            f'{escape(str(node.relation))}</bdi><span class="number" title="confidence">{sure}'
            f'</span><span class="preview" dir="auto">{start}</span></summary>'
        )
        stack += [None, *reversed(node.children)]
