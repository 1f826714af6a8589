"""Degraded copies, short texts and rare constructions, drawn anew in each epoch."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..layers import FROM_CORPUS
from ..parsing.labels import collect_labels
from ..tree import Tree
from .constructions import UNRELATED, read_constructions, spliced
from .corpus import gold_tree, make_example, reference_doc
from .degrading import FORMS, as_transcript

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

    def short_text(tree: Tree, draw: random.Random) -> Tree:
        starts = {*tree.sentence_starts, len(tree.text.rstrip())}
        ends = {len(tree.text[:start].rstrip()) for start in starts}
        whole = [n for n in tree.nodes() if n.start_char in starts and n.end_char in ends]
        small = [node for node in whole if len(node._edu_range) <= SHORT]
        own = tree._subtree(draw.choice(small or tree.edus))
        usable = [each for each, labels in zip(written, needs, strict=True) if labels <= seen]
        if not usable or draw.random() < 0.25:
            return own
        if UNRELATED not in seen or draw.random() < 0.6:
            return draw.choice(usable)
        parts = [own, *draw.choices(usable, k=2)]
        return spliced(draw.sample(parts, len(parts)), draw.choice([" ", "\n\n"]))

    def augment(nlp: Language, example: Example) -> Iterator[Example]:
        # The seed comes from the generator that spaCy seeds, so a run can be repeated.
        tree, draw = gold_tree(example.reference), random.Random(random.getrandbits(64))
        assert tree is not None
        seen.update(collect_labels([tree]))
        for each in [tree, *(short_text(tree, draw) for _ in range(short))]:
            if draw.random() < level:
                each = draw.choice([*FORMS.values(), as_transcript])(each, draw)
            if each is tree:
                yield example
            else:
                made = make_example(nlp, reference_doc(nlp, each))
                made.predicted.user_data[FROM_CORPUS] = False  # It is not worth caching.
                yield made

    return augment
