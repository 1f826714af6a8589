"""A Doc as the networks see it: its non-space tokens, and what is known of their boundaries."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from spacy.tokens import Doc, Span

from ..layers.wrapper import Passage
from ..nn.batch import PARAGRAPH, PLAIN, SENTENCE, Anchor, Gold, Marks, Parse, Split
from ..tree import Tree, Unit, spacing
from ..tree.blocks import Block
from ..tree.overlay import SPEAKER, Overlay, Signal, Tie, signal_name
from ..tree.relations import join_label, matches, split_label
from ..tree.tokens import sentence_starts


class Source:
    """Translates between one Doc's character offsets and a network's token boundaries."""

    def __init__(self, doc: Doc, *, newline_ends_paragraph: bool = False) -> None:
        self.doc, self.text = doc, doc.text
        self._positions = spacing.positions(self.text)
        extents = doc.to_array(["IDX", "LENGTH"]).astype(int).cumsum(1)
        spans = self._positions[extents]
        #: The index in the Doc of each non-space token.
        self.rows = np.flatnonzero(spans[:, 1] > spans[:, 0])
        #: Each such token's characters, (tokens, 2).
        self._extents = extents[self.rows]
        self.blocks: list[Block] = []
        #: The position of each boundary.
        self._boundaries = np.append(spans[self.rows, 0], self._positions[-1])
        self._line_breaks = 1 if newline_ends_paragraph else 2

    def __len__(self) -> int:
        return len(self.rows)

    def _boundaries_at(self, offsets: ArrayLike) -> NDArray[np.intp]:
        """The boundary at each character offset or, inside a token, the next one."""
        return self._boundaries.searchsorted(self._positions[np.array(offsets, dtype=int)])

    def _kinds(self, sentence_starts: ArrayLike) -> NDArray[np.int64]:
        kinds = np.full(len(self) + 1, PLAIN, dtype=np.int64)
        kinds[self._boundaries_at(sentence_starts)] = SENTENCE
        kinds[self._boundaries_at([0, *self._paragraph_starts(), len(self.text)])] = PARAGRAPH
        return kinds

    # Markup changes the next five.

    def _paragraph_starts(self) -> list[int]:
        return spacing.paragraph_starts(self.text, line_breaks=self._line_breaks)

    def _subtrees(self) -> list[tuple[int, int, str]]:
        """The characters of what must be a subtree, apart from given blocks, with its name."""
        return []

    def _cuts(self) -> NDArray[np.int64]:
        """The position at which two EDUs part, for each boundary."""
        return self._boundaries

    def _passage(self, marks: Marks | None = None, gold: Gold | None = None) -> Passage:
        return Passage(self.doc, self.rows, marks, gold)

    def settle(self, parse: Parse, labels: Sequence[str]) -> Parse:
        """The parse, with the labels that are known in advance."""
        return parse

    def passage(self, *, edus_key: str | None, blocks_key: str | None) -> Passage:
        """The Doc, ready to parse."""
        if not len(self):
            return self._passage()
        sentences = sentence_starts(self.doc)
        kinds = self._kinds(sentences)
        edus = None if edus_key is None else self._given_edus(edus_key)
        if edus is not None:
            kinds[~edus] = PLAIN
        depths = np.zeros_like(kinds)
        for start, end, name in self._blocks(blocks_key):
            if edus is not None and not (edus[start] and edus[end]):
                raise ValueError(
                    f"The block {name} starts or ends inside a given EDU, so it cannot be "
                    "a subtree. Split that EDU, or move the block's edge."
                )
            depths[start + 1 : end] += 1
            kinds[[start, end]] = kinds[[start, end]].clip(min=SENTENCE)
        marks = Marks(
            kinds=torch.from_numpy(kinds),
            has_sentences=bool(sentences),
            edus=None if edus is None else torch.from_numpy(edus),
            block_depths=torch.from_numpy(depths),
        )
        return self._passage(marks)

    def _spans(self, key: str, setting: str) -> list[tuple[int, int, Span]]:
        if key not in self.doc.spans:
            raise ValueError(
                f"`{setting}` is {key!r}, but this Doc has no doc.spans[{key!r}]. Set the spans "
                f"before the parser runs, or leave `{setting}` out."
            )
        spans = list(self.doc.spans[key])
        edges = self._boundaries_at([(span.start_char, span.end_char) for span in spans]).tolist()
        found = [(i, j, span) for (i, j), span in zip(edges, spans, strict=True) if i < j]
        return sorted(found, key=lambda item: (item[0], -item[1]))

    def _given_edus(self, key: str) -> NDArray[np.bool_]:
        edus = self._spans(key, "edus_key")
        for (_, end, first), (start, _, second) in pairwise(edus):
            if start < end:
                raise ValueError(
                    f"The EDUs {_show(first)} and {_show(second)} in doc.spans[{key!r}] overlap. "
                    "Put each token in one EDU only."
                )
        edges = [0, *(edge for start, end, _ in edus for edge in (start, end)), len(self)]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if start < end:
                gap = self.doc[self.rows[start] : self.rows[end - 1] + 1]
                raise ValueError(
                    f"The EDUs in doc.spans[{key!r}] do not cover {_show(gap)}. Add an EDU or "
                    "extend one: every token but space must be in one."
                )
        return np.isin(np.arange(len(self) + 1), edges)

    def _blocks(self, key: str | None) -> list[tuple[int, int, str]]:
        given = [] if key is None else self._spans(key, "blocks_key")
        blocks = [(start, end, _show(span)) for start, end, span in given]
        for start, end, name in self._subtrees():
            first, last = self._boundaries_at([start, end]).tolist()
            blocks += [(first, last, name)] * (first < last)
        blocks.sort(key=lambda block: (block[0], -block[1]))
        around: list[tuple[int, str]] = []
        for start, end, name in blocks:
            while around and around[-1][0] <= start:
                around.pop()
            if given and around and around[-1][0] < end:
                raise ValueError(
                    f"The blocks {around[-1][1]} and {name} in doc.spans[{key!r}] "
                    "cross, so they cannot both be subtrees. Nest them, or keep them apart."
                )
            around.append((end, name))
        return blocks

    def project(self, tree: Tree | None, labels: Sequence[str]) -> Passage:
        """The Doc, ready to learn from: a gold tree on these tokens, with its sentences.

        An EDU boundary inside a token moves to the token's end. A node that this empties is lost.
        """
        if tree is None:
            return self._passage()
        tree = tree.binarize()
        if tree.text != self.text:
            tree = tree.with_text(self.text)
        index = {label.casefold(): n for n, label in enumerate(labels)}
        nodes = tree.nodes()
        offsets = [(node.start_char, node.children[1].start_char, node.end_char) for node in nodes]
        gold = Gold([], [])
        for node, (start, split, end) in zip(
            nodes, self._boundaries_at(offsets).tolist(), strict=True
        ):
            label = join_label(str(node.nuclearity), str(node.relation))
            if label.casefold() not in index:
                raise ValueError(
                    f"A training tree has the label {label!r}, which the parser lacks. Call "
                    "`add_label`, or include that tree among the examples for `initialize`."
                )
            if start < split < end:
                gold.splits.append(Split(start, split, end))
                gold.labels.append(index[label.casefold()])
        gold.anchors = self._anchors(tree) if tree._overlay.ties else None
        kinds = self._kinds(tree.sentence_starts)
        edges = [0, *(node.split for node in gold.splits), len(self)]
        kinds[~np.isin(np.arange(len(kinds)), edges)] = PLAIN
        marks = Marks(torch.from_numpy(kinds), has_sentences=True)
        return self._passage(marks, gold)

    def _anchors(self, tree: Tree) -> list[Anchor]:
        pieces = [(tie, piece) for tie in tree._overlay.ties for piece in tie.signal.ranges]
        edges = self._boundaries_at([(tie.split, *piece) for tie, piece in pieces]).tolist()
        names = (signal_name(tie.signal) for tie, _ in pieces)
        return [Anchor(name, *each) for name, each in zip(names, edges, strict=True)]

    def boundaries_inside_tokens(self, tree: Tree) -> int:
        starts = spacing.positions(tree.text)[[edu.start_char for edu in tree.edus]]
        return int((~np.isin(starts, self._boundaries)).sum())

    def tree(
        self,
        parse: Parse,
        labels: Sequence[str],
        confidences: Iterable[float],
        link_confidences: Mapping[int, float],
    ) -> Tree:
        """link_confidences: by the boundary at which a link's node splits."""
        offsets = np.flatnonzero(np.diff(self._positions))
        cuts = self._cuts()
        starts, ends = offsets[cuts[:-1]].tolist(), [0, *(offsets[cuts[1:] - 1] + 1).tolist()]
        edges = [0, *sorted(node.split for node in parse.splits), len(self)]
        units = [Unit(starts[start], ends[end]) for start, end in pairwise(edges)]
        units += [
            Unit(starts[node.start], ends[node.end], *split_label(labels[label]), confidence)
            for node, label, confidence in zip(parse.splits, parse.labels, confidences, strict=True)
        ]
        sentences = [starts[edge] for edge in edges[:-1] if parse.kinds[edge] != PLAIN]
        overlay = self._overlay(parse, labels, link_confidences, starts)
        return Tree(
            self.text,
            units,
            labels=labels,
            sentence_starts=sentences,
            doc=self.doc,
            _overlay=overlay,
        )

    def _overlay(
        self,
        parse: Parse,
        labels: Sequence[str],
        link_confidences: Mapping[int, float],
        starts: list[int],
    ) -> Overlay:
        """starts: for each boundary, where an EDU would start."""
        label_at = {
            node.split: labels[n] for node, n in zip(parse.splits, parse.labels, strict=True)
        }
        ties = []
        for name, split, start, end in parse.anchors:
            nuclearity, relation = split_label(label_at[split])
            is_before = start < split if nuclearity == "NN" else nuclearity == "SN"
            is_in_source = matches(relation, "attribution") and is_before == (start < split)
            if name != SPEAKER or is_in_source:
                kind, _, subtype = name.partition("/")
                first, last = int(self._extents[start, 0]), int(self._extents[end - 1, 1])
                extent = spacing.trimmed(self.text, first, last)  # A merged token may hold space.
                signal = Signal.over(self.text, kind, subtype, [extent])
                ties.append(Tie(starts[split], is_before, signal))
        sure = {starts[split]: confidence for split, confidence in link_confidences.items()}
        return Overlay(tuple(ties), link_confidences=sure, blocks=tuple(self.blocks))


def _show(span: Span) -> str:
    return f"{span.text[:40]!r} (tokens {span.start}-{span.end})"
