"""Reading rs2, rs3 and rs4, the XML of RSTTool and rstWeb."""

import codecs
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from xml.parsers import expat

from ..tree import Tree
from ..tree.relations import join_label
from .builder import Builder, Child, Forest, Piece
from .erst import Annotations, add_annotations
from .faults import decode

_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


@dataclass
class Element:
    """A segment or a group."""

    #: "segment", or a group's type.
    kind: str
    id: str
    parent: str
    relation: str
    line: int
    text: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{'segment' if self.kind == 'segment' else 'group'} {self.id} (line {self.line})"


class Document:
    """The header and the elements of a file."""

    def __init__(self, source: str | bytes, *, first_line: int) -> None:
        self.elements: list[Element] = []
        #: By lower-cased relation: the types that the header declares, and its spelling there.
        self.types: dict[str, set[str]] = defaultdict(set)
        self.spelling: dict[str, str] = {}
        #: By lower-cased role, the name of its schema.
        self.schemas: dict[str, str] = {}
        self.annotations = Annotations()
        self._segment: Element | None = None
        self._depth = 0
        self._skipped = first_line - 1
        self._parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        try:
            parser.Parse(source, True)
        except expat.ExpatError as error:
            if self.elements and not self._depth:
                raise ValueError(
                    f"line {error.lineno + self._skipped} is a stray line after the closing "
                    "</rst>. Delete it."
                ) from None
            raise ValueError(
                f"line {error.lineno + self._skipped}, column {error.offset + 1}"
                f"{f', in {self._segment}' if self._segment else ''}: ill-formed XML: "
                f"{expat.ErrorString(error.code)}. Write & as &amp; and < as &lt;. If the file is "
                "not UTF-8, name its encoding with the encoding option (--encoding)."
            ) from None

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._skipped

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, found = tag.lower(), {k.lower(): v.strip() for k, v in attributes.items()}
        kind, self._depth = found.get("type", "").lower(), self._depth + 1
        if tag == "rel" and found.get("name"):
            self.spelling.setdefault(found["name"].casefold(), found["name"])
            self.types[found["name"].casefold()] |= {kind} & {"rst", "multinuc"}
            if found.get("schema"):
                self.schemas[found["name"].casefold()] = found["schema"]
        elif tag in ("segment", "group"):
            element = Element(
                kind="segment" if tag == "segment" else kind,
                id=found.get("id", ""),
                parent=found.get("parent", ""),
                relation=found.get("relname", ""),
                line=self._line,
            )
            self.elements.append(element)
            self._segment = element if tag == "segment" else None
        elif tag == "signal":
            self.annotations.signals.append(found)
        elif tag == "secedge":
            self.annotations.edges.append(found)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if tag.lower() == "segment":
            self._segment = None

    def _text(self, text: str) -> None:
        if self._segment:
            self._segment.text.append(text)

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise ValueError(
            f"line {self._line} has the entity {name!r}, and entities are never expanded. "
            "Write its text in its place."
        )

    def labels(self) -> list[str]:
        nuclearities = {"rst": ["NS", "SN"], "multinuc": ["NN"]}
        return [
            join_label(nuclearity, self.spelling[name])
            for name in self.spelling
            for kind in self.types[name]
            for nuclearity in nuclearities[kind]
        ]

    def is_multinuclear(self, relation: str) -> bool:
        return self.types[relation.casefold()] == {"multinuc"}

    def relation_of(self, element: Element) -> str:
        """Its relation to its parent, in one spelling throughout the file."""
        name = element.relation or "span"
        return self.spelling.setdefault(name.casefold(), name)

    def parents(self) -> list[int | None]:
        by_id = defaultdict(list)
        for n, element in enumerate(self.elements):
            by_id[element.id].append(n)
        parents: list[int | None] = []
        for n, element in enumerate(self.elements):
            found = by_id.get(element.parent) if element.parent else None
            if not found and element.parent not in ("", "0"):
                raise ValueError(
                    f"{element} names parent {element.parent}, which is not in the file. "
                    "Reattach it in your editor."
                )
            parents.append(self._choose(n, found) if found else None)
        return parents

    def _choose(self, child: int, namesakes: list[int]) -> int:
        """Of elements that share an id, the parent is the nearest that can have such a child."""
        relation = self.elements[child].relation.casefold()
        needs_group = relation == "span" or self.is_multinuclear(relation)

        def unfitness(n: int) -> tuple[bool, bool, int]:
            return n == child, needs_group and self.elements[n].kind == "segment", abs(n - child)

        return min(namesakes, key=unfitness)

    def nuclear_relations(self, parent: Element, relations: list[str]) -> set[str]:
        """Which of its children's lower-cased relations make a child a nucleus of `parent`."""
        if parent.kind == "segment" or (parent.kind == "span" and "span" in relations):
            return {"span"}
        counts = Counter(relations)
        certain = {name for name in counts if name == "span" or self.is_multinuclear(name)}
        # The header declares these as both types, or not at all.
        doubtful = {name for name in counts if len(self.types[name]) != 1}
        if certain or doubtful:
            lacks_a_partner = sum(counts[name] for name in certain) == 1
            repeated = {name for name in doubtful if counts[name] > 1}
            nuclear = certain | (doubtful if lacks_a_partner else repeated)
            return nuclear or doubtful
        if parent.kind == "span":
            return set()
        return {name for name, _ in counts.most_common(1)}


