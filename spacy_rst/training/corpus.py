"""Gold trees as spaCy Docs and Examples."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.training.corpus import walk_corpus
from spacy.util import registry
from spacy.vocab import Vocab

from ..extensions import get_tree, set_tree
from ..layers import FROM_CORPUS
from ..tree import Tree
from ..tree.tokens import edu_spans, own_tokens, sentence_starts, with_cuts

NO_TREES = (
    "Make training data with `python -m spacy rst convert TREEBANK OUTPUT --to spacy`, or set "
    "`doc._.rst_tree` and save with `DocBin(store_user_data=True)`."
)


def gold_tree(reference: Doc) -> Tree | None:
    """A reference Doc's tree, with the Doc's sentences if it has any."""
    tree, starts = get_tree(reference), sentence_starts(reference)
    if tree is None or not starts:
        return tree
    starts = [start for start in starts if start < tree.root.end_char]
    return tree._with(sentence_starts=starts)


def reference_doc(nlp: Language, tree: Tree) -> Doc:
    """A Doc with a tree and sentences. A treebank that has none gets the sentencizer's."""
    from spacy.pipeline import Sentencizer

    doc = nlp.make_doc(tree.text)
    starts = set(tree.sentence_starts)
    if not starts:
        guessed = Sentencizer()(doc.copy()).sents
        starts = {own_tokens(doc, s.start_char, s.end_char).start_char for s in guessed}
        starts &= {edu.start_char for edu in tree.edus}
    later = starts - {tree.root.start_char}
    for token in doc:
        token.is_sent_start = token.i == 0 or token.idx in later
    set_tree(doc, tree)
    return doc


def make_example(
    nlp: Language, reference: Doc, *, edus_key: str | None = None, keep_tokens: bool = False
) -> Example:
    """Pair a reference with its raw text and, under `edus_key`, its EDUs."""
    tokens = reference if keep_tokens else nlp.make_doc(reference.text)
    tree = get_tree(reference) if edus_key else None
    # A given EDU may end inside one of the tokenizer's tokens.
    cuts = {edu.start_char for edu in tree.edus} if tree else set()
    doc = with_cuts(tokens, cuts)
    doc = tokens if len(doc) == len(tokens) and not keep_tokens else doc
    if edus_key and tree:
        doc.spans[edus_key] = edu_spans(Tree(tree.text, tree.units, doc=doc))
    doc.user_data[FROM_CORPUS] = True
    return Example(doc, reference)


def read_docs(path: Path, vocab: Vocab) -> Iterator[Doc]:
    """The Docs with trees in a .spacy file, or in a folder of them."""
    if not path.exists():
        raise FileNotFoundError(f"The corpus {path} does not exist. {NO_TREES}")
    docs = (doc for file in walk_corpus(path, ".spacy") for doc in _docs_in(file, vocab))
    first = next(docs, None)
    if first is None:
        raise ValueError(f"The corpus {path} holds no discourse trees. {NO_TREES}")
    yield first
    yield from docs


def _docs_in(file: Path, vocab: Vocab) -> Iterator[Doc]:
    try:
        docs = DocBin().from_disk(file).get_docs(vocab)
    except (KeyError, ValueError) as error:
        raise ValueError(f"{file} is damaged, or is no DocBin ({error}).") from None
    return (doc for doc in docs if len(doc) and doc[:]._.rst_data is not None)


class Varied(Example):
    """An example for which `spacy-rst.batch_by_documents.v1` draws stand-ins in each epoch."""

    draw: Callable[[], Iterable[Example]]


@registry.readers("spacy-rst.Corpus.v1")
def create_corpus(
    path: Path | None,
    edus_key: str | None = None,
    keep_tokens: bool = False,
    augmenter: Callable[[Language, Example], Iterable[Example]] | None = None,
    redraw: bool = False,
) -> Callable[[Language], Iterable[Example]]:
    """As `spacy.Corpus.v1`, but it can give the parser the gold EDUs or the corpus's tokens.

    spaCy reads a corpus once for all epochs. With `redraw`, the batcher calls the augmenter.
    """

    def read(nlp: Language) -> Iterator[Example]:
        if path is None:
            raise ValueError("A corpus has no path. Pass --paths.train and --paths.dev.")
        for reference in read_docs(Path(path), nlp.vocab):
            example = make_example(nlp, reference, edus_key=edus_key, keep_tokens=keep_tokens)
            if augmenter and redraw:
                varied = Varied(example.predicted, reference)
                varied.draw = partial(augmenter, nlp, example)
                yield varied
            else:
                yield from augmenter(nlp, example) if augmenter else [example]

    return read
