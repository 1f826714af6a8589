"""From records to the bytes of an output format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, DocBin

from ... import formats
from ...applications.tables import Table
from ...formats import disrpt, json_tree
from ...parsing.pretrained import shipped_names
from ...render.text import one_line
from ...tree.relabelling import RelationMap, rename
from ..language import language_hint
from ..pipelines import EDUS_KEY, check_map, load_pipeline, tokenize, with_edus
from .inputs import Record

if TYPE_CHECKING:
    from ...component import RSTParser

#: The formats whose file holds many documents, and those that need a file for each.
STREAMS = ("tree", "jsonl", "csv", "tok", "conllu")
FORMATS = (*STREAMS, *formats.WRITTEN, "svg", "html", "spacy")
#: A batch is what a kill can lose.
BATCH_CHARACTERS, BATCH_DOCUMENTS = 200_000, 256
#: The most characters between two spaces. The time of spaCy's tokenizer grows with their square.
MAX_WORD = 20_000


@dataclass
class Result:
    record: Record
    content: bytes | None = None
    error: str | None = None
    notes: list[str] = field(default_factory=list)


def batches(records: Iterable[Record], *, scale: int = 1) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if size >= scale * BATCH_CHARACTERS or len(batch) >= scale * BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def parse_records(nlp: Language, parser: "RSTParser", records: Sequence[Record]) -> list[Doc]:
    docs: list[Doc] = []
    for (has_edus, markup), group in groupby(records, lambda r: (bool(r.segmentation), r.markup)):
        options = {parser.name: {"markup": markup}} if markup else with_edus(parser, has_edus)
        docs += nlp.pipe((_doc(nlp, record) for record in group), component_cfg=options)
    return docs


def _doc(nlp: Language, record: Record) -> Doc:
    if record.markup:  # It may hold an image as one long word, which the encoder never sees.
        return tokenize(nlp, record.text)
    if (given := record.segmentation) is None:
        longest = max(map(len, record.text.split()), default=0)
        if longest > MAX_WORD and isinstance(nlp.tokenizer, Tokenizer):
            raise ValueError(
                f"it has {longest:,} characters without a space, and the limit is {MAX_WORD:,}. "
                "Take out what is not prose, or name the language with --lang."
            )
        return nlp.make_doc(record.text)
    size, starts = len(given.tokens), set(given.sentence_starts)
    doc = Doc(nlp.vocab, words=given.tokens, spaces=[n < size - 1 for n in range(size)])
    for token in doc if len(starts) > 1 else []:
        token.is_sent_start = token.i in starts
    edges = [*given.edu_starts, size]
    doc.spans[EDUS_KEY] = [doc[start:end] for start, end in zip(edges, edges[1:], strict=False)]
    return doc


@dataclass(frozen=True)
class Shape:
    """How a result is written."""

    to: str
    #: Whether an outline comes under its document's name.
    titled: bool = False
    table: Table = Table()
    relations: RelationMap | None = None

    @property
    def header(self) -> bytes:
        """What a stream starts with."""
        return self.table.header().encode() if self.to == "csv" else b""


def make_worker(model: str, lang: str, config: dict[str, Any], shape: Shape) -> "Worker":
    return Worker(*load_pipeline(model, lang, config), shape)


class Worker:
    """Parses batches with one pipeline. A bad document spoils no other."""

    def __init__(self, nlp: Language, parser: "RSTParser", shape: Shape) -> None:
        from ...layers.frozen import warm_up

        self.nlp, self.parser, self.shape, self.to = nlp, parser, shape, shape.to
        if shape.relations:
            check_map(shape.relations, parser.labels)
        warm_up(parser.model, nlp.make_doc("Go."))  # A fault of the model is no document's.

    def __call__(self, records: Sequence[Record]) -> list[Result]:
        try:
            sound = [record for record in records if record.error is None]
            docs = iter(parse_records(self.nlp, self.parser, sound))
            return [
                Result(record, error=record.error)
                if record.error
                else self._write(record, next(docs))
                for record in records
            ]
        except Exception as error:
            cause = _cause(error)
        # The error is gone by now, and with it the memory that its traceback held.
        if len(records) == 1:
            return [Result(records[0], error=f"{records[0].place}: {cause}")]
        return self(records[: len(records) // 2]) + self(records[len(records) // 2 :])

    def _write(self, record: Record, doc: Doc) -> Result:
        result, tree, name = Result(record), doc._.rst_tree, str(record.id)
        if hint := language_hint(record.text, str(self.nlp.lang)):
            result.notes.append(hint)
        if self.nlp.lang != "en" and self.parser.pretrained in {*shipped_names()} - {"xx"}:
            result.notes.append(f"{self.parser.pretrained} reads English only; try --model xx")
        if tree is None:
            result.notes.append("there is no text, and so no tree")
        elif self.shape.relations:
            doc._.rst_tree = tree = rename(tree, self.shape.relations)
        if self.to == "spacy":
            result.content = DocBin(store_user_data=True, docs=[doc]).to_bytes()
            return result
        if self.to == "jsonl" or (self.to == "json" and tree):
            empty = {"version": json_tree.VERSION, "text": doc.text, "edus": [], "nodes": []}
            text = json_tree.to_line(
                {"id": record.id, **(json_tree.to_json(tree) if tree else empty)}
            )
        elif tree is None:
            return result
        elif self.to == "tree":
            text = f"# {one_line(name)}\n{tree}\n\n" if self.shape.titled else f"{tree}\n"
        elif self.to == "csv":
            text = self.shape.table.rows(record.id, tree, result.notes.append)
        elif self.to in ("tok", "conllu"):
            text = disrpt.dumps({name: tree}, sentences=self.to == "conllu")
        elif self.to in ("svg", "html"):
            text = tree.to_svg() if self.to == "svg" else tree.to_html(title=name)
        else:
            text = formats.dumps(tree, self.to, result.notes.append)
        result.content = text.encode()
        return result


def _cause(error: Exception) -> str:
    if isinstance(error, ValueError):
        return str(error)
    if "MemoryError" in type(error).__name__ or "allocate memory" in str(error):
        return "there is not enough memory to parse it. Split it."
    return f"{type(error).__name__}: {error}"
