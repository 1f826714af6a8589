"""Generated texts with markup."""

from hypothesis import strategies as st

PARTS = [
    *["\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "\ufeff", "\0", "\x0c", "\u2028"],
    *["# ", "## ", "- ", "1. ", "> ", "```", "---", "===", "| a | b |\n|-|-|\n", "**", "`", "\\"],
    *["[", "](u)", "![i](u)", "[r]: http://a", "<p>", "</p>", "<!--", "&amp;", "a: b"],
    *["Ann: ", "[09:01] ", "00:01.000 --> 00:02.000\n", "<v Bo>", "It rained.", "we left", "雨"],
]
#: Any string, with the makings of markup in it.
MARKED_UP = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=40).map("".join)

_WORDS = st.lists(
    st.sampled_from(["It", "rained,", "so", "**we**", "left."]), min_size=1, max_size=8
).map(" ".join)
_BLOCKS = st.one_of(
    _WORDS,
    _WORDS.map("## {}\n\nIt is.".format),
    st.lists(_WORDS, min_size=1, max_size=3).map(lambda items: "- " + "\n- ".join(items)),
    st.lists(_WORDS, min_size=1, max_size=3).map(
        lambda lines: "```\n" + "\n\n".join(lines) + "\n```"
    ),
    _WORDS.map("| a |\n|-|\n| {} |".format),
    st.just("***"),
)
#: Sound Markdown.
MARKDOWN = st.lists(_BLOCKS, min_size=1, max_size=6).map("\n\n".join)
