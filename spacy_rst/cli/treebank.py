"""Reading a whole treebank for a command."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from ..formats.faults import FormatError
from ..tree import Tree
from ..treebanks.layout import Document
from ..treebanks.loading import Loader, Skipped, relation_map
from .console import Notes, choice, progress, say

Relations = Annotated[
    str,
    typer.Option(
        help="Rename relations: 'rstdt' (its 18 classes), 'classes' (GUM's 15), or a JSON file "
        "of old and new names."
    ),
]
Unattached = Annotated[
    str,
    typer.Option(
        help="For a file that is not one tree: 'keep' it joined, 'skip' it, or 'drop' all but its "
        "largest tree (a title, say)."
    ),
]
RightFirst = Annotated[
    bool, typer.Option("--right-first", help="Attach right satellites before left ones.")
]


def make_loader(
    encoding: str | None, relations: str, unattached: str, right_first: bool, raw_text: bool = True
) -> Loader:
    return Loader(
        encoding=encoding,
        right_first=right_first,
        relations=None if relations.lower() in ("", "none") else relation_map(relations),
        unattached=choice(unattached, ("keep", "skip", "drop"), "--unattached"),
        raw_text=raw_text,
    )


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
