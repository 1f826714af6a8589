import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from trees import HARVEST, build, chain, trees

import spacy_rst
from spacy_rst.render.confusion import confusion_svg
from spacy_rst.render.folding import panels

HOSTILE = '<script>alert("x")</script> & \'"'
OVERLAPS = """() => {
  const boxes = [...document.querySelectorAll(".panel:not([hidden]) text")]
    .map(t => [t.textContent, t.getBBox()]);
  const cross = (a, b, at, size) =>
    Math.min(a[at] + a[size], b[at] + b[size]) - Math.max(a[at], b[at]);
  return boxes.flatMap(([text, a], n) => boxes.slice(0, n)
    .filter(([, b]) => cross(a, b, "x", "width") > 0 && cross(a, b, "y", "height") > 3)
    .map(([other]) => [text, other]));
}"""


def balanced(edus):
    if len(edus) == 1:
        return edus[0]
    label = ["NS:organization-preparation", "SN:adversative-concession", "NN:joint-list"]
    half = len(edus) // 2
    return (label[len(edus) % 3], balanced(edus[:half]), balanced(edus[half:]))


PAGES = {
    "english": build(HARVEST),
    "long": build(balanced([f"Unit number {n} has a few more words in it." for n in range(300)])),
    "chinese": build(
        balanced(["因为今天早上一直在下很大的雨，", "所以比赛取消了。", "我们明天再来。"] * 2)
    ),
    "persian": build(balanced(["چون امروز صبح باران شدیدی بارید،", "مسابقه لغو شد."] * 3)),
    "hostile": build((f"NS:{HOSTILE}", HOSTILE, "W" * 60)),
}


@given(trees)
def test_the_diagram_is_xml_that_holds_every_word_and_relation(tree):
    svg = ElementTree.fromstring(tree.to_svg())
    words = ["".join(group.itertext()) for group in svg.findall("{*}g")]
    assert sorted("".join(text.split()) for text in words) == sorted(
        "".join(edu.text.split()) for edu in tree.edus
    )
    labels = [label.text for label in svg.findall("{*}text[@class='relation']")]
    assert sorted(labels) == sorted(node.relation for node in tree.nodes())


def test_markup_stays_text_in_the_confusion_matrix():
    assert HOSTILE in ElementTree.fromstring(confusion_svg({HOSTILE: {"a": 1}})).itertext()


def test_a_deep_tree_draws_in_a_size_that_follows_its_length():
    small, large = (len(chain(edus).to_html()) for edus in (500, 2000))
    assert 3.5 < large / small < 4.5


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Open HTML in a window of 1,280 pixels. The page may fetch nothing and raise nothing."""
    path, events, page = tmp_path / "page.html", [], browser.new_page()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: events.append(found))
    page.on("request", lambda request: events.append(request.url))

    def open_page(content):
        path.write_text(content, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [path.as_uri()]


@pytest.mark.parametrize("name", PAGES)
def test_the_page_in_chromium(show, name):
    tree = PAGES[name]
    page = show(tree.to_html(title=HOSTILE))
    assert page.title() == HOSTILE
    assert page.locator("#text").text_content() == tree.text

    page.get_by_role("button", name="Outline").click()
    assert page.locator(".text").all_text_contents() == [edu.text for edu in tree.edus]
    page.locator("#tree summary").first.hover()
    assert page.locator("footer").text_content() == tree.text
    page.get_by_text("Fold all", exact=True).click()
    assert page.locator("#tree details[open]").count() == 1
    page.locator("#tree summary").first.click()
    assert not page.locator(".text").first.is_visible()

    page.get_by_role("button", name="Diagram").click()
    assert page.evaluate(OVERLAPS) == []
    assert int(page.locator("svg:visible").get_attribute("width")) < 1400


@pytest.mark.parametrize("shape", [None, ("NN:list", *(f"Item {n}." for n in range(40)))])
def test_a_long_diagram_opens_down_to_its_edus_by_keyboard(show, shape):
    tree = build(shape) if shape else PAGES["long"]
    page = show(tree.to_html())
    assert page.locator("#diagram g[direction]:not(.folded g)").count() == len(tree.edus)
    page.get_by_role("button", name="Diagram").press("Enter")
    while (boxes := page.locator(".panel:visible").last.locator(".folded")).count():
        boxes.last.press("Enter")
    assert page.locator(".panel:visible").count() > 2
    assert tree.edus[-1].text[:6] in page.locator(".panel:visible").last.text_content()
    page.locator('.folded[aria-expanded="true"]').first.click()
    assert page.locator(".panel:visible").count() == 1


def test_the_diagram_folds_to_whole_sentences():
    sentence = ("NS:y", "It is", ("NS:y", "so", "here."))
    top = next(panels(build(("NN:x", *[sentence] * 4), sentences=True)))
    assert top.count("It is so here.") == 4


def test_choosing_lights_both_sides_and_the_slider_hides_what_is_unsure(show):
    def lit(kind):
        return "".join(page.locator(f"#text .{kind}").all_text_contents())

    gold = spacy_rst.read(Path(__file__).parent.parent / "formats/files/signals.rs4")
    sure = {"attribution-positive": 0.9, "causal-cause": 0.2, "joint-list": 0.6}
    units = [unit._replace(confidence=sure.get(unit.relation)) for unit in gold.units]
    page = show(gold._with(units=units).with_text(gold.text.replace(" we", "\n\nwe")).to_html())
    assert "said\n\nwe" in page.locator("#text").inner_text()
    assert lit("first").startswith("because both") and lit("first").endswith("dry .")
    assert (lit("second"), lit("signal")) == ("we stayed", "because")
    opacity = "e => +getComputedStyle(e).opacity"
    faint = page.locator("#found button").evaluate(opacity)
    page.locator("#choice").select_option(label="attribution-positive (1)")
    assert (lit("second"), lit("signal")) == ("The captain said", "The captain")
    assert page.locator("#found button").evaluate(opacity) > faint

    page.locator("#choice").select_option(label="cause (1)")
    for _ in range(5):
        page.locator("#least").press("ArrowRight")
    assert lit("first") == "" and page.locator("#choice :checked").text_content() == "cause (0)"
    for view in ("Diagram", "Outline"):
        page.get_by_role("button", name=view).click()
        labels = page.locator(".relation:visible")
        assert labels.all_text_contents() == ["attribution-positive", "joint-list"]
        assert labels.first.evaluate(opacity) > labels.last.evaluate(opacity)


def test_a_notebook_gets_the_page_in_a_frame(show):
    tree = PAGES["hostile"]
    assert tree.to_svg() in tree._repr_html_()
    frame = show(tree._repr_html_()).frame_locator("iframe")
    assert frame.locator("#text").text_content() == tree.text
    assert HOSTILE in frame.locator("#found").text_content()
