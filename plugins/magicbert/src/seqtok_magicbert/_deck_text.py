"""Reads the lines of a deck as Arena, MTGO, Moxfield and Archidekt export them in text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ._entries import AFTER_A_BLANK, AFTER_THE_SIDEBOARD, Entry, require_utf8

_MAX_LINE = 1000
_SECTIONS = {
    **dict.fromkeys(("deck", "main", "mainboard", "maindeck", "main deck"), "main"),
    **dict.fromkeys(("commander", "commanders"), "commander"),
    **dict.fromkeys(("companion", "companions"), "companion"),
    **dict.fromkeys(("sideboard", "side board"), "sideboard"),
    **dict.fromkeys(("maybeboard", "considering", "tokens"), "outside"),
    "about": "about",
}
_HEADING = re.compile(r"(?://|#)? ?([a-z ]+?):? ?(?:\(\d+\))?:?", re.IGNORECASE)
_CARD = re.compile(
    r"""(?P<side>SB:\ ?)? (?P<count>[0-9]+)(?:\ ?[xX])?\ (?P<name>(?:(?!\ \([A-Z0-9]{2,8}\)).)+?)
    (?P<set>\ \((?:[A-Z0-9_]{2,8}|[a-z0-9_]{2,8})\)(?:\ [^\s*\[^\#]+)?)?  # not "Hazmat Suit (Used)"
    (?P<marks>(?:\ \*[A-Z]+\*)*)
    (?:\ \[(?P<categories>[^\]]*)\])?  (?:\ \^[^^]*\^)*  (?:\ \#.*)?""",
    re.VERBOSE,
)
_SET_CODE = re.compile(r"(?:[A-Z0-9_]{2,6}|[a-z0-9]{3})(?:[ :#-]+\S*\d\S*)?")


class TextDeck:
    def __init__(self, text: str) -> None:
        self._lines = [" ".join(line.split()) for line in text.split("\n")]
        self._cards = [
            _CARD.fullmatch(line) if len(line) <= _MAX_LINE else None for line in self._lines
        ]

    @property
    def could_be_from_mtgo(self) -> bool:
        return not any(card and (card["set"] or card["categories"]) for card in self._cards)

    def _marks_its_sideboard(self) -> bool:
        """Whether it has a better way than a blank line to say where the sideboard starts."""
        has_heading = any(_heading(line) == "sideboard" for line in self._lines)
        return has_heading or any(
            card["side"] or _has_category(card) for card in self._cards if card
        )

    def entries(self) -> Iterator[Entry]:
        numbers = [number for number, line in enumerate(self._lines, 1) if line]
        gaps = [b - a for a, b in zip([*numbers[:1], *numbers], numbers, strict=False)]
        spacing = min(gaps[1:]) if len(gaps) > 3 else 1  # some editors double every line end
        explicit = self._marks_its_sideboard()
        section, after_card, has_main_heading = "main", False, False
        for number, gap in zip(numbers, gaps, strict=True):
            line, card = self._lines[number - 1], self._cards[number - 1]
            if heading := _heading(line):
                if heading == "main" and has_main_heading:
                    raise ValueError(
                        f"line {number}: a second deck starts. Give each its own file."
                    )
                has_main_heading |= heading == "main"
                section, after_card = heading, False
            elif line.startswith(("//", "#")) or (section == "about" and line.startswith("Name")):
                if after_card and section in ("commander", "companion"):  # as in "// Lands"
                    section = "main"
                after_card = False
            elif card:
                if section == "about" or (gap > spacing and after_card):
                    section = _after_a_blank(section, explicit, number)
                after_card = True
                yield Entry(number, _own_section(card) or section, card["count"], card["name"])
            else:
                require_utf8(line, number)
                raise ValueError(
                    f"line {number}: {line[:80]!r} is not a heading or a card, as in '4 Island'."
                )


def unclear_blank(line: int) -> ValueError:
    return ValueError(
        f"line {line}: the blank line above may or may not start a sideboard. "
        "Remove it, or add the headings 'Deck' and 'Sideboard'."
    )


def _after_a_blank(section: str, explicit: bool, line: int) -> str:
    if section == AFTER_A_BLANK:
        raise unclear_blank(line)
    if section in ("commander", "companion", "about"):
        return "main"
    if section == "main" and not explicit:
        return AFTER_A_BLANK
    return AFTER_THE_SIDEBOARD if section == "sideboard" else section


def _has_category(card: re.Match[str]) -> bool:
    """Brackets hold Archidekt's categories, or else the card's set."""
    brackets = card["categories"]
    return bool(brackets and (card["set"] or not _SET_CODE.fullmatch(brackets)))


def _heading(line: str) -> str | None:
    match = _HEADING.fullmatch(line[:_MAX_LINE])
    return _SECTIONS.get(match[1].lower()) if match else None


def _own_section(card: re.Match[str]) -> str | None:
    """The section that a line names itself. Archidekt goes by a card's first category."""
    first = (card["categories"] or "").split(",")[0]
    name = first.partition("{")[0].strip().lower()
    if card["side"] or name == "sideboard":
        return "sideboard"
    if "*CMDR*" in card["marks"] or name == "commander":
        return "commander"
    if "{noDeck}" in first or name == "maybeboard":
        return "outside"
    return "companion" if name == "companion" else None
