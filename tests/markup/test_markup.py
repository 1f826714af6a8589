"""What the encoder reads of each kind of markup, and the tree that comes of it."""

from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc, Span
from texts import MARKED_UP

import spacy_rst
from spacy_rst.markup import read_markup
from spacy_rst.parsing.prose import ProseSource
from spacy_rst.tree.blocks import ATOMIC, CONTAINERS

STORED = Path(__file__).parent.parent / "stored"
BLANK = spacy.blank("en")


def prose(text, markup):
    doc = BLANK(text) if isinstance(text, str) else text
    return ProseSource(doc, read_markup(markup, doc), reads_words=True)._passage().doc.text


def blocks(text, markup, label):
    doc = BLANK(text) if isinstance(text, str) else text
    return [doc.text[b.start : b.end] for b in read_markup(markup, doc).blocks if b.label == label]


def parse(nlp, text, markup):
    doc = nlp.make_doc(text) if isinstance(text, str) else text
    return nlp.get_pipe("rst_parser").predict([doc], markup=markup)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**So** we *left* ~~early~~, `x = 1` too.", "So we left early, x = 1 too."),
        ("See [the map](http://a.org/b_(c).html). Go.", "See the map. Go."),
        ("See [it][m] and [m].\n\n[m]: http://a.org", "See it and m. [Notes]"),
        ("A ![red boat](data:image/png;base64,AA==) boat <b>sank</b>.", "A boat sank."),
        ("[![a](b.svg)](http://c) ![d](e.png)", "[Picture]"),
        ("1\\. Salt &amp; oil", "1. Salt & oil"),
        ("> It rained,\n> so we left.\n\n- [x] Done\n1. Next", "It rained, so we left. Done Next"),
        ("---\ntitle: A\n---\nTitle\n=====\n\n## Part ##", "[Notes] Title Part"),
        ("+++\ntitle = 'A'\n+++\nGo.", "[Notes] Go."),
        ("---\n\nOne rule.\n\n---\n\nTwo.", "One rule. Two."),
        ("```sh\n# clean\n```\n\n| a |\n|--|\n| b |\n\n    code", "[Code] [Table] [Code]"),
        ('<p align="center">We <i>left</i>.</p>\n\n<!-- a note -->', "We left. [Notes]"),
    ],
)
@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
    ],
)
def test_the_prose_of_markdown(text, expected, saved):
    assert prose(saved(text), "markdown") == expected


