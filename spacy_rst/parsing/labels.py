"""A parser's labels, and moving trained weights from one set of labels to another."""

from collections.abc import Iterable, Sequence

from ..nn.network import Network
from ..tree import Tree
from ..tree.relations import join_label


def collect_labels(trees: Iterable[Tree]) -> list[str]:
    """The labels that some trees use. Of spellings that differ in letter case, one is kept."""
    used = (join_label(n, r) for tree in trees for _, _, n, r, _ in tree.units if n and r)
    return distinct(sorted(set(used)))


def adapt_labels(known: Sequence[str], needed: Sequence[str]) -> list[str]:
    """Extend the known labels if a treebank mostly shares them, and otherwise replace them."""
    shared = {label.casefold() for label in known} & {label.casefold() for label in needed}
    return distinct([*known, *needed]) if 2 * len(shared) > len(needed) else list(needed)


def distinct(labels: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    for label in labels:
        first.setdefault(label.casefold(), label)
    return list(first.values())


def carry_weights(old: Network, new: Network) -> None:
    """Copy every weight. The rows of labels that `old` lacks keep their fresh values."""
    state, fresh = old.state_dict(), new.state_dict()
    for parameter, names in new.named_rows.items():
        rows = dict(zip(old.named_rows[parameter], state[parameter], strict=True))
        state[parameter] = fresh[parameter].clone()
        for n, name in enumerate(names):
            if name in rows:
                state[parameter][n] = rows[name]
    new.load_state_dict(state)
