"""The splitter as one of LangChain's."""

import copy
from typing import Any

try:
    from langchain_core.documents import Document
    from langchain_text_splitters import TextSplitter
except ImportError as error:
    raise ImportError("This needs `pip install 'spacy-rst[langchain]'`.") from error

from ..splitter import Splitter


class RSTTextSplitter(TextSplitter):
    """Takes LangChain's arguments, and `Splitter`'s for the markup and the model."""

    def __init__(
        self,
        chunk_size: int = 1000,
        chunk_overlap: int = 0,
        *,
        markup: str | None = None,
        model: str = "auto",
        lang: str = "en",
        config: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(chunk_size=chunk_size, chunk_overlap=chunk_overlap, **options)
        self._splitter = Splitter(
            max_tokens=chunk_size,
            length=self._length_function,
            overlap=chunk_overlap,
            markup=markup,
            model=model,
            lang=lang,
            config=config,
        )

    def split_text(self, text: str) -> list[str]:
        return [chunk.text for chunk in self._splitter.split(text)]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        documents = []
        for text, metadata in zip(texts, metadatas or [{}] * len(texts), strict=True):
            for chunk in self._splitter.split(text):
                # Many vector stores take no list as a value.
                added: dict[str, Any] = {"headings": " > ".join(chunk.headings)}
                if self._add_start_index:
                    added["start_index"] = chunk.start_char
                documents.append(Document(chunk.text, metadata=copy.deepcopy(metadata) | added))
        return documents