def read(data: bytes, encoding: str | None, builder: Builder) -> Tree:
    document = _parse(data, encoding)
    elements, annotations = document.elements, document.annotations
    forest = Forest(document.parents(), name_of=lambda n: str(elements[n]))
    annotations.segments = ["".join(element.text) for element in elements]
    pieces = list(map(builder.edu, annotations.segments))
    for n in forest.bottom_up:
        children = [
            (piece, document.relation_of(elements[child]))
            for child in forest.children[n]
            if (piece := pieces[child])
        ]
        pieces[n] = _join(document, elements[n], pieces[n], children, builder)
        if (whole := pieces[n]) and (own := builder.core):
            related = own if document.relation_of(elements[n]).casefold() == "span" else whole
            annotations.units[elements[n].id] = builder.extent(own), builder.extent(related)
    tree = builder.tree([piece for n in forest.roots if (piece := pieces[n])], document.labels())
    has_some = annotations.signals or annotations.edges
    return add_annotations(tree, annotations, builder.report) if has_some else tree


def read_rs2(data: bytes, encoding: str | None, builder: Builder) -> Tree:
    """The same content as loose SGML, with bare values and text, and some tags left open."""

    def as_xml(tag: re.Match[bytes]) -> bytes:
        values = re.sub(rb"""("[^"]*"|'[^']*')|(?<==)([^\s"']+)""", quoted, tag[2])
        is_empty = tag[1].lower() != b"segment" or tag[3]
        return b"<%s%s%s>" % (tag[1], values, b"/" if is_empty else b"")

    def quoted(value: re.Match[bytes]) -> bytes:
        return value[1] or b'"%s"' % value[2]

    data = re.sub(rb"(?i)</(?:rel|group)>", b"", data)
    data = re.sub(rb"(?i)<(rel|group|segment)\b([^<>]*?)(/?)>", as_xml, data)
    return read(re.sub(rb"&(?!#?\w+;)", b"&amp;", data), encoding, builder)


def _parse(data: bytes, encoding: str | None) -> Document:
    data = data.removeprefix(codecs.BOM_UTF8)
    if not encoding and (declared := _DECLARED.match(data.lstrip())):
        encoding = declared[1].decode()  # Expat knows no multi-byte legacy encodings.
    source = decode(data, encoding) if encoding else data
    # XML allows nothing before its declaration, and people leave blank lines there.
    stripped = source.lstrip()
    up_to_first_character = source[: len(source) - len(stripped) + 1]
    return Document(stripped, first_line=max(len(up_to_first_character.splitlines()), 1))


def _join(
    document: Document, parent: Element, edu: Piece | None, children: list[Child], builder: Builder
) -> Piece | None:
    """The unit of an element, from its own EDU, if it has one, and its children."""
    children = _from_schemas(document, parent, children, builder)
    own = [(edu, "span")] if edu else []
    if edu and (partners := [c for c in children if document.is_multinuclear(c[1])]):
        builder.report("a multinuclear relation points at a segment, which became a nucleus of it")
        own = [(edu, partners[0][1]), *partners]
        children = [child for child in children if not document.is_multinuclear(child[1])]
    nuclear = document.nuclear_relations(parent, [name.casefold() for _, name in children])
    nuclei = [child for child in children if child[1].casefold() in nuclear]
    satellites = [child for child in children if child[1].casefold() not in nuclear]
    return builder.unit(own + nuclei, satellites, str(parent))


def _from_schemas(
    document: Document, parent: Element, children: list[Child], builder: Builder
) -> list[Child]:
    """The members of a schema are equal parts, under its name."""
    renamed = []
    for piece, role in children:
        schema = document.schemas.get(role.casefold())
        if not schema and parent.kind == "schema" and not document.types[role.casefold()]:
            schema = "schema"
        if schema:
            builder.report(f"the roles in the schema {schema!r} became equal parts of that name")
            document.types[schema.casefold()].add("multinuc")
        renamed.append((piece, schema or role))
    return renamed
