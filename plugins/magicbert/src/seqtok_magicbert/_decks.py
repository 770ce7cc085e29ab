"""Reads deck lists as Arena, MTGO, Moxfield and Archidekt export them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from seqtok import InvalidInputError

from ._text import read_text

MAX_CARDS = 10_000
_MAX_FILE = 1 << 22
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


@dataclass
class Deck:
    """Each section's cards, one name per copy."""

    commander: list[str] = field(default_factory=list)
    companion: list[str] = field(default_factory=list)
    main: list[str] = field(default_factory=list)
    sideboard: list[str] = field(default_factory=list)


class _Entry(NamedTuple):
    where: str
    section: str
    copies: str
    name: str


def read_deck(path: str | PathLike[str]) -> Deck:
    """Read a deck from a text export or an MTGO ``.dek`` file."""
    text = read_text(Path(path), _MAX_FILE)
    try:
        if text.lstrip().startswith("<"):
            return _build(_xml_entries(text.lstrip()), from_mtgo=True)
        lines = [" ".join(line.split()) for line in text.split("\n")]
        cards = (_CARD.fullmatch(line) for line in lines if len(line) <= _MAX_LINE)
        plain = not any(card and (card["set"] or card["categories"]) for card in cards)
        return _build(_text_entries(lines), from_mtgo=plain)
    except ValueError as error:
        raise InvalidInputError(f"{path}, {error}") from error


def _build(entries: Iterator[_Entry], from_mtgo: bool) -> Deck:
    deck, total = Deck(), 0
    sections = {**vars(deck), "outside": [], "after a blank": [], "after the sideboard": []}
    gap = ""
    for where, section, copies, name in entries:
        total += int(copies.lstrip("0")[:9] or 0)
        if total > MAX_CARDS:
            raise ValueError(f"{where}: the deck passes the limit of {MAX_CARDS:,} cards.")
        sections[section] += [name] * int(copies)
        gap = gap or (where if section == "after a blank" else "")
    if len(sections["after a blank"]) > 15 and len(deck.main) not in (40, 60):
        raise ValueError(_unclear(gap))
    deck.sideboard += sections["after a blank"]
    if not deck.main and not deck.commander:
        raise ValueError("line 1: there is no card in the main deck.")
    last = sections["after the sideboard"] or deck.sideboard
    if from_mtgo and not deck.commander and len(last) in (1, 2) and len(deck.main + last) == 100:
        deck.commander, last[:] = last[:], []
    deck.sideboard += sections["after the sideboard"]
    return deck


def _unclear(where: str) -> str:
    return (
        f"{where}: the blank line above may or may not start a sideboard. "
        "Remove it, or add the headings 'Deck' and 'Sideboard'."
    )


def _heading(line: str) -> str | None:
    match = _HEADING.fullmatch(line[:_MAX_LINE])
    return _SECTIONS.get(match[1].lower()) if match else None


def _text_entries(lines: list[str]) -> Iterator[_Entry]:
    numbers = [number for number, line in enumerate(lines, 1) if line]
    gaps = [b - a for a, b in zip([*numbers[:1], *numbers], numbers, strict=False)]
    spacing = min(gaps[1:]) if len(gaps) > 3 else 1  # some editors double every line end
    # A blank line starts the sideboard only in files that have no other way to say so.
    explicit = any(
        _heading(line) == "sideboard" or line[:3] == "SB:" or "[" in line for line in lines
    )
    section, after_card = "main", False
    for number, gap in zip(numbers, gaps, strict=True):
        line, where = lines[number - 1], f"line {number}"
        if heading := _heading(line):
            section, after_card = heading, False
        elif line.startswith(("//", "#")) or (section == "about" and line.startswith("Name")):
            if after_card and section in ("commander", "companion"):  # as in "// Lands"
                section = "main"
            after_card = False
        elif len(line) <= _MAX_LINE and (card := _CARD.fullmatch(line)):
            if section == "about" or (gap > spacing and after_card):
                if section == "after a blank":
                    raise ValueError(_unclear(where))
                if section in ("commander", "companion", "about"):
                    section = "main"
                elif section == "main" and not explicit:
                    section = "after a blank"
                elif section == "sideboard":
                    section = "after the sideboard"
            after_card = True
            yield _Entry(where, _own_section(card) or section, card["count"], card["name"])
        else:
            raise ValueError(
                f"{where}: {line[:80]!r} is not a heading or a card, as in '4 Island'."
            )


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


def _xml_entries(text: str) -> Iterator[_Entry]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError, fromstring

    try:
        root = fromstring(text)
    except DefusedXmlException:
        raise ValueError("line 1: XML that declares entities is not read.") from None
    except ParseError as error:
        raise ValueError(f"line {error.position[0]}: the XML is damaged ({error}).") from None
    for number, card in enumerate(root.iter("Cards"), 1):
        copies, name = card.get("Quantity", ""), card.get("Name", "").strip()
        side = card.get("Sideboard", "false").lower()
        if not (copies.isascii() and copies.isdigit() and name and side in ("true", "false")):
            raise ValueError(
                f"entry {number}: it needs a Name, a Quantity and a true or false Sideboard."
            )
        yield _Entry(f"entry {number}", "sideboard" if side == "true" else "main", copies, name)
