"""spacy-rst's own JSON, which loses nothing. docs/formats.md describes it."""

import json
from typing import Any

from ..tree import Node, Tree, Unit
from ..tree.overlay import Overlay
from ..tree.relations import split_label
from .builder import Builder
from .faults import decode

VERSION = 2


def to_json(tree: Tree) -> dict[str, Any]:
    index: dict[Node | None, int] = {node: n for n, node in enumerate(tree.nodes())}

    def record(node: Node, *names: str) -> dict[str, Any]:
        fields = {name: getattr(node, name) for name in ("start_char", "end_char", *names)}
        return {**fields, "parent": index.get(node.parent)}

    return {
        "version": VERSION,
        "text": tree.text,
        "edus": [record(edu, "text") for edu in tree.edus],
        "nodes": [record(node, "nuclearity", "relation", "confidence") for node in tree.nodes()],
        "sentence_starts": list(tree.sentence_starts),
        "labels": list(tree.labels),
        **tree._overlay.to_data(),
    }


def _field(record: Any, name: str, kind: Any, place: str, default: Any = None) -> Any:
    value = record.get(name, default) if isinstance(record, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"{place} has no valid {name!r}, so it is no tree that spacy-rst wrote.")
    return value


def from_json(data: Any) -> Tree:
    if (version := _field(data, "version", int, "the JSON")) > VERSION:
        raise ValueError(
            f"the tree is in format {version}, and this spacy-rst reads up to format {VERSION}. "
            "Upgrade spacy-rst."
        )
    text, units = _field(data, "text", str, "the JSON"), []
    offsets: dict[str, Any] = {"start_char": int, "end_char": int}
    label = {"nuclearity": str, "relation": str, "confidence": float | int | None}
    for key, kinds in (("edus", offsets), ("nodes", offsets | label)):
        for n, record in enumerate(_field(data, key, list, "the JSON")):
            unit = Unit(*(_field(record, name, kinds[name], f"{key}[{n}]") for name in kinds))
            if record.get("text") not in (None, text[unit.start : unit.end]):
                raise ValueError(f"the text of {key}[{n}] is not the text at its offsets.")
            units.append(unit)
    starts = _field(data, "sentence_starts", list, "the JSON", [])
    if not all(isinstance(start, int) and 0 <= start < len(text.rstrip()) for start in starts):
        raise ValueError("'sentence_starts' holds something that is no offset into the text.")
    labels = [str(label) for label in _field(data, "labels", list, "the JSON", [])]
    for name in labels:
        split_label(name)
    overlay = Overlay.from_data(text, data)
    return Tree(text, units, labels=labels, sentence_starts=starts, _overlay=overlay)


def read(data: bytes, encoding: str | None, builder: Builder) -> Tree:
    try:
        return from_json(json.loads(decode(data, encoding)))
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {error.lineno}, column {error.colno}: bad JSON: {error.msg}."
        ) from None


def from_line(line: str) -> tuple[Any, Tree | None]:
    data = json.loads(line)
    tree = from_json(data) if _field(data, "edus", list, "the JSON") else None
    return data.get("id"), tree


def write(tree: Tree) -> str:
    return to_line(to_json(tree))


def to_line(data: dict[str, Any]) -> str:
    """One line of JSON, also for a reader that ends lines at Unicode's separators."""
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return json.dumps(data, ensure_ascii=False).translate(escapes) + "\n"
