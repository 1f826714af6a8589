"""What a summary may take by itself without changing the text's meaning.

A parser's labels are often wrong, so a sentence stays whole unless both the tree and the wording
say that a clause is an aside. Between sentences, the tree says what limits what.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import pairwise

from ..tree import Node, Tree, spacing
from ..tree.blocks import ATOMIC, LIST, QUOTE
from ..tree.relations import is_same_unit
from .links import all_links

# These match GUM's relations, and those of other treebanks.
_GOVERNS = re.compile("attribution|condition|contingency|unless|hypothetical", re.I)
_NARROWS = re.compile("circumstance|temporal|attribute", re.I)
_IS_REJECTED = re.compile("antithesis", re.I)

_ASIDE = re.compile(r"(?i)(?:because|(?:al|even )?though|despite|whereas|so|who|whose|which)\b")
_NOT = re.compile(r"(?i)n['’]t\b|\b(?:not|never)\b")
_LIMIT = re.compile(
    r"(?i)n['’]t\b|\b(?:if|unless|until|only|except|provided|providing|assuming|long as|far as|"
    r"so that|when|whenever|while|before|after|once|not|no|never|none|nobody|neither|without|"
    r"but|must|should|needs?|alone|just|according|"
    r"(?:avoid|sa[iy]|claim|alleg|den[iy]|doubt|disput|report|fals|wrong|untrue|myth)\w*)\b"
)
#: A sentence that takes back or narrows the one before it.
_AFTERTHOUGHT = re.compile(
    r"(?i)\W*(?:(?:but|and|however|yet),? )?(?:only (?:if|when|in|for|on)|unless|except|provided|"
    r"as long as|or so|(?:that|this|these|it)(?: \w+){0,3} (?:only|unless|except)|"
    r"(?:that|this|it)(?: \w+)?(?: is| was|['’]s)(?:n['’]t| not| never| simply)? "
    r"(?:true|so|the case|false|untrue|wrong|nonsense|a myth|a lie))\b"
)
_SUPPOSITION = re.compile(
    r"(?i)\W*(?:(?:now|let['’]s|let us) )?(?:suppose|imagine|assume|pretend|what if)\b"
)
_BULLET = re.compile(r"[-*+•>]|\w{1,2}[.)]\s")
_CLOSED = re.compile(r"[.!?…。！？][\W_]*$")
#: A bullet, a number or a mark by itself.
_STRAY = re.compile(r"[\W_]*+(?:[\d.]++|[ivxIVX]++|[a-zA-Z])?[\W_]*+")


@dataclass
class Sentence:
    #: Indices into the tree's EDUs.
    edus: range
    #: Those that cannot be left out.
    core: list[int]
    #: The sentences whose core has to come with this one's.
    needs: set[int] = field(default_factory=set)
    is_prose: bool = True


def find_sentences(tree: Tree) -> list[Sentence]:
    edus, paragraphs = tree.edus, set(spacing.paragraph_starts(tree.text))
    firsts = _firsts(tree, edus, paragraphs)
    ranges = [range(*pair) for pair in pairwise([*firsts, len(edus)])]
    number = [n for n, each in enumerate(ranges) for _ in each]
    asides = set[int]()
    for node in tree.nodes():
        span = node._edu_range
        if (
            node.satellite
            and number[span[0]] == number[span[-1]]
            and _is_aside(node, edus, ranges[number[span[0]]])
        ):
            asides.update(node.satellite._edu_range)
    atomic = {tree.edu_at(block.start) for block in tree._overlay.blocks if block.label in ATOMIC}
    sentences: list[Sentence] = []
    for each in ranges:
        text = tree.text[edus[each[0]].start_char : edus[each[-1]].end_char]
        is_prose = not _STRAY.fullmatch(text) and edus[each[0]] not in atomic
        if sentences and _AFTERTHOUGHT.match(text):
            sentences[-1].needs.add(len(sentences))
        sentences.append(Sentence(each, [n for n in each if n not in asides], is_prose=is_prose))
    _add_needs(tree, sentences, number)
    _add_lead_ins(tree, sentences, edus, paragraphs)
    return sentences


def _firsts(tree: Tree, edus: list[Node], paragraph_starts: set[int]) -> list[int]:
    """The EDUs that start sentences. A comma or a colon ends none, whatever the parser says."""
    starts = [edu.start_char for edu in edus]
    paragraphs = {bisect_left(starts, at) for at in paragraph_starts}
    if tree.sentence_starts:
        found = {bisect_left(starts, at) for at in tree.sentence_starts}
    else:
        closed = {n for n, edu in enumerate(edus, 1) if _CLOSED.search(edu.text[-10:])}
        found = closed | paragraphs if closed else set(range(len(edus)))
    atomic = [block for block in tree._overlay.blocks if block.label in ATOMIC]
    apart = {bisect_right(starts, block.start) - k for block in atomic for k in (0, 1)}
    kept = {
        n for n in found if n in paragraphs or not edus[n - 1].text.endswith(tuple(",;:—–，；："))
    }
    return sorted({0, *kept, *apart} - {len(edus)})


def _is_aside(node: Node, edus: list[Node], sentence: range) -> bool:
    """Whether commas set a satellite off, and its words open a reason or a remark with no limit."""
    assert node.satellite is not None
    span, text = node.satellite._edu_range, node.satellite.text
    is_last = span[-1] == sentence[-1]
    is_set_off = span[0] == sentence[0] or edus[span[0] - 1].text.endswith(",")
    is_set_off &= is_last or text.endswith(",")
    limits = _GOVERNS.search(str(node.relation)) or _IS_REJECTED.search(str(node.relation))
    # At a sentence's end, "which" may pass a verdict on all of it, and "though" may narrow it.
    opening = text.lower().partition(" ")[0]
    may_judge = (is_last and opening == "which") or (
        span[0] > sentence[0] and "though" in text[:12]
    )
    # In "he did not go, because it rained, but because...", the reason is what is denied.
    if opening == "because" and not is_last and _NOT.search(node.nuclei[0].text):
        return False
    return (
        is_set_off and bool(_ASIDE.match(text)) and not (limits or may_judge or _LIMIT.search(text))
    )


def _add_needs(tree: Tree, sentences: list[Sentence], number: list[int]) -> None:
    def head(unit: Node) -> int:
        return number[unit._head._edu_range[0]]

    governed, nearest = list[tuple[Node, Node]](), [-1] * len(sentences)
    for node in tree.binarize().nodes():
        left, right = node.children
        relation, satellite, nucleus = str(node.relation), node.satellite, node.nuclei[0]
        if is_same_unit(relation) or _GOVERNS.search(relation) or _NARROWS.search(relation):
            sentences[head(left)].needs.add(head(right))
            sentences[head(right)].needs.add(head(left))
        is_warning = (
            "heading" in relation.lower() and satellite and _LIMIT.search(satellite._head.text)
        )
        if satellite and (_GOVERNS.search(relation) or is_warning):
            governed.append((nucleus, satellite))
        elif satellite and _IS_REJECTED.search(relation):
            governed.append((satellite, nucleus))
    attributions = (link.roles for link in all_links(tree) if link.kind == "attribution")
    governed += [(roles["content"], roles["source"]) for roles in attributions]
    # A sentence needs the nearest limit above it, which in turn needs the next.
    for unit, limit in sorted(governed, key=lambda pair: -len(pair[0]._edu_range)):
        first, last = number[unit._edu_range[0]], number[unit._edu_range[-1]] + 1
        if head(limit) not in range(first, last) or last - first > 1:
            if nearest[head(limit)] >= 0:
                sentences[head(limit)].needs.add(nearest[head(limit)])
            nearest[first:last] = [head(limit)] * (last - first)
    for sentence, limit_at in zip(sentences, nearest, strict=True):
        sentence.needs |= {limit_at} - {-1}


def _add_lead_ins(
    tree: Tree, sentences: list[Sentence], edus: list[Node], paragraphs: set[int]
) -> None:
    """A colon or a warning title governs what follows it, and "Suppose" its own paragraph."""
    groups = [block for block in tree._overlay.blocks if block.label in (LIST, QUOTE)]
    end_of = {block.start: block.end for block in reversed(groups)}
    #: The open lead-ins, each with the offset that it reaches at least.
    leads: list[tuple[int, int]] = []
    for n, sentence in enumerate(sentences):
        first, last = edus[sentence.edus[0]], edus[sentence.edus[-1]]
        is_apart = first.start_char in paragraphs and not _BULLET.match(first.text)
        while leads and is_apart and first.start_char >= leads[-1][1]:
            leads.pop()
        if leads:
            sentence.needs.add(leads[-1][0])
        if n + 1 == len(sentences):
            return
        following = edus[sentences[n + 1].edus[0]]
        is_title = (is_apart or n == 0) and following.start_char in paragraphs
        is_warning = is_title and _LIMIT.search(first.text) and not _CLOSED.search(last.text[-10:])
        if last.text.rstrip("*_").endswith(":") or (is_warning and sentence.is_prose):
            sentence.needs.add(n + 1)
            leads.append((n, end_of.get(following.start_char, following.end_char)))
        elif _SUPPOSITION.match(first.text):
            leads.append((n, last.end_char))
