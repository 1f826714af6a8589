"""Markup as labelled blocks over the user's own text, with the places of its prose."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from . import chat, layout, markdown, plain
from .blocks import Markup

if TYPE_CHECKING:
    from spacy.tokens import Doc

__all__ = ["FROM_TEXT", "Markup", "check_markup", "read_markup"]

FROM_TEXT: dict[str, Callable[[str], Markup]] = {
    "markdown": markdown.read,
    "chat": chat.read,
    "text": plain.read,
}


def check_markup(name: str | None) -> str | None:
    if name is not None and name.lower() not in (*FROM_TEXT, "layout"):
        hint = " Pass HTML through `spacy_rst.html_to_markdown` first." * (name.lower() == "html")
        names = ", ".join(map(repr, [*FROM_TEXT, "layout"]))
        raise ValueError(f"`markup` must be None or one of {names}, not {name!r}.{hint}")
    return name and name.lower()


def read_markup(name: str, doc: "Doc") -> Markup:
    return layout.read(doc) if name == "layout" else FROM_TEXT[name](doc.text)
