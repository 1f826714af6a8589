"""A tree over a plainer or messier form of its text, as people really type and transcribe."""

import re
from collections.abc import Callable
from random import Random

from ..tree import Node, Tree, spacing

Degrade = Callable[[Tree, Random], Tree]
_NAMES = ["Ann", "Bo", "Chidi", "Dana", "SPEAKER 1", "SPEAKER 2", "Q", "A", "ravi", "mei", "Host"]
_EMOJI = ["🙂", "😂", "👍", "🚀", "❤️", "🙈", "🎉", "😭", "👩‍💻", "🇧🇷", ":)", ":-("]


def rewritten(tree: Tree, rewrite: Callable[[Node], str]) -> Tree:
    """The tree with a new text for each EDU. Signals do not carry over."""
    paragraphs = set(spacing.paragraph_starts(tree.text))
    parts, starts, ends, length, last = list[str](), {}, {}, 0, 0
    for edu in tree.edus:
        text = rewrite(edu).strip() or edu.text
        gap = (
            "\n\n"
            if edu.start_char in paragraphs
            else " " * (edu.start_char > last or text != edu.text)
        )
        parts += [gap * bool(parts), text]
        starts[edu.start_char] = length = length + len(parts[-2])
        ends[edu.end_char] = length = length + len(text)
        last = edu.end_char
    units = [unit._replace(start=starts[unit.start], end=ends[unit.end]) for unit in tree.units]
    sentences = [starts[start] for start in tree.sentence_starts if start in starts]
    return Tree("".join(parts), units, labels=tree.labels, sentence_starts=sentences)


def without_capitals(tree: Tree, random: Random) -> Tree:
    return rewritten(tree, lambda edu: edu.text.lower())


def without_punctuation(tree: Tree, random: Random) -> Tree:
    """An EDU of punctuation alone stays as it is."""
    return rewritten(tree, lambda edu: " ".join(re.findall(r"\w+(?:['’]\w+)*", edu.text)))


def without_paragraphs(tree: Tree, random: Random) -> Tree:
    return tree.with_text(" ".join(tree.text.split()))


def as_transcript(tree: Tree, random: Random) -> Tree:
    return without_paragraphs(without_capitals(without_punctuation(tree, random), random), random)


def with_speakers(tree: Tree, random: Random) -> Tree:
    turns = {tree.root.start_char, *spacing.paragraph_starts(tree.text)}
    names = random.sample(_NAMES, 3)
    return rewritten(
        tree, lambda edu: f"{random.choice(names)}: " * (edu.start_char in turns) + edu.text
    )


def with_emoji_and_typos(tree: Tree, random: Random) -> Tree:
    def typed(found: re.Match[str]) -> str:
        word, draw = found[0], random.random()
        if draw < 0.04 and len(word) > 3:
            at = random.randrange(1, len(word) - 1)
            swapped = word[at + 1] + word[at] if draw < 0.02 else word[at + 1]
            return word[:at] + swapped + word[at + 2 :]
        return f"{word} {random.choice(_EMOJI)}" if draw > 0.97 else word

    return rewritten(tree, lambda edu: re.sub(r"\S+", typed, edu.text))


FORMS: dict[str, Degrade] = {
    "No capitals": without_capitals,
    "No punctuation": without_punctuation,
    "No paragraph breaks": without_paragraphs,
    "No paragraphs, capitals or punctuation": as_transcript,
    "Speakers' names": with_speakers,
    "Emoji and typos": with_emoji_and_typos,
}


def degraded(tree: Tree, random: Random) -> Tree:
    """A form at random, and sometimes two. The forms that cost a parser most come most often."""
    if random.random() < 0.2:
        tree = random.choice([with_speakers, with_emoji_and_typos])(tree, random)
        second = random.choice([without_capitals, without_paragraphs, None, None, None])
        return second(tree, random) if second else tree
    forms = [as_transcript, without_paragraphs, without_punctuation, without_capitals]
    return random.choices(forms, weights=[11, 5, 3, 1])[0](tree, random)
