"""`doc._.rst_tree` and `doc._.rst_edus`, and the plain data behind them.

A tree is stored as lists of character offsets in `doc[:]._.rst_data`. Such data survives every way
of saving a Doc, and retokenising. It sits on a Span so that `Doc.from_docs` keeps it apart.
"""

import zlib
from typing import Any

from spacy.tokens import Doc, Span

from .tree import Tree, Unit
from .tree.overlay import Overlay
from .tree.relations import join_label, split_label
from .tree.tokens import edu_spans

VERSION = 2


def _checksum(text: str) -> int:
    return zlib.crc32(text.rstrip().encode("utf-8"))


def set_tree(doc: Doc, tree: Tree | None) -> None:
    """Store a tree on a Doc. Their texts may differ in spacing."""
    if tree is None:
        if len(doc) and doc[:]._.rst_data is not None:
            doc[:]._.rst_data = None
        return
    text = doc.text
    if tree.text != text:
        try:
            tree = tree.with_text(text)
        except ValueError as error:
            raise ValueError(f"This tree belongs to another Doc: {error}.") from None
    index = {label: n for n, label in enumerate(tree.labels)}
    doc[:]._.rst_data = {
        "version": VERSION,
        "checksum": _checksum(text),
        "inventory": list(tree.labels),
        "starts": [unit.start for unit in tree.units],
        "ends": [unit.end for unit in tree.units],
        "labels": [index[join_label(n, r)] if n and r else None for _, _, n, r, _ in tree.units],
        "confidences": [unit.confidence for unit in tree.units],
        "sentence_starts": list(tree.sentence_starts),
        **tree._overlay.to_data(),
    }


def get_tree(doc: Doc) -> Tree | None:
    data = doc[:]._.rst_data if len(doc) else None
    if data is None:
        return None
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"This Doc's tree is stored in format {version}, and this spacy-rst reads up to "
            f"format {VERSION}. Upgrade spacy-rst."
        )
    try:
        return _read(doc, data)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"The tree in `doc[:]._.rst_data` of the Doc {doc.text[:40]!r} is damaged "
            f"({type(error).__name__}: {error}). Parse the Doc again."
        ) from None


def _read(doc: Doc, data: dict[str, Any]) -> Tree | None:
    text = doc.text
    if data["checksum"] != _checksum(text):  # The data came along from a longer or shorter Doc.
        return None
    inventory: dict[int | None, tuple[str | None, str | None]] = {None: (None, None)}
    inventory.update(enumerate(map(split_label, data["inventory"])))
    units = [
        Unit._make((start, end, *inventory[label], confidence))
        for start, end, label, confidence in zip(
            data["starts"], data["ends"], data["labels"], data["confidences"], strict=True
        )
    ]
    return Tree(
        text,
        units,
        labels=data["inventory"],
        sentence_starts=data["sentence_starts"],
        doc=doc,
        _overlay=Overlay.from_data(text, data),
    )


def get_edus(doc: Doc) -> list[Span]:
    tree = get_tree(doc)
    return edu_spans(tree) if tree else []


Span.set_extension("rst_data", default=None, force=True)
Doc.set_extension("rst_tree", getter=get_tree, setter=set_tree, force=True)
Doc.set_extension("rst_edus", getter=get_edus, force=True)
