"""Building a tree from the bottom up, as every treebank reader does."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ..tree import Tree, Unit
from ..tree.relations import UNATTACHED
from .faults import Report


class Piece(NamedTuple):
    """A finished subtree over the EDUs [first, last)."""

    first: int
    last: int


#: A piece, with the relation that its file gives it.
Child = tuple[Piece, str]


class Builder:
    """Collects EDUs in text order, and the nodes over them. `place` says where a fault lies."""

    def __init__(self, report: Report, *, right_first: bool = False) -> None:
        self.report, self.right_first = report, right_first
        self._text: list[str] = []
        self._length = 0
        self._edus: list[Unit] = []
        self._nodes: list[Unit] = []
        #: The nuclei of the last `unit`, before its satellites joined them.
        self.core: Piece | None = None

    def edu(self, text: str, *, ends_paragraph: bool = False) -> Piece | None:
        """Add the next EDU, unless it is empty."""
        text = " ".join(text.split())
        if not text:
            return None
        self._edus.append(Unit(self._length, self._length + len(text)))
        self._text.append(text + ("\n\n" if ends_paragraph else " "))
        self._length += len(self._text[-1])
        return Piece(len(self._edus) - 1, len(self._edus))

    def extent(self, piece: Piece) -> tuple[int, int]:
        return self._edus[piece.first].start, self._edus[piece.last - 1].end

    def _node(self, pieces: Sequence[Piece], nuclearity: str, relation: str, place: str) -> Piece:
        for before, after in pairwise(pieces):
            if before.last != after.first:
                raise ValueError(
                    f"{place} is not contiguous: it holds EDUs {before.last} and "
                    f"{after.first + 1}, but not all between them. Reattach those in your editor."
                )
        piece = Piece(pieces[0].first, pieces[-1].last)
        if len(pieces) > 1:
            self._nodes.append(Unit(*self.extent(piece), nuclearity, relation))
        return piece

    def _join(self, nuclei: Sequence[Child], place: str) -> Piece:
        runs = [list(run) for _, run in groupby(sorted(nuclei), lambda child: child[1].casefold())]
        if len(runs) > 1:
            self.report("the nuclei of a multinuclear node have mixed relations, and were nested")
        elif len(nuclei) > 1 and nuclei[0][1].casefold() == "span":
            self.report(f"units with no relation between them were joined as {UNATTACHED!r}")
        tail: list[Piece] = []
        for run in reversed(runs):
            relation = UNATTACHED if run[0][1].casefold() == "span" else run[0][1]
            tail = [self._node([*(piece for piece, _ in run), *tail], "NN", relation, place)]
        return tail[0]

    def unit(
        self, nuclei: Sequence[Child], satellites: Sequence[Child], place: str
    ) -> Piece | None:
        """Join the nuclei, and nest the satellites around them, nearest first."""
        if not nuclei and satellites:
            self.report("a satellite has no nucleus with any text, and took its place")
            nuclei, satellites = [(piece, "span") for piece, _ in satellites], []
        if not nuclei:
            return None
        # A satellite between two nuclei can only belong to one of them.
        nuclei, outer = sorted(nuclei), []
        ends = {piece.last: n for n, (piece, _) in enumerate(nuclei[:-1])}
        for piece, relation in sorted(satellites):
            if (n := ends.get(piece.first)) is None:
                outer.append((piece, relation))
                continue
            self.report("a satellite lies between its nuclei, and was attached to the earlier one")
            nuclei[n] = self._node([nuclei[n][0], piece], "NS", relation, place), nuclei[n][1]
            ends[piece.last] = n
        core = self.core = self._join(nuclei, place)
        left = [child for child in reversed(outer) if child[0] < core]
        right = [child for child in outer if child[0] > core]
        for piece, relation in right + left if self.right_first else left + right:
            core = self._node(
                sorted([piece, core]), "SN" if piece < core else "NS", relation, place
            )
        return core

    def tree(self, roots: Sequence[Piece], labels: Iterable[str] = ()) -> Tree:
        if not roots:
            raise ValueError("it holds no EDU with any text.")
        self._join([(piece, "span") for piece in roots], "the document")
        return Tree("".join(self._text).rstrip(), [*self._edus, *self._nodes], labels=labels)


class Forest:
    """A file's items, linked by the index of each one's parent."""

    def __init__(self, parents: Sequence[int | None], *, name_of: Callable[[int], str]) -> None:
        self.roots: list[int] = []
        self.children: list[list[int]] = [[] for _ in parents]
        for item, parent in enumerate(parents):
            (self.roots if parent is None else self.children[parent]).append(item)
        top_down = list(self.roots)
        for item in top_down:
            top_down.extend(self.children[item])
        if unreached := set(range(len(parents))) - set(top_down):
            item = _on_a_cycle(parents, min(unreached))
            raise ValueError(f"{name_of(item)} is its own ancestor. Break that cycle.")
        #: Every item, each after its children.
        self.bottom_up = top_down[::-1]


def _on_a_cycle(parents: Sequence[int | None], item: int) -> int:
    """Climb from an item that no root reaches, until one comes round again."""
    seen = set()
    while item not in seen and (parent := parents[item]) is not None:
        seen.add(item)
        item = parent
    return item
