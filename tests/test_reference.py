"""The reference names everything that is public, and nothing else."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from spacy.util import registry
from trees import HARVEST, build

import spacy_rst
from spacy_rst import metrics
from spacy_rst.factory import DEFAULT_CONFIG
from spacy_rst.training.scorer import score_trees

DOCS = Path(__file__).parent.parent / "docs"
REGISTERED = {
    name: kind
    for kind in registry.get_registry_names()
    for name in getattr(registry, kind).get_all()
    if name.startswith("spacy-rst.")
}


def listed(page, heading):
    """Each name in the first column of a section's tables, with its arguments as written."""
    text = (DOCS / page).read_text(encoding="utf-8")
    section = re.search(rf"(?ms)^## {heading}\n(.*?)(^## |\Z)", text)[1]
    cells = re.findall(r"(?m)^(?:\| `@\w+` (?=\| `))?\| (`[^@].*?) \|", section)
    return dict(re.findall(r"`([\w.-]+)\(?(.*?)\)?`", " ".join(cells)))


def public(thing):
    return {name for name in vars(thing) if not name.startswith("_")}


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    return [each for each in parameters if each.name != "self"]


def check_arguments(written, function):
    assert re.findall(r"(?:^|, )\*?(\w+)", written) == [each.name for each in arguments(function)]


def test_the_packages_names():
    names = listed("reference.md", "The package")
    assert set(names) == set(spacy_rst.__all__)
    for name, written in names.items():
        if inspect.isfunction(getattr(spacy_rst, name)):
            check_arguments(written, getattr(spacy_rst, name))


def test_the_settings():
    assert set(listed("reference.md", "Settings")) == set(DEFAULT_CONFIG)


TREE = build(HARVEST)


@pytest.mark.parametrize(
    ("page", "heading", "kind", "fields"),
    [
        ("reference.md", "Methods", spacy_rst.RSTParser, set()),
        ("trees.md", "Tree", spacy_rst.Tree, public(TREE)),
        ("trees.md", "Node", spacy_rst.Node, public(TREE.root)),
    ],
)
def test_the_methods(page, heading, kind, fields):
    names = listed(page, heading)
    assert set(names) == public(kind) | fields
    for name, written in names.items():
        if inspect.isfunction(getattr(kind, name, None)):
            check_arguments(written, getattr(kind, name))


def test_the_score_keys():
    keys = {*score_trees([]), *metrics.score([(TREE, TREE)])}
    assert set(listed("reference.md", "Scores")) == keys


def test_the_registered_functions_with_their_defaults():
    names = listed("reference.md", "Registered functions")
    assert set(names) == set(REGISTERED)
    for name, written in names.items():
        plain = (
            each.replace(annotation=each.empty)
            for each in arguments(registry.get(REGISTERED[name], name))
        )
        assert written.replace('"', "'") == ", ".join(map(str, plain))


def test_every_registered_name_resolves_in_a_fresh_process():
    # Importing one name registers others, so each is also looked up among the entry points.
    code = f"""
from spacy.util import registry
for name, kind in {REGISTERED}.items():
    assert getattr(registry, kind).get_entry_point(name), name
    registry.get(kind, name)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
