"""Degraded copies, short texts and rare constructions, to train on beside a corpus."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..layers import FROM_CORPUS
from ..parsing.labels import collect_labels
from ..tree import Tree
from .constructions import UNRELATED, read_constructions, spliced
from .corpus import gold_tree, make_example, reference_doc
from .degrading import degraded
from .teaching import Probs, get_probs, set_probs

#: The most EDUs of a subtree that is cut out.
SHORT = 12


@registry.augmenters("spacy-rst.degrade.v1")
def create_augmenter(
    level: float = 0.4, short: int = 0, constructions: Path | None = None
) -> Callable[[Language, Example], Iterator[Example]]:
    """Each document gives 1 + `short` examples, each of which is degraded at the rate `level`."""
    if not 0 <= level <= 1 or short < 0:
        raise ValueError(
            f"`level` must be from 0 to 1 and `short` 0 or more, not {level}, {short}."
        )
    written = read_constructions(Path(constructions)) if constructions else []
    needs = [set(tree.labels) for tree in written]
    # A construction may use only labels that the corpus has shown, so the parser has them all.
    seen: set[str] = set()

    def short_text(tree: Tree, probs: Probs | None, draw: Random) -> tuple[Tree, Probs | None]:
        starts = {*tree.sentence_starts, len(tree.text.rstrip())}
        ends = {len(tree.text[:start].rstrip()) for start in starts}
        whole = [n for n in tree.nodes() if n.start_char in starts and n.end_char in ends]
        node = draw.choice([node for node in whole if len(node._edu_range) <= SHORT] or tree.edus)
        own, edus = tree._subtree(node), node._edu_range
        usable = [each for each, labels in zip(written, needs, strict=True) if labels <= seen]
        if not usable or draw.random() < 0.25:
            return own, None if probs is None else probs[edus.start : edus.stop - 1]
        if UNRELATED not in seen or draw.random() < 0.6:
            return draw.choice(usable), None
        parts = [own, *draw.choices(usable, k=2)]
        return spliced(draw.sample(parts, len(parts)), draw.choice([" ", "\n\n"])), None

    def augment(nlp: Language, example: Example) -> Iterator[Example]:
        # The seed comes from the generator that spaCy seeds, so a run can be repeated.
        tree, draw = gold_tree(example.reference), Random(random.getrandbits(64))
        assert tree is not None
        seen.update(collect_labels([tree]))
        all_probs = get_probs(example.reference, tree)
        shorts = [short_text(tree, all_probs, draw) for _ in range(short)]
        for each, probs in [(tree, all_probs), *shorts]:
            each = degraded(each, draw) if draw.random() < level else each
            yield example if each is tree else _like(nlp, example, each, probs)

    return augment


@registry.augmenters("spacy-rst.degraded_twin.v1")
def create_twins() -> Callable[[Language, Example], Iterator[Example]]:
    """For dev: each document, and a degraded copy that is the same every time."""
    return twins


def twins(nlp: Language, example: Example) -> Iterator[Example]:
    tree = gold_tree(example.reference)
    assert tree is not None
    yield example
    yield _like(nlp, example, degraded(tree, Random(tree.text)), None)


def _like(nlp: Language, example: Example, tree: Tree, probs: Probs | None) -> Example:
    edus_key = next(iter(example.predicted.spans), None)  # A corpus gives no other spans.
    made = make_example(nlp, reference_doc(nlp, tree), edus_key=edus_key)
    made.predicted.user_data[FROM_CORPUS] = False  # It is not worth caching.
    if probs is not None:
        set_probs(made.reference, probs)
    return made
