"""A hint for a text that is not in the pipeline's language."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

import spacy

#: Languages in the Latin script that a text is compared with.
LATIN = ("en", "de", "es", "fr", "it", "nl", "pt")
SAMPLE, MIN_WORDS = 3000, 8


def language_hint(text: str, lang: str) -> str | None:
    words = re.findall(r"[^\W\d_]+", text[:SAMPLE].lower())
    if not words or not _stop_words(lang):
        return None
    scripts = _scripts(words)
    foreign = Counter({s: n for s, n in scripts.items() if s not in _own_scripts(lang)})
    if 4 * foreign.total() > scripts.total():
        script = foreign.most_common(1)[0][0].title().replace("Cjk", "CJK")
        return f"much of it is in the {script} script, but it was read as {lang!r}; see --lang"

    def share(language: str) -> float:
        return sum(word in _stop_words(language) for word in words) / len(words)

    if len(words) >= MIN_WORDS and share(lang) < 0.25:
        best = max(LATIN, key=share)
        if share(best) > max(0.3, 2 * share(lang)):
            return f"it was read as {lang!r}, but looks like {best!r}; pass --lang {best}"
    return None


@cache
def _stop_words(lang: str) -> set[str]:
    return spacy.util.get_lang_class(lang).Defaults.stop_words


@cache
def _own_scripts(lang: str) -> set[str]:
    """Names and code bring Latin letters into every language."""
    scripts = {"LATIN", *_scripts(_stop_words(lang))}
    return scripts | ({"CJK", "KATAKANA"} if "HIRAGANA" in scripts else set())


def _scripts(words: Iterable[str]) -> Counter[str]:
    letters = (letter for word in words for letter in word if letter.isalpha())
    return Counter(re.split("[ -]", unicodedata.name(letter, "Unknown"))[0] for letter in letters)
