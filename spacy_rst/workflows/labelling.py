"""A teacher's trees for unlabelled texts, as a corpus to train on."""

import hashlib
import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.util import minibatch

from ..files import replacing
from ..markup import read_markup
from ..training import teaching
from ..training.corpus import reference_doc
from ..tree import blocks
from .jobs.inputs import Record
from .language import language_hint
from .pipelines import blank, load_pipeline, tokenize
from .reporting import progress, say

if TYPE_CHECKING:
    from ..component import RSTParser

#: A longer text is cut, since a training step holds all of one in memory.
MAX_WORDS = 2000
#: The texts in a file of the cache, and the most that are held out for dev.
SHARD, DEV = 100, 20
#: In Thai, Chinese and Japanese, which have no spaces, each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3001-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]{{1,20}}")


def choose_texts(records: Iterable[Record], lang: str, limit: int) -> list[str]:
    """The prose of some documents, shuffled in a way that a larger `limit` only extends."""
    nlp, texts = blank(lang), list[str]()
    for record in records:
        if record.error:
            say(f"Left out {record.error}")
        else:
            texts += parts(_prose(nlp, record))
    random.Random(0).shuffle(texts)
    if hint := language_hint(" ".join(text[:500] for text in texts[:20]), lang.lower()):
        say(f"Of the texts: {hint}.")
    return texts[: limit or None]


def _prose(nlp: Language, record: Record) -> str:
    if not record.markup:
        return record.text
    markup = read_markup(record.markup, tokenize(nlp, record.text))
    letters = [""] * len(record.text)
    for start, end in markup.prose:
        letters[start:end] = record.text[start:end]
    leaves = (b for b in markup.blocks if b.label in (blocks.TEXT, blocks.HEADING))
    paragraphs = (
        "".join(letters[n] or " " * record.text[n].isspace() for n in range(start, end))
        for start, end, *_ in leaves
    )
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def parts(text: str) -> Iterator[str]:
    """Parts of up to `MAX_WORDS`, cut at a paragraph's end, or else a sentence's or a word's."""
    starts = [word.start() for word in _WORD.finditer(text)]
    first = 0
    while len(starts) - first > MAX_WORDS:

        def worth(n: int) -> tuple[bool, bool, int]:
            before = text[starts[n - 1] : starts[n]]
            return before.count("\n") > 1, before.rstrip()[-1] in ".?!。", n

        last = max(range(first + MAX_WORDS // 2, first + MAX_WORDS + 1), key=worth)
        yield text[starts[first] : starts[last]].rstrip()
        first = last
    if starts:
        yield text[starts[first] :].rstrip()


def label(nlp: Language, teacher: "RSTParser", texts: Iterable[str]) -> Iterator[Doc]:
    """A Doc for each text of several EDUs."""
    for batch in minibatch(texts, size=16):
        docs = nlp.pipe((tokenize(nlp, text) for text in batch), disable=[teacher.name])
        for source, parses in teacher._parse(docs, teacher.search):
            if parses and parses[0].splits:
                doc = reference_doc(nlp, teacher._tree(source, parses[0]))
                teaching.set_probs(doc, teaching.probs_of(parses[0]))
                yield doc


def write_corpus(
    texts: list[str], corpus: Path, *, teacher: str, lang: str, config: dict[str, Any], cache: Path
) -> None:
    """Write train.spacy and dev.spacy. What `cache` holds of this teacher is not parsed again."""
    nlp, parser = load_pipeline(teacher, lang, config)
    weights, docs = hashlib.sha256(parser.to_bytes()).hexdigest(), list[Doc]()
    identity = [weights, nlp.config.to_str(), nlp.meta["version"], teaching.VERSION]
    with progress(None) as bar:
        bar.reset(len(texts))
        for shard in minibatch(texts, size=SHARD):
            key = json.dumps([identity, shard]).encode()
            path = cache / f"{hashlib.sha256(key).hexdigest()}.spacy"
            if not path.exists():
                with replacing(path) as scratch:
                    DocBin(store_user_data=True, docs=label(nlp, parser, shard)).to_disk(scratch)
            docs += DocBin().from_disk(path).get_docs(nlp.vocab)
            bar.update(len(shard))
    if len(docs) < 2:
        raise ValueError(
            "Distilling needs at least two texts of several clauses, and hundreds help."
        )
    held_out = min(DEV, max(1, len(docs) // 10))
    for name, part in (("dev", docs[:held_out]), ("train", docs[held_out:])):
        DocBin(store_user_data=True, docs=part).to_disk(corpus / f"{name}.spacy")
