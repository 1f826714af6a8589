import json
import warnings

import pytest
from hypothesis import given
from trees import HARVEST, build, chain, shape, trees

import spacy_rst
from spacy_rst import FormatError, FormatWarning
from spacy_rst.formats import WRITTEN

HEADER = """<header><relations><rel name="cause" type="rst"/><rel name="aim" type="rst"/>
<rel name="list" type="multinuc"/><rel name="both" type="rst"/><rel name="both" type="multinuc"/>
<rel name=""/><schema name="title"/></relations></header>"""


def rs3(*elements):
    """Each element is "id text-or-group-type [parent relation]"."""
    lines = []
    for element in elements:
        name, content, *link = element.split(" ")
        attributes = f'id="{name}"' + (' parent="{}" relname="{}"'.format(*link) if link else "")
        if content in ("span", "multinuc"):
            lines.append(f'<group {attributes} type="{content}"/>')
        else:
            lines.append(f"<segment {attributes}>{content}</segment>")
    return f"<rst>{HEADER}<body>\n" + "\n".join(lines) + "\n</body></rst>"


@pytest.fixture
def read(tmp_path):
    def read(content, name="notes.rs3", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return spacy_rst.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("suffix", WRITTEN)
@given(tree=trees)
def test_generated_trees_round_trip(tmp_path_factory, suffix, tree):
    path = tmp_path_factory.getbasetemp() / f"generated.{suffix}"
    spacy_rst.write(tree, path)
    assert spacy_rst.read(path) == tree


@pytest.mark.parametrize("suffix", WRITTEN)
def test_a_tree_5000_levels_deep_round_trips(tmp_path, suffix):
    spacy_rst.write(chain(5001), tmp_path / f"deep.{suffix}")
    assert spacy_rst.read(tmp_path / f"deep.{suffix}") == chain(5001)


@pytest.mark.parametrize("suffix", WRITTEN)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("\n", "\n\n"),
    ],
    ids=["bom", "crlf", "blank lines"],
)
def test_files_as_users_save_them(tmp_path, read, suffix, change):
    spacy_rst.write(build(HARVEST), tmp_path / f"clean.{suffix}")
    content = change((tmp_path / f"clean.{suffix}").read_text())
    assert read(content, f"SAVED.{suffix.upper()}") == build(HARVEST)


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        (["9 a", "4 b 9 CAUSE"], ("NS:cause", "a", "b")),
        (["1 a 2 aim", "2 b", "3 c 2 cause"], ("NS:cause", ("SN:aim", "a", "b"), "c")),
        (["1 a", "2 b 1 aim", "3 c 2 cause"], ("NS:aim", "a", ("NS:cause", "b", "c"))),
        (["1 a 3 span", "2 b 1 aim", "3 span 4 span", "4 span"], ("NS:aim", "a", "b")),
        (["1 a 3 list", "2 b 3 aim", "3 multinuc"], ("NS:aim", "a", "b")),
        (["1 a 3 both", "2 b 3 both", "3 multinuc"], ("NN:both", "a", "b")),
        (["1 a", "2 b 1 both"], ("NS:both", "a", "b")),
        (["1 a 3 new", "2 b 3 new", "3 multinuc"], ("NN:new", "a", "b")),
        (["1 a", "2  1 aim", "3 c 1 cause"], ("NS:cause", "a", "c")),
        (["1 -LSB-&amp;amp;"], "-LSB-&amp;"),
    ],
)
def test_ordinary_rs3(read, elements, expected):
    assert shape(read(rs3(*elements))) == expected


def test_right_satellites_can_attach_first(read):
    tree = read(rs3("1 a 2 aim", "2 b", "3 c 2 cause"), right_first=True)
    assert shape(tree) == ("SN:aim", "a", ("NS:cause", "b", "c"))


def test_a_file_that_is_not_one_tree_is_joined_with_a_warning(read):
    with pytest.warns(FormatWarning, match="notes.rs3: .*joined as 'unattached'"):
        tree = read(rs3("1 Title", "2 a", "3 b 2 aim"))
    assert shape(tree) == ("NN:unattached", "Title", ("NS:aim", "a", "b"))


def test_what_a_format_cannot_carry_is_reported(tmp_path):
    with pytest.warns(FormatWarning, match="no place for sentences"):
        spacy_rst.write(build(HARVEST, sentences=True), tmp_path / "out.rs3")
    with pytest.warns(FormatWarning, match="control characters"):
        spacy_rst.write(build("a\x01b"), tmp_path / "out.rs3")
    assert spacy_rst.read(tmp_path / "out.rs3").text == "a b"
    with pytest.warns(FormatWarning, match="no escapes"):
        spacy_rst.write(build("a_!b"), tmp_path / "out.dis")


