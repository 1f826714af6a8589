"""The examples in the docs run, and print what the docs show."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("spacy_rst/models/*/*.md")]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pages
def test_examples(page, here, rst, capsys):
    (here / "assets").mkdir()
    shutil.copy(ROOT / "assets/sample.txt", here / "assets")
    names, printed = {}, None
    for kind, code in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8")):
        if kind == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif kind == "console":
            for line in code.splitlines():
                printed = rst(*shlex.split(line.removeprefix("$ python -m spacy rst "))).stdout
        elif kind == "text":
            assert printed == code
        else:
            assert kind == "sh"  # These train or install. test_project.py runs them in miniature.


@pages
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
