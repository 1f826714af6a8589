"""The package as users get it, in processes of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spacy_rst
from benchmarks.synthetic import make_tree

PARSE = """
import spacy, sys
nlp = spacy.blank("en")
nlp.add_pipe("rst_parser")
print(len(nlp("We left because it rained.")._.rst_edus), sys.modules["spacy_rst"].__file__)
"""


def python(*arguments, check=True, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stderr
    return done


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_parses_offline_and_writes_nothing(root, here, rst, source):
    if source == "git" and not (root / ".git").exists():
        pytest.skip("needs a git checkout")
    requirement = f"git+{root.as_uri()}"
    if source == "wheel":
        shutil.copytree(root / "spacy_rst", here / "source/spacy_rst")
        shutil.copytree(root / "configs", here / "source/configs")
        for name in ("setup.py", "setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(root / name, here / "source")
        python("-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "source")
        (requirement,) = here.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "-t", "site", requirement)
    assert len(list(here.glob("site/spacy_rst/models/*/README.md"))) == 5

    hub_cache = rst("download").stdout.partition("models--")[0]
    (here / "home").mkdir(mode=0o555)
    offline = {"HOME": str(here / "home"), "HF_HUB_CACHE": hub_cache, "HF_HUB_OFFLINE": "1"}
    found = python("-c", PARSE, PYTHONPATH=str(here / "site"), **offline).stdout
    assert found.split() == ["2", str(here / "site/spacy_rst/__init__.py")]
    assert not list((here / "home").iterdir())

    if source == "wheel":  # It also trains, with no clone in sight.
        shutil.rmtree("source")
        for n in range(12):
            spacy_rst.write(make_tree(2, n), f"trees/{n}.json")
        train = "-m spacy rst train trees mine --start en-fast --epochs 1"
        python(*train.split(), PYTHONPATH=str(here / "site"))
        assert (
            "NS:cause"
            in json.loads(Path("mine/model-best/rst_parser/config.json").read_text())["labels"]
        )
        mine = PARSE.replace('"rst_parser"', '"rst_parser", config={"pretrained": "mine"}')
        assert python("-c", mine, PYTHONPATH=str(here / "site")).stdout == found


def test_an_unreachable_hub_names_the_way_out(here):
    error = python("-c", PARSE, check=False, HF_HUB_CACHE=str(here), HF_HUB_OFFLINE="1").stderr
    assert "roberta-base is not on this machine" in error and "spacy rst download" in error


def test_the_tree_and_the_formats_need_neither_spacy_nor_torch():
    code = "import sys, spacy_rst; print({'spacy', 'torch'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"
