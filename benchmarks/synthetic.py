"""A random encoder and a treebank of nonsense, for machines that have neither hub nor corpus."""

import random
from itertools import product
from pathlib import Path

import spacy
import torch
from spacy.tokens import DocBin

from spacy_rst import Tree, Unit
from spacy_rst.training.corpus import reference_doc
from spacy_rst.tree.overlay import Overlay, Signal, Tie

WORDS = ["".join(letters) for letters in product("bdklnprtvz", "aiou", "bkpvz")]
#: The word that opens a sentence's second EDU gives its label away.
LABELS = {"because": ("NS", "cause"), "and": ("NN", "list"), "so": ("SN", "result")}
BASE = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12}
TINY = {"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 2}


def write_encoder(folder: Path, sizes: dict[str, int]) -> Path:
    """A random BERT that has a piece for each word."""
    from transformers import AutoTokenizer, BertConfig, BertModel

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *LABELS, *WORDS]
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(pieces), num_attention_heads=12, **sizes)  # type: ignore[arg-type]
    BertModel(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(pieces))
    AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
    return folder


def make_tree(sentences: int, seed: int) -> Tree:
    """Sentences of two EDUs, each of which elaborates on the one before."""
    draw, text, units, starts = random.Random(seed), "", [], []
    ties = []
    for _ in range(sentences):
        word = draw.choice(list(LABELS))
        left, right = (" ".join(draw.choices(WORDS, k=draw.randint(4, 10))) for _ in range(2))
        start, middle = len(text), len(text) + len(left)
        text += f"{left.capitalize()} {word} {right}. "
        units += [Unit(start, middle), Unit(middle + 1, len(text) - 1)]
        units.append(Unit(start, len(text) - 1, *LABELS[word]))
        starts.append(start)
        signal = Signal.over(text, "dm", "dm", [(middle + 1, middle + 1 + len(word))])
        ties.append(Tie(middle + 1, False, signal))
    units += [Unit(start, len(text) - 1, "NS", "elaboration") for start in starts[:-1]]
    return Tree(text.strip(), units, sentence_starts=starts, _overlay=Overlay(tuple(ties)))


def write_corpus(path: Path, documents: int, sentences: int) -> Path:
    nlp = spacy.blank("en")
    docs = [reference_doc(nlp, make_tree(sentences, seed)) for seed in range(documents)]
    DocBin(docs=docs, store_user_data=True).to_disk(path)
    return path
