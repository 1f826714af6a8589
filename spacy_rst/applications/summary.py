"""Extractive summaries: the claims that gain the most for their length, each with its limits."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence

from spacy.tokens import Span

from ..tree import Tree
from ..tree.tokens import count_tokens, doc_of, own_tokens
from .claims import find_sentences
from .ranking import Ranker, shipped_weights

#: Counts toward each choice's length, in words, so that scraps do not win by being short.
OVERHEAD = 5
#: A choice is rated by at most so many of the sentences that it brings along.
RATED = 50


def summarize(
    tree: Tree,
    *,
    max_tokens: int,
    sentences: bool,
    length: Callable[[str], int] | None,
    weights: Sequence[float] | None = None,
) -> list[Span]:
    if max_tokens < 0:
        raise ValueError(f"`max_tokens` must be at least 0, not {max_tokens}.")
    if sentences and not tree.sentence_starts:
        raise ValueError("This tree has no sentences, as most files have none. Summarise by EDUs.")
    found, edus, doc = find_sentences(tree), tree.edus, doc_of(tree)
    ranker = Ranker(tree, found)
    ranker.rate(weights or shipped_weights())

    # A sentence's span is filed under its first EDU.
    spans: dict[int, Span] = {}
    for sentence in found:
        for group in [sentence.edus] if sentences else [[n] for n in sentence.edus]:
            spans[group[0]] = own_tokens(doc, edus[group[0]].start_char, edus[group[-1]].end_char)
    costs = {n: _cost(span, length) for n, span in spans.items()}
    room = max_tokens + (max(length(" x") - length("x"), 0) if length else 0)
    taken, entered, used = set[int](), set[int](), Counter[str]()

    def closure(n: int, whole: bool, most: int) -> tuple[set[int], list[int], int]:
        """The sentences, EDUs and cost that a choice brings along. It gives up past the budget."""
        seen, waiting, added, cost = {n}, [n], list[int](), 0
        while waiting and cost <= room and len(seen) <= most:
            sentence = found[at := waiting.pop()]
            own = sentence.edus if sentences or (whole and at == n) else sentence.core
            new = [edu for edu in own if edu not in taken]
            added += new
            cost += sum(costs.get(edu, 0) for edu in new)
            waiting += sentence.needs - seen - entered
            seen |= sentence.needs
        return seen, added, cost

    def worth(added: list[int]) -> float:
        return ranker.gain(added, used) / (sum(len(ranker.words[n]) for n in added) + OVERHEAD)

    # A choice's worth seldom rises, so only the best one is rated again after each pick.
    queue = [
        (float("-inf"), n, whole)
        for n, sentence in enumerate(found)
        for whole in sorted({True, len(sentence.core) == len(sentence.edus)})
        if sentence.is_prose
    ]
    while queue:
        _, n, whole = heapq.heappop(queue)
        _, added, cost = closure(n, whole, RATED)
        if not added or cost > room:
            continue
        if (entry := (-worth(added), n, whole)) > (queue[0] if queue else entry):
            heapq.heappush(queue, entry)
            continue
        seen, added, cost = closure(n, whole, len(found))
        if cost > room:
            continue
        room -= cost
        taken.update(added)
        entered |= seen
        used.update(word for edu in added for word in ranker.words[edu])
    return [span for n, span in spans.items() if n in taken and len(span)]


def _cost(span: Span, length: Callable[[str], int] | None) -> int:
    """With `length`, the space that joins a span to the one before counts too."""
    return max(length(span.text), length(f" {span.text}")) if length else count_tokens(span)
