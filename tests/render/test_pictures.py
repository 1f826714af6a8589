import shutil
from xml.etree import ElementTree

import pytest
from hypothesis import given
from trees import HARVEST, build, chain, trees

from spacy_rst.render.confusion import confusion_svg

HOSTILE = '<script>alert("x")</script> & \'"'
OVERLAPS = """() => {
  const boxes = [...document.querySelectorAll("svg text")].map(t => [t.textContent, t.getBBox()]);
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


def test_a_tree_draws_itself_in_a_notebook():
    assert build(HARVEST).to_svg() in build(HARVEST)._repr_html_()


def test_a_deep_tree_draws():
    assert chain(2000).to_html().count("</details>") == 2000


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize("name", PAGES)
def test_the_page_in_chromium(browser, tmp_path, name):
    tree, path, events = PAGES[name], tmp_path / "tree.html", []
    path.write_text(tree.to_html(title=HOSTILE), encoding="utf-8")
    page = browser.new_page()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: events.append(found))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    page.screenshot(path=tmp_path / "page.png")
    assert page.title() == HOSTILE
    assert page.locator(".text").all_text_contents() == [edu.text for edu in tree.edus]

    page.locator("#tree summary").first.hover()
    assert page.locator("footer").text_content() == tree.text
    page.get_by_text("Fold all", exact=True).click()
    assert page.locator("#tree details[open]").count() == 1
    page.locator("#tree summary").first.click()
    assert not page.locator(".text").first.is_visible()

    page.evaluate("document.getElementById('diagram').open = true")
    assert page.evaluate(OVERLAPS) == []
    assert events == [path.as_uri()]