def test_encodings(read):
    declared = '<?xml version="1.0" encoding="gb2312"?>' + rs3("1 中文")
    assert read(declared.encode("gb2312")).text == "中文"
    legacy = "( Root (leaf 1) (text _!café_!) )".encode("cp1252")
    assert read(legacy, "a.dis", encoding="cp1252").text == "café"
    with pytest.raises(FormatError, match="a.dis: byte 27 is not UTF-8.*--encoding"):
        read(legacy, "a.dis")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rs3", rs3("1 a", "12 b 40 aim"), r"segment 12 \(line 5\) names parent 40"),
        ("a.rs3", rs3("1 a 2 aim", "2 b 1 aim"), r"segment 1 \(line 4\) is its own ancestor"),
        ("a.rs3", rs3("1 a", "2 b", "3 c 1 aim"), r"segment 1 \(line 4\) is not contiguous"),
        ("a.rs3", rs3("1 R&D"), "line 4.*in segment 1.*Write & as &amp;"),
        ("a.rs3", '<!DOCTYPE rst [<!ENTITY e "x">]>' + rs3("1 &e;"), "never expanded"),
        ("a.rs3", rs3(), "holds no EDU"),
        ("a.dis", "( Root (span 1 2)\n( Nucleus (leaf 1)", "Nucleus on line 2 is never closed"),
        ("a.dis", "( Root (leaf 1)\n(text oops) )", "line 2 has"),
        ("a.rsd", "1\ta\t0\t_\t_\t_\t7\taim_r\t_\t_", "line 1 names head 7"),
        ("a.rsd", "1 a 0", "line 1 has 1 tab-separated columns"),
        ("a.json", '{"version": 1,\n oops', "line 2, column 2: bad JSON"),
        ("a.json", '{"version": 99}', "format 99.*Upgrade"),
        ("a.json", "[]", "no valid 'version'"),
        ("a.txt", "", "suffix must name a format of one tree"),
    ],
)
def test_a_malformed_file_names_itself_the_place_and_the_cause(read, name, content, message):
    with pytest.raises(FormatError, match=f"{name}: .*{message}"):
        read(content, name)


def test_a_parse_is_written_flat_with_the_whole_inventory(nlp, sample, tmp_path):
    tree = nlp(sample)._.rst_tree
    with warnings.catch_warnings(action="ignore"):
        spacy_rst.write(tree, tmp_path / "a.rs3")
    assert shape(spacy_rst.read(tmp_path / "a.rs3")) == shape(tree.flatten())
    assert (tmp_path / "a.rs3").read_text().count("<rel ") >= 32


def test_json_loses_nothing(nlp, sample, tmp_path):
    tree = nlp(sample)._.rst_tree
    spacy_rst.write(tree, tmp_path / "a.json")
    copy = spacy_rst.read(tmp_path / "a.json")
    assert (copy.text, copy.units) == (sample, tree.units)
    assert (copy.sentence_starts, copy.labels) == (tree.sentence_starts, tree.labels)
    assert json.loads((tmp_path / "a.json").read_text())["version"] == 2


def test_reading_disrpt(tmp_path):
    def row(number, word, misc="_"):
        return "\t".join([number, word, *"_" * 7, misc])

    lines = [
        "# newdoc id = one",
        row("1-2", "I'm"),
        row("1", "I", "BeginSeg=Yes"),
        row("2", "'m"),
        row("2.1", "x"),
        row("3", "so", "MSeg=s-o"),
        "",
        row("1", "Go", "A=b|Seg=B-seg"),
        "",
        "# newdoc_id = two",
        row("1", "#", "Seg=B-seg"),
    ]
    (tmp_path / "a.conllu").write_text("\ufeff" + "\r\n".join(lines), newline="")
    documents = spacy_rst.read_segmentation(tmp_path / "a.conllu")
    assert {name: doc.edus for name, doc in documents.items()} == {
        "one": ["I 'm so", "Go"],
        "two": ["#"],
    }
    assert documents["one"].sentence_starts == [0, 3]


@pytest.mark.parametrize("suffix", ["tok", "conllu"])
@given(tree=trees)
def test_disrpt_round_trips(tmp_path_factory, suffix, tree):
    path = tmp_path_factory.getbasetemp() / f"generated.{suffix}"
    spacy_rst.write_segmentation({"doc": tree}, path)
    assert spacy_rst.read_segmentation(path)["doc"].edus == [edu.text for edu in tree.edus]
