"""Trees for the tests: a notation, a tiny treebank, and generated ones."""

from hypothesis import strategies as st

from spacy_rst import Tree
from spacy_rst.tree import Unit


def build(shape, *, sentences=False):
    """A tree from nested tuples such as ("NS:cause", "It fell", "because it rained.")."""
    parts, units = [], []

    def add(item):
        start = sum(map(len, parts))
        if isinstance(item, str):
            parts.append(item if item.endswith("\n") else f"{item} ")
            units.append(Unit(start, start + len(item.rstrip())))
        else:
            for child in item[1:]:
                add(child)
            units.append(Unit(start, units[-1].end, *item[0].split(":", 1)))

    add(shape)
    text = "".join(parts).rstrip()
    starts = [u.start for u in units if not u.relation and text[u.start].isupper() and sentences]
    return Tree(text, units, sentence_starts=starts)


def shape(tree):
    """The inverse of `build`, with the spacing of each EDU normalised."""

    def of(node):
        if node.is_edu:
            return " ".join(node.text.split())
        return (f"{node.nuclearity}:{node.relation}", *map(of, node.children))

    return of(tree.root)


def erst(tree):
    """The signals with their relations, and the secondary edges with their ends' first words."""
    return {(node.relation, s.type, s.text) for node in tree.nodes() for s in node.signals} | {
        (
            e.relation,
            e.source.text.split()[0],
            e.target.text.split()[0],
            *(s.text for s in e.signals),
        )
        for e in tree.secondary_edges
    }


def chain(edus):
    """A right-branching tree, as deep as it is long."""
    text = " ".join(f"w{n:05}" for n in range(edus))
    leaves = [Unit(7 * n, 7 * n + 6) for n in range(edus)]
    nodes = [Unit(7 * n, len(text), "NS", "elaboration") for n in range(edus - 1)]
    return Tree(text, leaves + nodes)


HARVEST = (
    "NS:elaboration",
    (
        "SN:concession",
        "Although it rained,",
        ("NS:cause", "the harvest was good", "because we sowed early."),
    ),
    ("NN:list", "The barns are full,", "the mill is busy", "and prices are low."),
)
TREEBANK = {
    "harvest": HARVEST,
    "ferry": (
        "NS:elaboration",
        ("NS:cause", "The ferry stayed in port", "because the wind rose.\n\n"),
        ("SN:concession", "Although we waited,", "nobody came."),
    ),
    "kitchen": (
        "NN:list",
        ("NS:cause", "The bread burned", "because the oven was hot."),
        ("SN:concession", "Although it was late,", "we baked again."),
    ),
}

RELATIONS = st.sampled_from(["cause", "list", "Same-Unit", "a&b <c>", "évidence", 'say "so"'])
AWKWARD = [
    "&",
    "&amp;",
    "<b>",
    '"',
    "'",
    "(",
    ")",
    "]]>",
    "#",
    "_",
    "=1",
    "中文",
    "سلام",
    "🙂",
    "\\",
]
LETTERS = st.characters(categories=["L", "N", "P", "S", "M"], exclude_characters="!<")
WORDS = st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=4)
EDUS = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)


def _nodes(children):
    mono = st.tuples(st.sampled_from(["NS", "SN"]), RELATIONS, st.tuples(children, children))
    multi = st.tuples(st.just("NN"), RELATIONS, st.lists(children, min_size=2, max_size=4))
    return (mono | multi).map(lambda node: (f"{node[0]}:{node[1]}", *node[2]))


trees = st.recursive(EDUS, _nodes, max_leaves=12).map(build)
