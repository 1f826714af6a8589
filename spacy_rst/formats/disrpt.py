"""EDU segmentation in the `.tok` and `.conllu` files of the DISRPT shared tasks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..files import write_text
from ..tree import Tree
from ..tree.spacing import normalize_space
from .faults import decode_lines, naming

SEGMENTATIONS = ("tok", "conllu")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:[ _]id\s*=\s*(.*))?", re.IGNORECASE)
_STARTS_EDU = {"seg=b-seg", "beginseg=yes"}


@dataclass
class Segmentation:
    """One document's tokens. The starts are indices of tokens."""

    tokens: list[str] = field(default_factory=list)
    edu_starts: list[int] = field(default_factory=list)
    sentence_starts: list[int] = field(default_factory=list)

    @property
    def edus(self) -> list[str]:
        """The text of each EDU, with its tokens joined by spaces."""
        ends = [*self.edu_starts[1:], len(self.tokens)]
        return [" ".join(self.tokens[i:j]) for i, j in zip(self.edu_starts, ends, strict=True)]


def read_segmentation(path: str | Path, *, encoding: str | None = None) -> dict[str, Segmentation]:
    """The documents of a .tok or .conllu file, by id."""
    path = Path(path)
    documents: dict[str, Segmentation] = {}
    current, starts_sentence, starts_edu, is_marked = None, True, False, False
    with naming(path):
        for n, line in enumerate(decode_lines(path.read_bytes(), encoding).split("\n"), 1):
            cells = line.rstrip().split("\t")
            if found := _NEW_DOCUMENT.fullmatch(line.strip()):
                name = found[1] or f"{path.stem}-{len(documents) + 1}"
                if name in documents:
                    raise ValueError(f"line {n} starts a second document named {name!r}.")
                current = documents[name] = Segmentation()
            elif not line.strip():
                starts_sentence = True
            elif line.startswith("#") or re.fullmatch(r"\d+\.\d+", cells[0]):
                continue
            elif re.fullmatch(r"\d+-\d+", cells[0]):  # A range's mark is its first word's.
                starts_edu = _has_mark(cells)
            elif len(cells) not in (9, 10):  # Some files leave out an empty last column.
                raise ValueError(f"line {n} has {len(cells)} tab-separated columns, not 10.")
            else:
                current = current or documents.setdefault(path.stem, Segmentation())
                starts_edu = starts_edu or _has_mark(cells)
                if starts_edu or not current.tokens:
                    current.edu_starts.append(len(current.tokens))
                if (starts_sentence and cells[0] == "1") or not current.tokens:
                    current.sentence_starts.append(len(current.tokens))
                current.tokens.append(cells[1])
                starts_sentence, starts_edu, is_marked = False, False, is_marked or starts_edu
        if not is_marked:
            raise ValueError("no token starts an EDU. Mark those with Seg=B-seg in column 10.")
    return documents


def _has_mark(cells: list[str]) -> bool:
    return bool(_STARTS_EDU & set(cells[-1].lower().split("|")))


def written_id(name: Any) -> str:
    return " ".join(str(name).split())


def write_segmentation(documents: Mapping[str, Any], path: str | Path) -> None:
    """Write the EDUs of parsed Docs, trees or Segmentations, by id, as .tok or .conllu."""
    path = Path(path)
    with naming(path):
        if path.suffix.lower()[1:] not in SEGMENTATIONS:
            raise ValueError("the suffix must be .tok or .conllu.")
        write_text(path, dumps(documents, sentences=path.suffix.lower() == ".conllu"))


def dumps(documents: Mapping[str, Any], *, sentences: bool) -> str:
    for name, count in Counter(map(written_id, documents)).items():
        if count > 1:
            raise ValueError(f"{count} documents would have the id {name!r}. Change their ids.")
    lines = (_lines(name, _segmentation(item), sentences) for name, item in documents.items())
    return "".join(f"{line}\n" for document in lines for line in document)


def _segmentation(item: Any) -> Segmentation:
    if isinstance(item, Segmentation):
        return item
    tree = item if isinstance(item, Tree) else item._.rst_tree
    if tree is None:
        raise ValueError("a Doc has no tree. Parse it first, or leave it out.")
    from ..tree.tokens import edu_spans

    result, sentences = Segmentation(), set(tree.sentence_starts)
    for span in edu_spans(tree):
        result.edu_starts.append(len(result.tokens))
        for token in span:
            if token.idx in sentences or not result.tokens:
                result.sentence_starts.append(len(result.tokens))
            if not token.is_space:
                result.tokens.append(normalize_space(token.text))
    return result


def _lines(name: str, document: Segmentation, sentences: bool) -> Iterator[str]:
    yield f"# newdoc_id = {written_id(name)}"
    edu_starts = set(document.edu_starts)
    starts: Sequence[int] = sorted({0, *document.sentence_starts}) if sentences else [0]
    for start, end in zip(starts, [*starts[1:], len(document.tokens)], strict=True):
        for n in range(start, end):
            mark = "Seg=B-seg" if n in edu_starts else "Seg=O"
            yield "\t".join([str(n - start + 1), document.tokens[n], *"_" * 7, mark])
        yield ""
