"""Results as Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in [header, [":--", *["--:"] * (len(header) - 1)], *rows]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
