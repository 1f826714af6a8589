"""Reading all of a treebank's documents."""

from collections.abc import Iterable, Iterator

from ..formats.faults import FormatError
from ..tree import Tree
from ..treebanks.layout import Document
from ..treebanks.loading import Loader, Skipped
from .reporting import Notes, progress, say


def load_all(
    documents: Iterable[Document], loader: Loader, notes: Notes, *, skip_invalid: bool | None = None
) -> Iterator[tuple[Document, Tree]]:
    """Read every document. Malformed files are all reported before the command fails."""
    invalid = 0
    for document in progress(documents):
        try:
            yield document, loader.load(document, notes.about(document.name))
        except Skipped as cause:
            notes.skip(str(cause), [document.name])
        except FormatError as error:
            say(str(error))
            notes.skip("malformed", [document.name])
            invalid += 1
    if invalid and not skip_invalid:
        way_out = (
            ""
            if skip_invalid is None
            else " Nothing was written. Mend them, or pass --skip-invalid."
        )
        raise ValueError(f"Malformed files: {invalid}.{way_out}")
