"""Finding a treebank's documents and their splits. docs/treebanks.md lists the layouts."""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from os.path import commonpath
from pathlib import Path

from ..files import files_in
from ..formats import FORMATS, format_of, known_format, may_hold_tree
from ..formats.faults import Report, decode_lines, naming

SPLITS = ("train", "dev", "test")
_SPLIT_NAMES = {"training": "train", "development": "dev", "validation": "dev", "valid": "dev"}
#: The share of documents that a hash gives to a missing dev or test split.
_HELD_OUT = 0.1


@dataclass
class Document:
    name: str
    path: Path
    #: A text or CoNLL-U file with the original spacing, if the treebank has one.
    raw: Path | None = None
    #: Whether `raw` has a sentence on each line.
    has_lines: bool = False
    split: str | None = None


@dataclass
class Treebank:
    root: Path
    documents: list[Document] = field(default_factory=list)
    #: For each cause, the names of what was left out.
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def has_splits(self) -> bool:
        return any(document.split for document in self.documents)


def stem(path: Path) -> str:
    """A document's name: `wsj_0600` for wsj_0600.out.dis."""
    return path.stem[:-4] if path.stem.lower().endswith(".out") else path.stem


def find(root: Path) -> Treebank:
    """The tree files in a folder, or one file."""
    if not root.is_dir():
        return of_files([root])
    treebank = Treebank(root)
    files = files_in(root, lambda cause, path: treebank.skipped[cause].append(path.name))
    paths = [path for path in files if format_of(path) in FORMATS]
    others = [path for path in paths if not may_hold_tree(path)]
    paths = sorted(set(paths) - set(others))
    for path in others:
        treebank.skipped["a JSON file that is no tree"].append(path.name)
    homes = [root / name for name in ("rst/rstweb", *FORMATS) if (root / name).is_dir()]
    if homes and not any(path.parent == root for path in paths):
        inside = [path for path in paths if path.is_relative_to(homes[0])]
        for name in sorted(set(map(stem, paths)) - set(map(stem, inside))):
            treebank.skipped[f"not in {homes[0]}, the one folder that is read"].append(name)
        paths = inside
    return _add_documents(treebank, paths)


def of_files(paths: list[Path]) -> Treebank:
    """Files that were named one by one, as a treebank in the folder that holds them all."""
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        known_format(path)
    if len({path.parent for path in paths}) > 1:
        paths = [path.resolve() for path in paths]
    return _add_documents(Treebank(Path(commonpath([path.parent for path in paths]))), paths)


def _add_documents(treebank: Treebank, paths: list[Path]) -> Treebank:
    """A document in several formats, side by side or in their folders, is taken once."""
    root, best = treebank.root, dict[tuple[str, ...], Path]()
    for path in sorted(paths, key=lambda path: (FORMATS.index(format_of(path)), len(path.parts))):
        folders = (name for name in path.relative_to(root).parent.parts if name not in FORMATS)
        if best.setdefault((*folders, stem(path)), path) != path:
            treebank.skipped["the same document in another format"].append(path.name)
    chosen = {path.with_name(stem(path)): path for path in best.values()}
    repeats = Counter(place.name for place in chosen)
    texts = _raw_texts(root)
    for place, path in sorted(chosen.items()):
        name = place.name if repeats[place.name] == 1 else place.relative_to(root).as_posix()
        beside = [path.with_suffix(""), place.with_name(f"{place.name}.txt")]
        raw = next((file for file in beside if file.is_file()), texts.get(name))
        has_lines = raw is not None and raw.is_relative_to(root / "tokenized")
        treebank.documents.append(Document(name, path, raw, has_lines))
    return treebank


def _raw_texts(root: Path) -> dict[str, Path]:
    folders = [root / name for name in ("tokenized", "text", "dep")]
    files = (file for folder in folders if folder.is_dir() for file in files_in(folder))
    return {file.stem: file for file in files if format_of(file) in ("txt", "conllu")}


def read_splits(treebank: Treebank) -> None:
    """Give documents the splits that the treebank names, if any, and skip those in none."""
    listed = _listed_splits(treebank.root)
    for document in treebank.documents:
        folders = map(_split_name, document.path.relative_to(treebank.root).parent.parts)
        by_folder = next((name for name in folders if name in SPLITS), None)
        document.split = listed.pop(document.name.casefold(), None) or by_folder
    if not treebank.has_splits:
        _read_prefixes(treebank.documents)
    for name, split in listed.items():
        if split in SPLITS:
            treebank.skipped["listed in a split, but has no file"].append(name)
    if treebank.has_splits:
        for document in treebank.documents:
            if document.split not in SPLITS:
                treebank.skipped["not in train, dev or test"].append(document.name)
        treebank.documents = [doc for doc in treebank.documents if doc.split in SPLITS]


def _read_prefixes(documents: list[Document]) -> None:
    """Names such as train.a.rs3 and dev_b.rs3, if all are of that kind and some are for train."""
    prefixes = [_split_name(re.split(r"[\W_\d]", doc.path.name)[0]) for doc in documents]
    if {"train"} < set(prefixes) <= set(SPLITS):
        for document, prefix in zip(documents, prefixes, strict=True):
            document.split = prefix


def assign_splits(treebank: Treebank, report: Report) -> None:
    """Give every document a split: the treebank's own, or else one that follows from its name."""
    read_splits(treebank)
    is_named = treebank.has_splits
    for document in treebank.documents:
        document.split = document.split or "train"
    named = {document.split for document in treebank.documents}
    for split in ("dev",) if is_named else ("test", "dev"):
        if split not in named:
            _hold_out([doc for doc in treebank.documents if doc.split == "train"], split)
            report(f"{treebank.root} names no {split} split, so a hash of the names chose one.")


def stable_hash(document: Document, salt: str) -> float:
    """A number in [0, 1) that follows from the document's name alone."""
    digest = hashlib.sha256(f"{salt}/{stem(document.path)}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def _hold_out(documents: list[Document], split: str) -> None:
    """Move about a tenth of the documents: at least one, and never the last."""
    ranked = sorted(documents, key=lambda document: stable_hash(document, split))
    for n, document in enumerate(ranked[:-1]):
        if n == 0 or stable_hash(document, split) < _HELD_OUT:
            document.split = split


def _split_name(name: str) -> str:
    return _SPLIT_NAMES.get(name.casefold(), name.casefold())


def _listed_splits(root: Path) -> dict[str, str]:
    """The split of each lower-cased name in splits.md, or in splits/train.txt and its like."""
    lists: list[tuple[str, str]] = []
    if (root / "splits.md").is_file():
        sections = re.split(r"(?m)^[ \t]*#+[ \t]*(\w+).*$", _read(root / "splits.md"))
        for split, section in zip(sections[1::2], sections[2::2], strict=True):
            lists += [(split, name) for name in re.findall(r"(?m)^\s*[*+-]\s+(.*\S)", section)]
    elif (root / "splits").is_dir():
        for file in files_in(root / "splits"):
            lists += [
                (file.stem, line.strip()) for line in _read(file).splitlines() if line.strip()
            ]
    splits: dict[str, str] = {}
    for split, name in lists:
        name = stem(Path(name)) if format_of(Path(name)) in FORMATS else name
        if splits.setdefault(name.casefold(), _split_name(split)) != _split_name(split):
            raise ValueError(f"{root} lists {name} in two splits. Keep it in one.")
    return splits


def _read(path: Path) -> str:
    with naming(path):
        return decode_lines(path.read_bytes(), None)
