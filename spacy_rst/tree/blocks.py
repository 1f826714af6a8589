"""The blocks that markup makes of a text. Their labels are spacy-layout's, where it has one."""

from typing import NamedTuple

HEADING, TEXT = "section_header", "text"
LIST, ITEM, QUOTE, TURN, SECTION, BODY = "list", "list_item", "quote", "turn", "section", "body"
CODE, TABLE, PICTURE, OTHER = "code", "table", "picture", "other"

#: These are one EDU each, whatever they hold. "other" is front matter, link definitions and so on.
ATOMIC = (CODE, TABLE, PICTURE, OTHER)
#: These hold other blocks.
CONTAINERS = (LIST, ITEM, QUOTE, TURN, SECTION, BODY)


class Block(NamedTuple):
    start: int
    end: int
    label: str
    #: A heading's, from 1 for the highest.
    level: int = 0
