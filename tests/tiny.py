"""Tiny pipelines to train."""

import spacy
from thinc.api import fix_random_seed
from trees import build

from spacy_rst.training.corpus import make_example, reference_doc

SMALL = {"width": 32, "hidden": 16, "pointer_width": 16, "label_width": 8, "dropout": 0.0}


def shrink(block, encoder):
    """Make every network and transformer in a config tiny."""
    if "name" in block:
        block["name"] = str(encoder)
    if "revision" in block:
        block.update(revision=None, layers=[1, 2])
        block.update({"adapt_from": 2} if "adapt_from" in block else {})
    elif "@architectures" in block:
        block.update({key: size for key, size in SMALL.items() if key in block})
    for child in block.values():
        if isinstance(child, dict):
            shrink(child, encoder)


def learner(encoder, architecture="Pointer", adapter_rank=0, adapt_from=1, **model):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    encoder = {
        "name": str(encoder),
        "revision": None,
        "layers": [1, 2],
        "adapter_rank": adapter_rank,
        "adapt_from": adapt_from,
    }
    encoder["@architectures"] = "spacy-rst.FrozenTransformer.v1"
    model = {"@architectures": f"spacy-rst.{architecture}.v1", "encoder": encoder, **model}
    nlp.add_pipe("rst_parser", config={"pretrained": None, "model": model})
    return nlp


def examples_of(nlp, shapes):
    return [make_example(nlp, reference_doc(nlp, build(s, sentences=True))) for s in shapes]
