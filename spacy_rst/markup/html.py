"""HTML, by way of Markdown."""

import warnings


def html_to_markdown(html: str) -> str:
    """A page's text as Markdown, to parse with `markup="markdown"`."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    with warnings.catch_warnings(action="ignore"):  # Of a text that looks like a URL, or like XML.
        page = BeautifulSoup(html.removeprefix("\ufeff"), "html.parser")
    for unseen in page(["title", "script", "style", "template", "svg"]):
        unseen.extract()
    converter = MarkdownConverter(
        heading_style="atx",
        escape_misc=True,
        table_infer_header=True,
        sub_symbol="<sub>",
        sup_symbol="<sup>",
    )
    try:
        return converter.convert_soup(page).strip()
    except RecursionError:  # Tags that are never closed nest without end.
        return page.get_text("\n\n", strip=True)
