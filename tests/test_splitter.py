import json
import pickle
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from texts import MARKDOWN, MARKED_UP

from spacy_rst import Splitter, html_to_markdown, splitter

TINY = str(Path(__file__).parent / "stored/pipeline-v1")
SHARED = Splitter(max_tokens=1, model=TINY)
GUIDE = "# The *ferry*\n\nIt is free.\n\n## Times\n\nIt leaves at six.\n\n# Buses\n\nThey run late."


def make(max_tokens, model=SHARED, **options):
    made = Splitter(max_tokens=max_tokens, **{"length": len, **options})
    made._pipeline = model._pipeline
    return made


def check_cover(text, chunks, budget):
    assert all(
        0 < len(c.text) <= budget and c.text == text[c.start_char : c.end_char] for c in chunks
    )
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())


def check_markdown(text, chunks, budget):
    """Against markdown-it's own lines."""
    check_cover(text, chunks, budget)
    lines = text.split("\n")
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line) + 1)
    whole, headings = [], []
    for token in MarkdownIt().enable("table").parse(text):
        if token.type in ("fence", "code_block", "table_open", "list_item_open", "heading_open"):
            block = text[starts[token.map[0]] : starts[token.map[1]]]
            start = starts[token.map[0]] + len(block) - len(block.lstrip())
            found = headings if token.type == "heading_open" else whole
            found += [(start, start + len(block.strip()))] * (len(block.strip()) <= budget)
    ends = [chunk.end_char for chunk in chunks[:-1]]
    assert not [text[a:b] for a, b in whole if any(a < end < b for end in ends)]
    for start, end in headings:
        if end in ends:  # Only where the heading and a block that may not be cut do not both fit.
            after = len(text) - len(text[end:].lstrip())
            while above := [a for a, b in headings if b <= start and not text[b:start].strip()]:
                start = above[0]
            assert any(a == after and b - start > budget for a, b in whole), text[start:end]


@given(MARKED_UP, st.sampled_from([None, "markdown", "chat", "html"]), st.integers(1, 40))
def test_any_string_is_split_within_the_budget(text, markup, budget):
    chunks = make(budget, markup=markup).split(text)
    check_cover(html_to_markdown(text) if markup == "html" else text, chunks, budget)


@given(MARKDOWN, st.integers(70, 150))
def test_generated_markdown_keeps_its_blocks(text, budget):
    check_markdown(text, make(budget, markup="markdown").split(text), budget)


def test_other_peoples_markdown_keeps_its_blocks():
    model = Splitter(max_tokens=1, model="en-fast")
    for package in ("spacy", "thinc", "typer", "markdown-it-py", "wasabi"):
        text = metadata.metadata(package).get_payload()
        check_markdown(text, make(600, model, markup="markdown").split(text), 600)


def test_headings_and_overlap():
    chunks = make(32, markup="markdown").split(GUIDE)
    assert [(chunk.headings, chunk.text[-5:]) for chunk in chunks] == [
        (["The ferry"], "free."),
        (["The ferry", "Times"], " six."),
        (["Buses"], "late."),
    ]
    text = " ".join(f"w{n}" for n in range(40))
    chunks = make(30, overlap=10).split(text)
    assert max(len(chunk.text) for chunk in chunks) <= 30 and chunks[-1].text.endswith("w39")
    assert all(
        0 < a.end_char - b.start_char <= 10 for a, b in zip(chunks, chunks[1:], strict=False)
    )


@pytest.mark.parametrize(
    "text",
    [
        "See ![a](data:image/png;base64," + "QUJD" * 50_000 + ") here.",
        "Go to http://example.org/" + "a/b?c=d&" * 500,
        "渡轮今天停航，因为海上风太大。" * 100,
        '{"a":[1,2,{"b":null}]},' * 3000,
        "Half a character: \ud83d. " * 20,
    ],
    ids=["image", "url", "unspaced", "json", "surrogate"],
)
@pytest.mark.parametrize("markup", [None, "markdown"])
def test_it_cuts_inside_a_token_where_it_must(text, markup):
    chunks = make(100, markup=markup).split(text)
    check_cover(text, chunks, 100)
    assert text[0] != "渡" or all(chunk.text[-1] in "，。" for chunk in chunks)


def test_a_long_text_is_parsed_in_parts(monkeypatch):
    monkeypatch.setattr(splitter, "PART", 150)
    text = "\n\n".join([GUIDE, "```\nmake\n\nmake test\n```"] * 5)
    chunks = make(40, markup="markdown").split(text)
    check_markdown(text, chunks, 40)
    assert all(chunk.headings == ["The ferry", "Times"] for chunk in chunks if "six" in chunk.text)


def test_tokens_count_by_default_and_a_splitter_pickles_without_its_model():
    made = Splitter(max_tokens=4, model=TINY)
    first, second = made.pipe(["We left, as it rained hard.", " "])
    assert max(len(made._blank(chunk.text)) for chunk in first) <= 4 < len(first) * 4 and not second
    assert len(pickle.dumps(made)) < 1000
    with pytest.raises(ValueError, match="above `overlap`"):
        Splitter(max_tokens=4, overlap=4)


def test_a_text_that_fits_loads_no_model():
    code = """import sys, spacy_rst
(chunk,) = spacy_rst.Splitter(max_tokens=20, length=len).split(" Go. ")
print(chunk.text, "torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Go. False\n"


def test_the_command(rst, here):
    Path("guide.md").write_text(GUIDE)
    command = ["chunk", "guide.md", "-m", TINY, "--max-tokens", 32, "--count", "characters"]
    rst(*command, "-o", "out.jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [(row["id"], row["chunk"], row["headings"]) for row in rows][-1] == (
        "guide",
        2,
        ["Buses"],
    )
    assert rst(*command).stdout == Path("out.jsonl").read_text()
    assert "exists" in rst(*command, "-o", "out.jsonl", status=1).stderr


def test_langchain():
    documents = pytest.importorskip("langchain_core.documents", reason="needs the langchain extra")
    from spacy_rst.integrations.langchain import RSTTextSplitter

    made = RSTTextSplitter(32, markup="markdown", model=TINY, add_start_index=True)
    found = made.transform_documents([documents.Document(GUIDE, metadata={"source": "a"})])
    assert [document.page_content for document in found] == made.split_text(GUIDE)
    start = GUIDE.index("## Times")
    assert found[1].metadata == {
        "source": "a",
        "headings": "The ferry > Times",
        "start_index": start,
    }


def test_llamaindex():
    core = pytest.importorskip("llama_index.core", reason="needs the llamaindex extra")
    from spacy_rst.integrations.llamaindex import RSTNodeParser

    parser = RSTNodeParser(max_tokens=32, length=len, markup="markdown", model=TINY)
    document = core.Document(text=GUIDE, metadata={"source": "a"})
    nodes = parser.get_nodes_from_documents([document])
    assert [GUIDE[node.start_char_idx : node.end_char_idx] for node in nodes] == [
        n.text for n in nodes
    ]
    assert nodes[1].metadata == {"source": "a", "headings": "The ferry > Times"}
    assert (nodes[1].ref_doc_id, nodes[1].next_node.node_id) == (document.id_, nodes[2].node_id)
    assert parser.to_dict()["max_tokens"] == 32
