"""What a summary gains by a clause: the words of it that a person's summary is likely to use.

A logistic regression rates each word by its use in the text, its sentence and its place in the
tree. `scripts/fit_summary.py` fits the weights.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from math import exp, log, log1p
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from spacy.lang.en.stop_words import STOP_WORDS

from ..tree import Node, Tree, spacing
from .claims import Sentence

WEIGHTS = Path(__file__).with_name("ranking.json")
_PERSONAL = {"i", "me", "my", "we", "us", "our", "you", "your"}
#: The last so many features come from the tree.
TREE_FEATURES = 6


@cache
def shipped_weights() -> list[float]:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))


class Ranker:
    def __init__(self, tree: Tree, sentences: Sequence[Sentence]) -> None:
        edus = tree.edus
        typed = [spacing.words(edu.text) for edu in edus]
        #: Each EDU's words, and for each of them a row of features.
        self.words = [[word.lower() for word in each] for each in typed]
        stops = tree.doc.vocab if tree.doc else None
        self.is_stop = {
            word: word in STOP_WORDS
            or (len(word) == 1 and word.isascii())
            or bool(stops and stops[word].is_stop)
            for word in {word for each in self.words for word in each}
        }
        self._places: dict[str, list[int]] = defaultdict(list)
        for n, each in enumerate(self.words):
            for word in each:
                self._places[word].append(n)
        self._capitals = Counter(w.lower() for each in typed for w in each[1:] if w[0].isupper())
        self._saliences, self._shares = [edu.salience for edu in edus], _headed_shares(tree)
        total = sum(map(len, self.words))
        of_word = {word: self._word_features(word, total) for word in self._places}
        self.rows: list[NDArray[np.float64]] = []
        for n, sentence in enumerate(sentences):
            plain, by_tree = self._sentence_features(n, sentence, edus)
            for edu in sentence.edus:
                rows = [[*of_word[w][0], *plain, *of_word[w][1], *by_tree] for w in self.words[edu]]
                self.rows.append(np.array(rows, dtype=float))

    def _word_features(self, word: str, total: int) -> tuple[list[float], list[float]]:
        places, is_stop = self._places[word], self.is_stop[word]
        tenths = len({10 * place // len(self.words) for place in places})
        common = [1, log(len(places)), log(len(places) / total), log1p(places[0]), log(tenths)]
        plain = [
            *(value * is_stop for value in common),
            *(value * (not is_stop) for value in common),
            self._capitals[word] / len(places),
            log(len(word)),
            word in _PERSONAL,
            word.isdigit(),
        ]
        most_central = max(self._saliences[place] for place in places)
        widest = max(self._shares[place] for place in places)
        return plain, [most_central * (not is_stop), log(widest) * (not is_stop)]

    def _sentence_features(
        self, n: int, sentence: Sentence, edus: list[Node]
    ) -> tuple[list[float], list[float]]:
        words = [word for edu in sentence.edus for word in self.words[edu]]
        size = max(len(words), 1)
        plain = [
            log1p(n),
            n == 0,
            log(size),
            sum(word in _PERSONAL for word in words) / size,
            sum(self.is_stop[word] for word in words) / size,
        ]
        top = max(sentence.edus, key=self._shares.__getitem__)
        is_heading = any(
            edus[edu].is_satellite and "heading" in str(edus[edu].parent.relation)  # type: ignore[union-attr]
            for edu in sentence.edus
        )
        salience, share = self._saliences[top], self._shares[top]
        return plain, [log(salience), log(share), share, is_heading]

    def repeat_features(self, word: str, count: int) -> list[float]:
        """For the `count`th use of a word in the summary. These come before a row's features."""
        return [log(count) * self.is_stop[word], log(count) * (not self.is_stop[word])]

    def rate(self, weights: Sequence[float]) -> None:
        self._repeats = weights[:2]
        self._logits: list[list[float]] = [
            (rows @ weights[2:]).tolist() if len(rows) else [] for rows in self.rows
        ]

    def gain(self, edus: Iterable[int], used: Counter[str]) -> float:
        """The words that some EDUs can be expected to add to a summary which has `used`."""
        total, own = 0.0, Counter[str]()
        for edu in edus:
            for word, logit in zip(self.words[edu], self._logits[edu], strict=True):
                own[word] += 1
                logit += self._repeats[not self.is_stop[word]] * log(used[word] + own[word])
                total += 1 / (1 + exp(-logit))
        return total


def _headed_shares(tree: Tree) -> list[float]:
    """For each EDU, the share of the text in the largest unit that it heads."""
    shares = {tree.root: 1.0}
    for node in tree.nodes():
        for child in node.children:
            own = (child.end_char - child.start_char) / (tree.root.end_char - tree.root.start_char)
            shares[child] = shares[node] if child._head == node._head else own
    return [shares[edu] for edu in tree.edus]
