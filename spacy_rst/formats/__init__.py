"""Treebank files, one tree each."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..files import write_text
from ..tree import Tree
from ..tree.dependencies import nary
from ..tree.spacing import paragraph_starts
from . import dis, json_tree, rs3, rs3_writer, rsd
from .builder import Builder
from .faults import FormatError, FormatWarning, Report, decode, naming

_READERS: dict[str, Callable[[bytes, str | None, Builder], Tree]] = {
    "rs4": rs3.read,
    "rs3": rs3.read,
    "dis": dis.read,
    "rsd": rsd.read,
    "json": json_tree.read,
    "rs2": rs3.read_rs2,
}
#: What is read, and what is written too.
FORMATS = tuple(_READERS)
WRITTEN = tuple(name for name in FORMATS if name != "rs2")
_READ_BY = {
    "jsonl": "`spacy_rst.read_jsonl` reads this one. `parse --output FOLDER` writes a file a tree.",
    "spacy": "spaCy's DocBin reads this one.",
}


def format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def known_format(path: Path) -> str:
    if format_of(path) not in FORMATS:
        raise FormatError(
            f"{path}: the suffix must name a format of one tree: .{', .'.join(FORMATS)}. "
            f"{_READ_BY.get(format_of(path), '')}".rstrip()
        )
    return format_of(path)


def may_hold_tree(path: Path) -> bool:
    """False for JSON of another kind, such as scores or a relation map beside the trees."""
    return format_of(path) != "json" or b'"edus"' in path.read_bytes().replace(b"\0", b"")


def read(path: str | Path, *, encoding: str | None = None, right_first: bool = False) -> Tree:
    """Read an rs2, rs3, rs4, dis, rsd or JSON file, chosen by its suffix.

    encoding: for a file that is not UTF-8 and does not declare what it is.
    right_first: nest a nucleus's right satellites inside its left ones, not outside them.
    """
    causes: list[str] = []
    tree = load(Path(path), causes.append, encoding=encoding, right_first=right_first)
    _warn(Path(path), causes)
    return tree


def read_jsonl(path: str | Path) -> Iterator[tuple[Any, Tree | None]]:
    """Stream the ids and trees that `spacy rst parse` wrote. An empty text has None."""
    with Path(path).open("rb") as file:
        for n, line in enumerate(file, 1):
            with naming(f"{path}, line {n}"):
                if text := decode(line, None).strip():
                    yield json_tree.from_line(text)


def load(path: Path, report: Report, *, encoding: str | None, right_first: bool = False) -> Tree:
    reader = _READERS[known_format(path)]
    with naming(path):
        if not (content := path.read_bytes()).strip():
            raise ValueError("the file is empty.")
        return reader(content, encoding, Builder(report, right_first=right_first))


def write(tree: Tree, path: str | Path) -> None:
    """Write a tree in the format that the suffix names, replacing any file there."""
    if not isinstance(tree, Tree):
        raise TypeError(
            f"Expected a tree, not {type(tree).__name__}. Pass `doc._.rst_tree`, which is None "
            "for a text that is empty or not parsed."
        )
    path = Path(path)
    causes: list[str] = []
    name = known_format(path)
    with naming(path):
        write_text(path, dumps(tree, name, causes.append))
    _warn(path, causes)


def _warn(path: Path, causes: list[str]) -> None:
    for cause in dict.fromkeys(causes):
        warnings.warn(FormatWarning(path, cause), stacklevel=3)


def dumps(tree: Tree, name: str, report: Report) -> str:
    if name not in WRITTEN:
        raise ValueError(f"{name} is read but not written. Write rs3, which RSTTool opens too.")
    if name == "json":
        return json_tree.write(tree)
    extras = {
        "confidence": any(unit.confidence is not None for unit in tree.units),
        "sentences": tree.sentence_starts,
        "paragraphs": paragraph_starts(tree.text.strip()),
    }
    if lost := [extra for extra, present in extras.items() if present]:
        report(f"{name} has no place for {', '.join(lost)}; JSON has")
    if name != "rs4" and (tree._overlay.ties or tree._overlay.edges):
        report(f"{name} has no place for signals and secondary edges; rs4 and JSON have")
    if any((unit.relation or "").casefold() == "span" for unit in tree.units):
        raise ValueError(f"{name} keeps the name 'span' for nuclei. Rename that relation.")
    if name == "rsd":
        return rsd.write(tree)
    if name == "dis":
        return dis.write(nary(tree), report)
    if rs3_writer.NOT_XML.search(tree.text):
        report("XML has no place for control characters, which became spaces")
    return rs3_writer.write(nary(tree), rs4=name == "rs4")
