"""The splitter as one of LlamaIndex's node parsers."""

from collections.abc import Callable, Sequence
from typing import Any

try:
    from llama_index.core.bridge.pydantic import Field, PrivateAttr
    from llama_index.core.node_parser import NodeParser
    from llama_index.core.node_parser.node_utils import build_nodes_from_splits
    from llama_index.core.schema import BaseNode, Document, MetadataMode
except ImportError as error:
    raise ImportError("This needs `pip install 'spacy-rst[llamaindex]'`.") from error

from ..splitter import Splitter


class RSTNodeParser(NodeParser):
    """Takes `Splitter`'s arguments."""

    max_tokens: int
    length: Callable[[str], int] | None = Field(default=None, exclude=True)
    overlap: int = 0
    markup: str | None = None
    model: str = "auto"
    lang: str = "en"
    config: dict[str, Any] | None = None
    _splitter: Splitter = PrivateAttr()

    def model_post_init(self, context: Any, /) -> None:
        names = ("max_tokens", "length", "overlap", "markup", "model", "lang", "config")
        self._splitter = Splitter(**{name: getattr(self, name) for name in names})

    @classmethod
    def class_name(cls) -> str:
        return "RSTNodeParser"

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **options: Any
    ) -> list[BaseNode]:
        parsed: list[BaseNode] = []
        for node in nodes:
            chunks = self._splitter.split(node.get_content(MetadataMode.NONE))
            made = build_nodes_from_splits([c.text for c in chunks], node, id_func=self.id_func)
            for chunk, new in zip(chunks, made, strict=True):
                new.start_char_idx, new.end_char_idx = chunk.start_char, chunk.end_char
                if self.include_metadata:
                    new.metadata["headings"] = " > ".join(chunk.headings)
            parsed += made
        return parsed

    def _postprocess_parsed_nodes(
        self, nodes: list[BaseNode], parent_doc_map: dict[str, Document]
    ) -> list[BaseNode]:
        """LlamaIndex searches for each chunk's text, and can find an earlier copy of it."""
        offsets = [(node.start_char_idx, node.end_char_idx) for node in nodes]  # type: ignore[attr-defined]
        nodes = super()._postprocess_parsed_nodes(nodes, parent_doc_map)
        for node, pair in zip(nodes, offsets, strict=True):
            node.start_char_idx, node.end_char_idx = pair  # type: ignore[attr-defined]
        return nodes
