"""Pairing gold trees with a model's parses, or with other trees, and keeping their scores."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc

from .. import metrics
from ..extensions import get_tree
from ..files import write_text
from ..formats import format_of
from ..formats.faults import naming
from ..render.confusion import confusion_svg
from ..training.corpus import gold_tree, make_example, read_docs, reference_doc
from ..tree import Tree, spacing
from ..tree.relabelling import rename
from ..tree.relations import split_label
from ..treebanks import layout
from ..treebanks.loading import Loader
from .pipelines import EDUS_KEY, check_map, load_pipeline, with_edus
from .reading import load_all
from .reporting import Notes, say

if TYPE_CHECKING:
    from ..component import RSTParser


def parse_references(
    nlp: Language,
    parser: "RSTParser",
    references: Iterable[Doc],
    *,
    gold_edus: bool,
    keep_tokens: bool = False,
) -> list[metrics.Pair]:
    """Each gold tree, with the parse of its raw text. Gold sentences stay hidden."""
    key = EDUS_KEY if gold_edus else None
    examples = [make_example(nlp, doc, edus_key=key, keep_tokens=keep_tokens) for doc in references]
    texts = (example.predicted for example in examples)
    docs = nlp.pipe(texts, component_cfg=with_edus(parser, gold_edus))
    golds = [gold_tree(example.reference) for example in examples]
    return [(gold, get_tree(doc)) for gold, doc in zip(golds, docs, strict=True) if gold]


def pair_with_model(
    gold: Path,
    model: tuple[str, str, dict[str, Any]],
    split: str | None,
    loader: Loader,
    notes: Notes,
    *,
    gold_edus: bool,
) -> list[metrics.Pair]:
    """model: the arguments of `load_pipeline`."""
    is_docs = format_of(gold) == "spacy"
    if is_docs and split:
        raise ValueError(f"{gold} is one split already. Leave out --split.")
    trees = {} if is_docs else _load(_select(gold, split), loader, notes)
    nlp, parser = load_pipeline(*model)
    if name_of := loader.relations:
        check_map(name_of, parser.labels)
    docs = (reference_doc(nlp, tree) for tree in trees.values())
    references = read_docs(gold, nlp.vocab) if is_docs else docs
    pairs = parse_references(nlp, parser, references, gold_edus=gold_edus)
    if not name_of:
        return pairs
    return [
        (rename(first, name_of) if is_docs else first, other and rename(other, name_of))
        for first, other in pairs
    ]


def score(pairs: list[metrics.Pair]) -> dict[str, Any]:
    """`metrics.score`, with a notice if the two sides name their relations differently."""
    used = [unit.relation.casefold() for gold, _ in pairs for unit in gold.units if unit.relation]
    labels = {label for _, other in pairs if other for label in other.labels}
    known = {split_label(label)[1].casefold() for label in labels}
    if known and 2 * len(unknown := [name for name in used if name not in known]) > len(used):
        say(
            f"The relation inventories differ: {len(unknown) / len(used):.0%} of the gold nodes "
            f"have a relation that the other side lacks, such as {unknown[0]!r}. Relation and "
            "Full mean little, unless --relations maps one inventory to the other."
        )
    return metrics.score(pairs)


def save(scores: dict[str, Any], path: Path | None, confusion: Path | None = None) -> None:
    if path:
        write_text(path, json.dumps(scores, indent=1, ensure_ascii=False) + "\n")
    if confusion:
        write_text(confusion, confusion_svg(scores["confusion"]))


def _select(path: Path, split: str | None) -> layout.Treebank:
    treebank = layout.find(path)
    if split is None:
        layout.read_splits(treebank)
        split = "test" if any(doc.split == "test" for doc in treebank.documents) else "all"
        treebank = layout.find(path)
        if split == "all" and len(treebank.documents) > 1:
            say("Scoring every document, training ones too: no test split is named. See --split.")
    if split != "all":
        say(f"Scoring the {split} split.")
        layout.assign_splits(treebank, say)
        treebank.documents = [doc for doc in treebank.documents if doc.split == split]
    return treebank


def _load(treebank: layout.Treebank, loader: Loader, notes: Notes) -> dict[str, Tree]:
    for cause, names in treebank.skipped.items():
        notes.skip(cause, names)
    trees = {doc.name: tree for doc, tree in load_all(treebank.documents, loader, notes)}
    if not trees:
        notes.show()
        raise ValueError(f"Found no tree to score in {treebank.root}.")
    return trees


def pair_folders(
    gold: Path, predicted: Path, split: str, loader: Loader, notes: Notes
) -> list[metrics.Pair]:
    golds, others = _select(gold, split), layout.find(predicted)
    names = {doc.name for doc in golds.documents}
    if gold.is_file() and predicted.is_file():
        others.documents[0].name = golds.documents[0].name
    other_splits = {doc.name for doc in layout.find(gold).documents} - names
    others.documents = [doc for doc in others.documents if doc.name not in other_splits]
    other_names = {doc.name for doc in others.documents}
    for missing, path in ((names - other_names, predicted), (other_names - names, gold)):
        if missing:
            raise ValueError(
                f"{path} lacks {len(missing)} of the other side's documents, such as "
                f"{min(missing)}. Both sides need the same names. --split narrows the first."
            )
    loader.skip_masked = False
    first, second = _load(golds, loader, notes), _load(others, loader, notes)
    pairs: list[metrics.Pair] = []
    for name, tree in first.items():
        with naming(name):
            if name not in second:
                raise ValueError(f"it was skipped in {predicted} only. Use --unattached keep.")
            spacing.check_same_text(tree.text, second[name].text)
        pairs.append((tree, second[name]))
    return pairs
