"""`spacy rst evaluate`"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from wasabi import table

from .. import metrics
from ..files import check_free, write_text
from ..formats import format_of
from ..formats.faults import naming
from ..render.confusion import confusion_svg
from ..render.text import one_line
from ..tree import Tree, spacing
from ..tree.relations import UNATTACHED, split_label
from ..treebanks import layout
from ..treebanks.loading import Loader, RelationMap, rename
from ..workflows.pipelines import load_pipeline
from ..workflows.reading import load_all
from ..workflows.reporting import Notes, say
from .console import Encoding, Overwrite, choice
from .pipeline import Device, Lang, Model, Settings, read_settings
from .treebank import Relations, RightFirst, Unattached, make_loader


def evaluate(
    gold: Annotated[Path, typer.Argument(help="A treebank's folder, a tree, or a .spacy file.")],
    predicted: Annotated[
        Path | None, typer.Argument(help="Trees to score. Without them, a model parses the text.")
    ] = None,
    model: Model = "auto",
    lang: Lang = "en",
    gold_edus: Annotated[
        bool, typer.Option("--gold-edus", help="Give the model the EDUs.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(help="train, dev, test or all. A model takes test, if the treebank names it."),
    ] = None,
    relations: Relations = "",
    unattached: Unattached = "keep",
    right_first: RightFirst = False,
    by_relation: Annotated[
        bool, typer.Option("--by-relation", help="Show each relation's scores too.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write every score to this JSON file.")
    ] = None,
    confusion: Annotated[
        Path | None, typer.Option(help="Draw the confusion matrix in this SVG file.")
    ] = None,
    settings: Settings = None,
    device: Device = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model against a treebank, or one folder of trees against another."""
    check_free([path for path in (output, confusion) if path], overwrite)
    split = split and choice(split, (*layout.SPLITS, "all"), "--split")
    loader, notes = make_loader(encoding, relations, unattached, right_first), Notes()
    if predicted is not None:
        if gold_edus or model != "auto":
            raise ValueError("Give either trees to score, or --model and --gold-edus, not both.")
        pairs = _pair_folders(gold, predicted, split or "all", loader, notes)
    else:
        from ..training.corpus import read_docs, reference_doc
        from ..workflows.evaluation import parse_references

        is_docs = format_of(gold) == "spacy"
        if is_docs and split:
            raise ValueError(f"{gold} is one split already. Leave out --split.")
        trees = {} if is_docs else _load(_select(gold, split), loader, notes)
        nlp, parser = load_pipeline(model, lang, read_settings(settings, device))
        if loader.relations:
            _check_map(loader.relations, parser.labels)
        docs = (reference_doc(nlp, tree) for tree in trees.values())
        pairs = parse_references(
            nlp, parser, read_docs(gold, nlp.vocab) if is_docs else docs, gold_edus=gold_edus
        )
        if name_of := loader.relations:
            pairs = [
                (rename(first, name_of) if is_docs else first, other and rename(other, name_of))
                for first, other in pairs
            ]
    notes.show()
    scores = metrics.score(pairs)
    typer.echo(_tables(scores, by_relation).encode())  # As UTF-8, whatever the locale.
    if output:
        write_text(output, json.dumps(scores, indent=1, ensure_ascii=False) + "\n")
    if confusion:
        write_text(confusion, confusion_svg(scores["confusion"]))


def _check_map(name_of: RelationMap, labels: Iterable[str]) -> None:
    try:
        for label in labels:
            if (relation := split_label(label)[1]) != UNATTACHED:
                name_of(relation)
    except ValueError as error:
        raise ValueError(
            f"--relations cannot rename the model's relations: {error}. Train a model on this "
            "treebank, or name a JSON file that maps the relations of both sides."
        ) from None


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
        layout.assign_splits(treebank)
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


def _pair_folders(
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


def _tables(scores: dict[str, Any], by_relation: bool) -> str:
    def block(header: tuple[str, ...], rows: list[tuple[Any, ...]]) -> str:
        cells = [[f"{100 * x:.1f}" if isinstance(x, float) else x for x in row] for row in rows]
        return table(cells, header=header, aligns=["l", *"r" * (len(header) - 1)], max_col=60)

    segmentation = [
        (name.replace("_", " "), f) for name, f in scores["segmentation"].items() if f is not None
    ]
    trees = [
        (f"{title}, {labels}, {average}", *row.values())
        for key, title in (("parseval", "Parseval"), ("rst_parseval", "RST-Parseval"))
        for labels, averages in scores[key].items()
        for average, row in averages.items()
    ]
    blocks = [
        f"Documents: {scores['documents']}\n",
        block(("EDU boundaries", "F1"), segmentation),
        block(("F1", "Span", "Nuclearity", "Relation", "Full"), trees),
    ]
    if confidence := scores["confidence"]:
        rows: list[tuple[Any, ...]] = [
            (f"≥ {t['at_least']}", t["kept"], t["precision"]) for t in confidence["thresholds"]
        ]
        blocks.append(block(("Confidence", "Nodes kept", "Precision"), rows))
        blocks.append(f"Expected calibration error: {confidence['calibration_error']:.3f}\n")
    if by_relation:
        rows = [(one_line(name), *row.values()) for name, row in scores["relations"].items()]
        blocks.append(block(("Relation", "P", "R", "F1", "Gold nodes"), rows))
    return "".join(blocks).rstrip()
