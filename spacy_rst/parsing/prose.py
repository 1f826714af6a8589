"""A Doc with markup, as the networks see it: its prose alone, and a word for each atomic block."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from ..layers.wrapper import Passage
from ..markup import Markup
from ..nn.batch import Gold, Marks, Parse
from ..tree import blocks
from ..tree.blocks import Block
from .source import Source

HEADING_LABEL = "sn:organization-heading"
#: About as sure as a trained network ever is of a label.
HEADING_LOG_PROB = -0.05
#: What the encoder reads in place of an atomic block.
_STAND_INS = {label: f"[{label.capitalize()}]" for label in blocks.ATOMIC} | {"other": "[Notes]"}


class ProseSource(Source):
    """Its tokens are those of the Doc that hold any prose. Marks join the EDU next to them."""

    def __init__(self, doc: Doc, markup: Markup, *, reads_words: bool) -> None:
        """reads_words: whether the encoder can take another Doc. A listener has read this one."""
        super().__init__(doc)
        self.blocks, self._reads_words = markup.blocks, reads_words
        is_prose = np.zeros(len(self.text), dtype=bool)
        for start, end in markup.prose:
            is_prose[start:end] = True
        is_prose &= np.diff(self._positions) > 0
        atomic = [block for block in self.blocks if block.label in blocks.ATOMIC]
        if not is_prose.any() and not atomic and len(self.rows):  # Marks alone are one EDU.
            atomic = [Block(len(self.text) - len(self.text.lstrip()), len(self.text), blocks.OTHER)]
        is_prose[[block.start for block in atomic]] = True

        at = np.flatnonzero(is_prose)
        token_starts = doc.to_array("IDX").astype(int)
        self.rows, firsts = np.unique(token_starts.searchsorted(at, "right") - 1, return_index=True)
        stand_ins = {block.start: _STAND_INS[block.label] for block in atomic}
        pieces = np.split(at, firsts[1:]) if len(at) else []
        self._words = [
            stand_ins.get(int(piece[0])) or "".join(self.text[n] for n in piece.tolist())
            for piece in pieces
        ]
        self._extents = np.array([(p[0], p[-1] + 1) for p in pieces], dtype=int).reshape(-1, 2)
        self._boundaries = self._positions[[*self._extents[:, 0], len(self.text)]]

    def _paragraph_starts(self) -> list[int]:
        return [edge for block in self.blocks for edge in block[:2]]

    def _subtrees(self) -> list[tuple[int, int, str]]:
        chosen = [block for block in self.blocks if block.label != blocks.TEXT]
        return [
            (start, end, f"{label} {self.text[start : min(end, start + 40)]!r}")
            for start, end, label, _ in chosen
        ]

    def _cuts(self) -> NDArray[np.int64]:
        """Between two words, a cut lies where a block starts, or else at the first space."""
        token_starts = self.doc.to_array("IDX").astype(int)
        spaces = np.append(np.flatnonzero(np.diff(self._positions) == 0), len(self.text))
        after_last = spaces[spaces.searchsorted(self._extents[:-1, 1])]
        cuts = np.array([0, *np.minimum(after_last, token_starts[self.rows[1:]]), len(self.text)])
        edges = self._boundaries_at([block[:2] for block in self.blocks]).reshape(-1, 2).tolist()
        # Of the blocks that start before a word, the outermost decides.
        for block, (first, last) in zip(self.blocks[::-1], edges[::-1], strict=True):
            if 0 < first < last:
                cuts[first] = block.start
        return self._positions[cuts]

    def _passage(self, marks: Marks | None = None, gold: Gold | None = None) -> Passage:
        if not self._reads_words or not len(self):
            return super()._passage(marks, gold)
        starts, ends = self._extents[1:, 0], self._extents[:-1, 1]
        has_space = self._positions[starts] - self._positions[ends] < starts - ends
        doc = Doc(self.doc.vocab, words=self._words, spaces=[*has_space.tolist(), False])
        return Passage(doc, np.arange(len(self)), marks, gold)

    def settle(self, parse: Parse, labels: Sequence[str]) -> Parse:
        """A heading is the satellite of its section's body, whatever the network thinks."""
        folded = [label.casefold() for label in labels]
        if HEADING_LABEL not in folded:
            return parse
        chosen = [block[:2] for block in self.blocks if block.label == blocks.HEADING]
        headings = set(map(tuple, self._boundaries_at(chosen).tolist()))
        chosen = [block[:2] for block in self.blocks if block.label == blocks.BODY]
        bodies = set(map(tuple, self._boundaries_at(chosen).tolist()))
        found, log_probs = list(parse.labels), list(parse.label_log_probs)
        for n, node in enumerate(parse.splits):
            if node[:2] in headings and node[1:] in bodies:
                found[n], log_probs[n] = folded.index(HEADING_LABEL), HEADING_LOG_PROB
        return replace(parse, labels=found, label_log_probs=log_probs)
