"""Converting treebanks between formats, and into training data."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import wasabi

from .. import formats
from ..applications.tables import Table
from ..files import check_free, replacing, write_text
from ..formats import disrpt
from ..formats.disrpt import SEGMENTATIONS
from ..formats.faults import naming
from ..tree import Tree
from ..treebanks import layout
from ..treebanks.layout import Document
from ..treebanks.loading import Loader
from .reading import load_all
from .reporting import Notes, say

Loaded = list[tuple[Document, Tree]]


def convert(
    inputs: Sequence[Path],
    output: Path,
    to: str,
    loader: Loader,
    *,
    lang: str,
    is_file: bool = False,
    table: Table | None = None,
    max_train: int = 0,
    skip_invalid: bool = False,
    overwrite: bool = False,
) -> None:
    loader.skip_masked = to == "spacy"
    notes, loaded = Notes(), Loaded()
    treebanks = [layout.find(path) for path in inputs if path.is_dir()]
    if named := [path for path in inputs if not path.is_dir()]:
        treebanks.append(layout.of_files(named))
    for treebank in treebanks:
        if to == "spacy" and not is_file:
            layout.assign_splits(treebank, say)
        for cause, names in treebank.skipped.items():
            notes.skip(cause, names)
        loaded += load_all(treebank.documents, loader, notes, skip_invalid=skip_invalid)
    if max_train:
        train = [document for document, _ in loaded if document.split == "train"]
        surplus = sorted(train, key=lambda doc: layout.stable_hash(doc, "train"))[max_train:]
        notes.skip("beyond --max-train", (document.name for document in surplus))
        loaded = [pair for pair in loaded if pair[0] not in surplus]
    if not loaded:
        notes.show()
        raise ValueError(f"Found no usable tree ({', '.join(formats.FORMATS)}) in {inputs[0]}.")

    files = _plan(loaded, output, to, is_file)
    check_free(files, overwrite)
    if to == "spacy":
        _write_docs(files, lang)
    else:
        contents = {
            path: _table(table or Table(), group, notes)
            if to == "csv"
            else _dumps(path, group, to, notes)
            for path, group in files.items()
        }
        for path, content in contents.items():
            write_text(path, content)
    _summarise(loaded)
    notes.show()


def _plan(loaded: Loaded, output: Path, to: str, is_file: bool) -> dict[Path, Loaded]:
    """The documents of each output file. A folder of trees keeps the input's subfolders."""
    common = os.path.commonpath([document.path.absolute().parent for document, _ in loaded])
    files: dict[Path, Loaded] = {}
    for document, tree in loaded:
        folder = document.path.absolute().parent.relative_to(common)
        name = document.split if to == "spacy" else folder / layout.stem(document.path)
        files.setdefault(output if is_file else output / f"{name}.{to}", []).append(
            (document, tree)
        )
    for path, group in files.items():
        if len(group) > 1 and to in formats.FORMATS:
            raise ValueError(
                f"{group[0][0].path} and {group[1][0].path} would both become {path}, which holds "
                "one tree. Name a folder as the output, or convert them apart."
            )
    return files


def _table(table: Table, group: Loaded, notes: Notes) -> str:
    rows = (table.rows(doc.name, tree, notes.about(doc.name)) for doc, tree in group)
    return table.header() + "".join(rows)


def _dumps(path: Path, group: Loaded, to: str, notes: Notes) -> str:
    for document, _ in group if to in SEGMENTATIONS else []:
        notes.about(document.name)(f"{to} holds the EDUs, and has no place for the tree")
    with naming(path):
        if to in SEGMENTATIONS:
            if repeats := [n for n, k in Counter(doc.name for doc, _ in group).items() if k > 1]:
                raise ValueError(f"two documents are named {repeats[0]}. Rename one.")
            return disrpt.dumps({doc.name: tree for doc, tree in group}, sentences=to == "conllu")
        return formats.dumps(group[0][1], to, notes.about(group[0][0].name))


def _write_docs(files: dict[Path, Loaded], lang: str) -> None:
    from spacy.tokens import DocBin

    from ..training.corpus import reference_doc
    from .pipelines import blank

    nlp = blank(lang)
    for path, group in files.items():
        docs = DocBin(store_user_data=True, docs=(reference_doc(nlp, tree) for _, tree in group))
        with replacing(path) as scratch:
            docs.to_disk(scratch)


def convert_segmentations(
    inputs: list[Path], output: Path | None, encoding: str | None, overwrite: bool
) -> None:
    if output is None or formats.format_of(output) not in SEGMENTATIONS or len(inputs) > 1:
        raise ValueError(
            f"{inputs[0]} holds EDUs but no trees, so it converts only to one .tok or .conllu "
            "file. `spacy rst parse` builds trees over its EDUs."
        )
    check_free([output], overwrite)
    documents = disrpt.read_segmentation(inputs[0], encoding=encoding)
    disrpt.write_segmentation(documents, output)
    say(f"Wrote the tokens and EDUs of {len(documents)} documents; other columns were left out.")


def _summarise(loaded: Loaded) -> None:
    rows = []
    for split in (*layout.SPLITS, None):
        if trees := [tree for document, tree in loaded if document.split == split]:
            used = Counter(str(node.relation).casefold() for tree in trees for node in tree.nodes())
            rows.append((split or "all", len(trees), sum(len(t.edus) for t in trees), len(used)))
    header = ("", "documents", "EDUs", "relations")
    say(wasabi.table(rows, header=header, aligns=("l", "r", "r", "r")).strip("\n"))
