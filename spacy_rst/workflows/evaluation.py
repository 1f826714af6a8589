"""Running a pipeline over gold trees."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from spacy.language import Language
from spacy.tokens import Doc

from ..component import RSTParser
from ..extensions import get_tree
from ..metrics import Pair
from ..training.corpus import gold_tree, make_example

EDUS_KEY = "edus"


@contextmanager
def given_edus(parser: RSTParser, given: bool) -> Iterator[None]:
    """Let the parser take its EDUs from `doc.spans[EDUS_KEY]`, or find them itself."""
    before, parser.edus_key = parser.edus_key, EDUS_KEY if given else None
    try:
        yield
    finally:
        parser.edus_key = before


def parse_references(
    nlp: Language, parser: RSTParser, references: Iterable[Doc], *, gold_edus: bool
) -> list[Pair]:
    """Each gold tree, with the parse of its raw text. Gold sentences and tokens stay hidden."""
    key = EDUS_KEY if gold_edus else None
    examples = [make_example(nlp, reference, edus_key=key) for reference in references]
    with given_edus(parser, gold_edus):
        docs = list(nlp.pipe(example.predicted for example in examples))
    golds = [gold_tree(example.reference) for example in examples]
    return [(gold, get_tree(doc)) for gold, doc in zip(golds, docs, strict=True) if gold]
