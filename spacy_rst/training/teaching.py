"""A teacher's probabilities for the labels of its own tree, kept in the Doc beside that tree.

There is a row for each boundary between EDUs, in order, for the node that splits there. So the rows
hold for any copy with the same EDUs. The columns are the tree's `labels`.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from spacy.tokens import Doc

from ..nn.batch import Gold, Parse
from ..tree import Tree
from ..tree.relations import join_label

KEY, VERSION = "spacy-rst.label_probs", 1
Probs = NDArray[np.float16]


def probs_of(parse: Parse) -> Probs:
    return parse.label_probs.numpy()[np.argsort([n.split for n in parse.splits])].astype(np.float16)


def set_probs(doc: Doc, probs: Probs) -> None:
    doc.user_data[KEY] = {"version": VERSION, "probs": probs}


def get_probs(doc: Doc, tree: Tree) -> Probs | None:
    """None if there are none, or if they no longer fit, as after a person corrects the tree."""
    data = doc.user_data.get(KEY)
    if data is None or data["version"] != VERSION:
        return None
    probs, nodes = data["probs"], sorted(tree.nodes(), key=lambda n: n.children[1].start_char)
    if probs.shape != (len(nodes), len(tree.labels)) or len(nodes) != len(tree.edus) - 1:
        return None
    own = [
        tree.labels.index(join_label(str(node.nuclearity), str(node.relation))) for node in nodes
    ]
    return probs if np.array_equal(probs[np.arange(len(own)), own], probs.max(1)) else None


def soften(gold: Gold, reference: Doc, tree: Tree, labels: Sequence[str]) -> None:
    """Give `gold`, which is `tree` on a student's tokens, the probabilities of its `labels`."""
    probs = get_probs(reference, tree)
    if probs is not None and len(probs) == len(gold.splits):
        rows = np.argsort([node.split for node in gold.splits]).argsort()
        same = torch.tensor([[a.casefold() == b.casefold() for b in labels] for a in tree.labels])
        kept = torch.from_numpy(probs[rows]).float() @ same.float()
        gold.label_probs = kept / kept.sum(1, keepdim=True)
