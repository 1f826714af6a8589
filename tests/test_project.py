"""The workflows of project.yml, on a copy of the project."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import spacy
import srsly
import torch
from spacy.tokens import DocBin
from tiny import examples_of, learner, shrink
from trees import TREEBANK, build
from typer.main import get_command
from weasel.util import load_project_config

import spacy_rst
import spacy_rst.cli
from scripts import experiments, first_pointer, transplant
from scripts.runs import ROWS, RUNS
from spacy_rst.layers.packing import pack, unpack

DIS = """( Root (span 1 3)
  ( Nucleus (span 1 2) (rel2par span)
    ( Nucleus (leaf 1) (rel2par span) (text _!Acme (a maker of anvils) fell_!) )
    ( Satellite (leaf 2) (rel2par consequence-s-e) (text _!after sales slowed.<P>_!) )
  )//TT_ERR
  ( Satellite (leaf 3) (rel2par elaboration-additional) (text _!It will cut prices.<P>_!) )
)
"""
RAW = "Acme (a maker of anvils) fell after sales slowed.\n\nIt will cut prices.\n"


@pytest.fixture
def step(rst):
    """Run a line of a project's script in this process, which has imported everything."""

    def run(command, capture=False):
        python, flag, module, *arguments = command
        assert Path(python).name.startswith("python") and flag == "-m"
        if [module, *arguments[:1]] == ["spacy", "rst"]:
            rst(*arguments[1:])
        else:
            with patch.object(sys, "argv", [module, *arguments]), pytest.raises(SystemExit) as end:
                runpy.run_path(module.replace(".", "/") + ".py", run_name="__main__")
            assert not end.value.code

    return run


@pytest.fixture
def project(root, here, tiny_encoder, spacy_cli, step, monkeypatch):
    monkeypatch.setattr("weasel.cli.run.run_command", step)
    for name in ("configs", "scripts"):
        shutil.copytree(root / name, here / name)
    shutil.copy(root / "project.yml", here)

    def run(command, apart=False, **variables):
        if "start" not in variables:
            variables |= {"encoder": tiny_encoder, "layers": "1,2"}
        options = [f"--vars.{name}={value}" for name, value in {"epochs": 1, **variables}.items()]
        arguments = ["project", "run", command, ".", *options]
        if apart:
            subprocess.run([sys.executable, "-m", "spacy", *arguments], check=True)
        else:
            spacy_cli(*arguments)

    return run


def saved(folder):
    return json.loads((folder / "model-best/rst_parser/config.json").read_text())


