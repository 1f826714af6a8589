"""A tokenizer that lets one complete config serve every language."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.util import registry


@registry.tokenizers("spacy-rst.LanguageTokenizer.v1")
def create_tokenizer() -> Callable[[Language], Any]:
    """The tokenizer of `spacy.blank`. "spacy.Tokenizer.v1" would cut Chinese at its spaces."""
    return lambda nlp: registry.resolve({"make": nlp.default_config["nlp"]["tokenizer"]})["make"](
        nlp
    )
