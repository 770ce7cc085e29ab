"""One line of a deck list, whichever format it came from."""

from __future__ import annotations

from typing import NamedTuple

from seqtok import is_utf8

AFTER_A_BLANK = "after a blank"
"""The section of cards that only a blank line parts from the main deck."""
AFTER_THE_SIDEBOARD = "after the sideboard"
"""Likewise from the sideboard."""


class Entry(NamedTuple):
    line: int
    section: str
    copies: str
    name: str


class ListedName(str):
    """A card's name that remembers its line, for the encoder to report if it is unknown."""

    line: int

    @classmethod
    def of(cls, entry: Entry) -> ListedName:
        name = cls(entry.name)
        name.line = entry.line
        return name


def require_utf8(text: str, line: int) -> None:
    if not is_utf8(text):
        raise ValueError(f"line {line}: this is not UTF-8. Save the file as UTF-8.")