@pytest.mark.parametrize(
    "lead",
    [
        "Ann: ",
        "[09:01] ann: ",
        "09:01:15 Ann Lee: ",
        "[2024-03-04 09:01] <ann> ",
        "3/4/24, 9:01 PM - Ann Lee: ",
        "[04.03.24, 09:01:15] Ann: ",
        "SPEAKER 1 (00:12): ",
        "**Ann:** ",
        "12/03/2024, 09:02 - +44 7700 900123: ",
        "\u200e[12/03/24, 9:02:10 AM] ~\u202fAnn 🎉: ",
        "09:01:22 From Ann Lee to Everyone:\n\t",
        "09:01:22\t From  Ann Lee : ",
        "Ann Lee  9:01 AM\n",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n"])
def test_turns(lead, gap):
    turns = [f"{lead}is it done?", f"{lead}no, it failed{gap}and here is why: the disk"]
    text = "\ufeff" * (gap != "\n") + gap.join(turns)
    assert prose(text, "chat") == "is it done? no, it failed and here is why: the disk"
    assert [turn.lstrip("\ufeff") for turn in blocks(text, "chat", "turn")] == turns


@pytest.mark.parametrize(
    "text",
    [
        "WEBVTT\n\nNOTE a draft\n\n00:01.000 --> 00:02.000 line:0\n<v Ann>We left\n\n"
        "b\n00:02.000 --> 00:03.000\n<v Ann>at <i>ten</i>.\n\n00:03.000 --> 00:04.000\n<v Bo>Why?",
        "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\nANN: We left\r\n\r\n2\r\n"
        "00:00:02,000 --> 00:00:03,000\r\n{\\an8}at ten.\r\n- Why?\r\n",
    ],
    ids=["vtt", "srt"],
)
def test_a_sentence_runs_over_cues(text):
    assert prose(text, "chat") == "We left at ten. Why?"
    assert len(blocks(text, "chat", "turn")) == len(blocks(text, "chat", "text")) == 2


def test_a_timestamp_joins_its_own_turn(nlp):
    text = "[09:01] ann: is it done?\n[09:02] bo: no, it failed because the disk was full"
    assert [edu.text for edu in parse(nlp, text, "chat").edus] == [
        "[09:01] ann: is it done?",
        "[09:02] bo: no, it failed",
        "because the disk was full",
    ]


def test_a_heading_is_the_satellite_of_its_body_and_a_comment_is_none(nlp):
    code = "```sh\n# clean up. Then go on.\nmake\n```"
    text = f"# Build\n\nWe left, **because** it rained.\n\n{code}\n\n## Next\n\n- One.\n- Two."
    tree = parse(nlp, text, "markdown")
    headings = {node.satellite.text: node.nucleus.text for node in tree.relations("heading")}
    assert headings["## Next"] == "- One.\n- Two." and headings["# Build"] == text[9:]
    assert code in [edu.text for edu in tree.edus]
    (cause,) = tree.links("cause")
    assert cause.roles["cause"].text == "**because** it rained."
    assert [signal.text for signal in cause.node.signals] == ["because"]


def layout_doc(*items):
    """As spacy-layout builds it: each item's tokens, and then a separator outside its span."""
    words, spaces, spans = [], [], []
    for label, text in items:
        tokens = BLANK(text)
        spans.append((len(words), len(words) + len(tokens), label))
        words += [*(token.text for token in tokens), "\n\n"]
        spaces += [*(bool(token.whitespace_) for token in tokens[:-1]), False, False]
    doc = Doc(BLANK.vocab, words=words, spaces=spaces)
    doc.spans["layout"] = [Span(doc, *span) for span in spans]
    return doc


def test_a_layout(nlp):
    doc = layout_doc(
        ("title", "Report"),
        ("section_header", "1 Ferries"),
        ("text", "The ferry stayed in the"),
        ("page_footer", "Page 1"),
        ("page_header", "Annual report"),
        ("text", "old port all day."),
        ("section_header", "1.1 Times"),
        ("list_item", "• At six."),
        ("list_item", "At nine."),
        ("section_header", "2 Costs"),
        ("table", "TABLE"),
    )
    assert prose(doc, "layout") == (
        "Report 1 Ferries The ferry stayed in the old port all day. 1.1 Times At six. At nine. "
        "2 Costs [Table]"
    )
    tree = parse(nlp, doc, "layout")
    assert tree.edus[2].text.split("\n\n")[1:] == ["Page 1", "Annual report", "old port all day."]
    ends = {node.satellite.text: node.text[-5:] for node in tree.relations("heading")}
    assert ends == {
        "Report": "TABLE",
        "1 Ferries": "nine.",
        "1.1 Times": "nine.",
        "2 Costs": "TABLE",
    }
    with pytest.raises(ValueError, match="spacy-layout made"):
        parse(nlp, "Plain text.", "layout")


def test_html_becomes_markdown():
    html = """<html><head><title>T</title><style>p {}</style></head><body><h1>Ferry</h1>
    <p>1. It is <b>free</b> &amp; *new*.</p><script>alert(1)</script><pre># go</pre>"""
    assert (
        prose(spacy_rst.html_to_markdown(html), "markdown") == "Ferry 1. It is free & *new*. [Code]"
    )
    assert spacy_rst.html_to_markdown("10<sup>6</sup>") == "10<sup>6</sup>"
    assert spacy_rst.html_to_markdown("<div>" * 3000 + "Deep.") == "Deep."


@pytest.mark.parametrize(
    ("config", "message"),
    [({"markup": "html"}, "html_to_markdown"), ({"markup": "chat", "edus_key": "a"}, "Set one")],
)
def test_bad_settings(config, message):
    nlp = spacy.blank("en")
    with pytest.raises(ValueError, match=message):
        nlp.add_pipe("rst_parser", config=config)
        nlp("Go.")


@pytest.fixture(scope="module")
def tiny():
    return spacy.load(STORED / "pipeline-v1")


@given(MARKED_UP, st.sampled_from(["markdown", "chat", "text"]))
def test_any_string_gives_a_tree_whose_blocks_are_subtrees(tiny, text, markup):
    tree = parse(tiny, text, markup)
    assert (tree is None) == (not text.strip())
    marked = read_markup(markup, tiny.make_doc(text))
    words = [at for start, end in marked.prose for at in range(start, end) if text[at].strip()]
    words += [block.start for block in marked.blocks if block.label in ATOMIC]
    for block in marked.blocks:
        inside = [at for at in words if block.start <= at < block.end]
        if inside and block.label in (*ATOMIC, *CONTAINERS):
            unit = tree.node_for(*inside)
            assert [at for at in words if unit.start_char <= at < unit.end_char] == inside
            assert unit.start_char <= block.start and block.end <= unit.end_char


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["title", "text", "list_item", "table", "page_header", "x"]),
            st.text(min_size=1),
        )
    )
)
def test_any_layout_gives_a_tree(tiny, items):
    doc = layout_doc(*items)
    assert (parse(tiny, doc, "layout") is None) == (not doc.text.strip())


def test_the_command_line_chooses_by_suffix(rst, here):
    def edus(*arguments):
        rst("parse", *arguments, "-o", "out.jsonl", "--overwrite")
        return {key: [e.text for e in t.edus] for key, t in spacy_rst.read_jsonl("out.jsonl")}

    code = "```\nIt rained.\n\nWe left.\n```"
    Path("in").mkdir()
    Path("in/a.MD").write_text(code)
    Path("in/b.html").write_text("<h1>Ferry</h1><p>It is free.</p>")
    Path("in/c.txt").write_text("[09:01] ann: done?\n[09:02] bo: no")
    rst("view", "in/c.txt", "-o", "in/c.html")
    found = edus("in")
    assert (found["a"], found["b"], len(found)) == ([code], ["# Ferry", "It is free."], 3)
    assert len(edus("in/a.MD", "--markup", "none")["a"]) > 1
    assert edus("in/c.txt", "--markup", "chat")["c"][1] == "[09:02] bo: no"
    assert (
        "would replace"
        in rst("view", "in/b.html", "-o", "in/b.html", "--overwrite", status=1).stderr
    )


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("Wir gingen nach Hause, weil es stark regnete und wir keinen Schirm hatten.", "--lang de"),
        ("Мы пошли домой, потому что шёл дождь.", "Cyrillic script"),
        ("Es regnete. 虽然雨下得很大，我们还是出去了。", "CJK script"),
        (
            "Ferry timetable, harbour map, ticket prices, winter hours, cycle racks, café menu.",
            None,
        ),
    ],
)
def test_a_text_in_another_language_gets_a_hint(rst, text, hint):
    notices = rst("parse", "-", "-m", "en-fast", stdin=text.encode()).stderr
    assert hint in notices if hint else "--lang" not in notices