def test_train_fetches_gum_and_a_second_run_keeps_the_first_model(project, here):
    gum, shapes = here / "origin", {**TREEBANK, "odd": ("NS:unseen", "It is", "new.")}
    for name, item in shapes.items():
        tree = build(item)
        spacy_rst.write(tree.with_text(" ".join(tree.text.split())), gum / f"rst/rstweb/{name}.rs4")
    (gum / "splits.md").write_text(
        "## train\n* harvest\n* ferry\n## dev\n* odd\n## test\n* kitchen\n## test2\n* absent\n"
    )
    git = ["git", "-C", gum, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init -q", "add .", "commit -qm GUM", "tag V11.1.0"):
        subprocess.run([*git, *step.split()], check=True)

    project("train", gum_repo=gum)
    assert json.loads((here / "training/en/test.json").read_text())["documents"] == 1
    assert len(list((here / "cache").iterdir())) == 3
    first = saved(here / "training/en")
    assert first["calibration"] and "NS:unseen" not in first["labels"]

    project("fit", start="training/en")
    assert saved(here / "training/en.1") == first
    project("export", apart=True)
    exported = json.loads((here / "spacy_rst/models/en/config.json").read_text())
    assert exported["model"] == first["model"]


def test_fit_best(project, here, tiny_corpus):
    shutil.copytree(tiny_corpus, here / "corpus/en")
    project("fit-best", width=32)
    model = saved(here / "training/en")["model"]
    assert model["width"] == 32
    assert model["heads"] > 1 and model["encoder"]["adapter_rank"] > 0
    assert not list(here.glob("training/*/*.checkpoint"))


def test_a_transplanted_model_parses_as_before(root, here, tiny_corpus, tiny_encoder, monkeypatch):
    nlp = learner(tiny_encoder, width=32, heads=2)
    nlp.initialize(lambda: examples_of(nlp, TREEBANK.values()))
    nlp.to_disk("old")
    config = spacy.util.load_config(root / "configs/large.cfg")
    shrink(config["components"], tiny_encoder)
    config.to_disk("large.cfg", interpolate=False)
    monkeypatch.setattr(transplant, "RIDGE", 1e-4)
    transplant.main("old", tiny_corpus, here / "new", config="large.cfg", every=1)
    new = spacy.blank("en")
    new.add_pipe("rst_parser", config={"pretrained": "new"})
    text = build(TREEBANK["harvest"]).text
    assert new(text)._.rst_tree == nlp(text)._.rst_tree
    assert json.loads((here / "new/config.json").read_text())["model"]["encoder"]["adapt_from"] == 2


def test_the_first_pointer_is_kept(here, tiny_encoder):
    nlp = learner(tiny_encoder, width=32, heads=2)
    nlp.initialize(lambda: examples_of(nlp, TREEBANK.values()))
    nlp.to_disk("two")
    first_pointer.main("two", here / "one")
    kept = spacy.blank("en").add_pipe("rst_parser", config={"pretrained": "one"}).load()
    first = nlp.get_pipe("rst_parser").load().heads[0]
    torch.testing.assert_close(kept.state_dict(), first.state_dict())
    with pytest.raises(ValueError, match="no ensemble"):
        first_pointer.main("one", here / "none")


@pytest.mark.parametrize("model", ["en", "en-large", "en-fast", "en-tiny"])
def test_each_step_toward_a_shipped_model_starts_from_an_earlier_one(root, model):
    config, made = load_project_config(root), ["en-large"]
    scripts = {command["name"]: command["script"] for command in config["commands"]}
    for line in (line for name in config["workflows"][model][2:] for line in scripts[name]):
        words = shlex.split(line.replace("/model-best/rst_parser", ""))[3:]
        if words[1] in ("train", "distill"):
            command = get_command(spacy_rst.cli.app).commands[words[1]]
            given = command.make_context(words[1], words[2:]).params
            needs, output = {given["start"], given.get("teacher", "")} - {""}, given["output"]
        else:
            *needs, output = (word for word in words if word.startswith("training/"))
        assert set(needs) <= set(made), line
        made.append(Path(output).as_posix())
    assert made[-1] == f"training/{model}"


def test_a_folded_regression_stands_in_for_the_old_vectors():
    torch.manual_seed(0)
    new, layer = 30 * torch.randn(900, 6) + 5, torch.nn.Linear(4, 3)
    old = new @ torch.randn(6, 4) + 7
    state = {f"head.0.project.1.{name}": weight for name, weight in layer.state_dict().items()}
    moved = unpack(transplant.folded(pack(state, torch.float32), *transplant.regression(new, old)))
    weight, bias = (moved[name] for name in state)
    torch.testing.assert_close(new @ weight.T + bias, layer(old), atol=0.01, rtol=0)


def test_train_rstdt(project, here):
    for name in ("TRAINING/wsj_0600.out", "TRAINING/file1", "TRAINING/file2", "TEST/wsj_0602.out"):
        path = here / "my corpus/data/RSTtrees-WSJ-main-1.0" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        for suffix, content in (("", RAW), (".dis", DIS), (".edus", RAW)):
            path.with_name(path.name + suffix).write_text(content)
    project("train-rstdt", rstdt="my corpus")
    assert saved(here / "training/rstdt")["labels"] == ["NS:Cause", "NS:Elaboration"]
    assert json.loads((here / "training/rstdt/test.json").read_text())["documents"] == 1


def test_xx(project, here, tiny_encoder, tiny_treebank):
    chinese = build(("NS:cause", "我们走了，", "因为下雨了。"))
    russian = build(("NS:cause", "Мы ушли ( все ) ,", "раз пошёл « дождь » ."))
    for split in ("train", "dev", "test"):
        spacy_rst.write(chinese, here / f"gcdt/{split}/{split}.json")
        for name in "ab":
            spacy_rst.write(russian, here / f"rrg/{split}/{split}-{name}.json")
    text = (here / "project.yml").read_text()
    text = re.sub(r"--layers 3,5,7,9\s+--encoder \S+ --revision \w+", "", text)
    (here / "project.yml").write_text(text)
    project("xx", gum=tiny_treebank, gcdt="gcdt", rrg="rrg")
    nlp = spacy.blank("zh")
    assert len(DocBin().from_disk(here / "corpus/xx/train.spacy")) == 4
    docs = DocBin().from_disk(here / "corpus/xx-all/train.spacy").get_docs(nlp.vocab)
    assert [[edu.text for edu in doc._.rst_tree.edus] for doc in docs][4:] == [
        ["Мы ушли (все),", "раз пошёл «дождь»."],
        [edu.text for edu in russian.edus],
    ]
    nlp.add_pipe("rst_parser", config={"pretrained": "training/xx"})
    assert nlp(chinese.text)._.rst_tree.labels == build(TREEBANK["harvest"]).labels


def test_commands_that_are_split_the_windows_way(project, here, tiny_treebank, tiny_encoder, step):
    shutil.copytree(tiny_treebank, here / "my trees")
    chosen = {"treebank": "my trees", "encoder": str(tiny_encoder), "epochs": 1, "width": 16}
    config = load_project_config(here, overrides={f"vars.{k}": v for k, v in chosen.items()})
    scripts = {command["name"]: command["script"] for command in config["commands"]}
    for line in (line for name in config["workflows"]["train"] for line in scripts[name]):
        words = shlex.split(line, posix=False)  # As Weasel does there.
        assert any(word.startswith("'") for word in words)
        step(words)
    assert json.loads((here / "training/en/test.json").read_text())["documents"] == 3


def test_the_experiments_write_a_table_and_train_nothing_twice(
    project, here, tiny_corpus, monkeypatch
):
    config = (here / "configs/default.cfg").read_text()
    config = config.replace("max_epochs = 10", "max_epochs = 1").replace(
        "layers = null", "layers = [2]"
    )
    (here / "configs/default.cfg").write_text(config)
    experiments.main(tiny_corpus, only="complete")
    monkeypatch.setattr(subprocess, "run", None)
    log = here / "training/experiments/complete/log.jsonl"
    *_, last = srsly.read_jsonl(log)
    assert "rst_parser_missing" in last["losses"]
    srsly.write_jsonl(log, [{"losses": {"rst_parser_missing": count}} for count in (9.0, 27.0)])
    experiments.main(tiny_corpus, only="complete")
    _, _, row = (here / "training/experiments/table.md").read_text().splitlines()
    assert row.startswith("| Chart, complete independence | given |")
    assert row.split(" | ")[-2] == "27"
    assert {row.run for row in ROWS} == set(RUNS)


def test_every_command_has_the_options_that_the_project_gives_it(root):
    commands = get_command(spacy_rst.cli.app).commands
    scripts = [line for each in load_project_config(root)["commands"] for line in each["script"]]
    calls = [shlex.split(line)[4:] for line in scripts if line.startswith("python -m spacy rst")]
    assert {"distill", "train", "export"} < {name for name, *_ in calls}
    for name, *arguments in calls:
        commands[name].make_context(name, arguments)  # This refuses what the command lacks.
