"""The examples in the docs run, and print what the docs show."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
import spacy
import srsly
import typer
from typer.main import get_command

import spacy_rst.cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("spacy_rst/models/*/*.md")]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"))


def having(*kinds):
    chosen = [page for page in PAGES if any(kind in kinds for kind, _ in blocks(page))]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


@having("python", "console", "text")
def test_examples(page, here, rst, capsys):
    shutil.copytree(ROOT / "assets", here / "assets", ignore=shutil.ignore_patterns("gum"))
    names, printed = {}, None
    for kind, code in blocks(page):
        if kind == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif kind == "console":
            for line in code.splitlines():
                printed = rst(*shlex.split(line.removeprefix("$ python -m spacy rst "))).stdout
        elif kind == "text":
            assert printed == code
        else:
            assert kind == "sh"


@having("sh")
def test_long_commands_name_what_exists(page):
    """These train, time or install. Other tests run them in miniature."""
    script = "".join(code for kind, code in blocks(page) if kind == "sh").replace("\\\n", "")
    for line in script.splitlines():
        match shlex.split(line, comments=True):
            case ["python", "-m", "spacy", "project", "run", name, *options]:
                project = srsly.read_yaml(ROOT / "project.yml")
                assert name in [*project["workflows"], *(c["name"] for c in project["commands"])]
                assert set(re.findall(r"--vars\.(\w+)", line)) <= set(project["vars"])
            case ["python", "-m", "spacy", "rst", name, *options]:
                check_options(get_command(spacy_rst.cli.app).commands[name], options)
            case ["python", "-m", "spacy", "train", config, *options]:
                overrides = {name[2:]: "" for name in options if name.startswith("--paths")}
                assert spacy.util.load_config(ROOT / config, overrides=overrides)
            case ["python", "-m", module, *options]:
                program = typer.Typer()
                program.command()(importlib.import_module(module).main)
                check_options(get_command(program), options)
            case ["make", target]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
            case words:
                assert words[:2] == ["pip", "install"]


def check_options(command, words):
    known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    assert {word for word in words if word.startswith("--")} <= known


@pages
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
