"""A deck, and how the entries of a list are sorted into its sections."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from seqtok import InvalidInputError

from ._deck_text import TextDeck, unclear_blank
from ._deck_xml import xml_entries
from ._entries import AFTER_A_BLANK, AFTER_THE_SIDEBOARD, Entry, ListedName, require_utf8
from ._text import read_text

MAX_CARDS = 10_000
_MAX_FILE = 1 << 22
_MAX_SIDEBOARD = 15
_LIMITED, _CONSTRUCTED, _WITH_YORION, _COMMANDER = 40, 60, 80, 100  # the sizes of decks

_Sections = dict[str, list[Entry]]
"""Each section's entries, one per copy."""


@dataclass
class Deck:
    """Each section's cards, one name per copy. A tokenizer takes its commander and main deck."""

    commander: list[str] = field(default_factory=list)
    companion: list[str] = field(default_factory=list)
    main: list[str] = field(default_factory=list)
    sideboard: list[str] = field(default_factory=list)

    def __seqtok_input__(self) -> list[str]:
        return [*self.commander, *self.main]


def read_deck(path: str | PathLike[str]) -> Deck:
    """Read a deck from a text export or an MTGO ``.dek`` file."""
    sections = _read(Path(path))
    return Deck(**{name: [entry.name for entry in sections[name]] for name in vars(Deck())})


def read_listed_names(path: Path) -> list[str]:
    """A deck's input, in names that remember their lines."""
    sections = _read(path)
    return [ListedName.of(entry) for entry in sections["commander"] + sections["main"]]


def _read(path: Path) -> _Sections:
    text = read_text(path, _MAX_FILE, strict=False)
    try:
        if text.lstrip().startswith("<"):
            sections = _sections(xml_entries(text))
            _find_commander(sections, "sideboard")  # which is where MTGO keeps it
        else:
            deck = TextDeck(text)
            sections = _sections(deck.entries())
            _settle_unheaded(sections, deck.could_be_from_mtgo)
        if not sections["main"] and not sections["commander"]:
            raise ValueError("line 1: there is no card in the main deck.")
    except ValueError as error:
        raise InvalidInputError(f"{path}, {error}") from error
    return sections


def _sections(entries: Iterable[Entry]) -> _Sections:
    sections: _Sections = defaultdict(list)
    total = 0
    for entry in entries:
        require_utf8(entry.name, entry.line)
        copies = int(entry.copies.lstrip("0")[:9] or 0)
        total += copies
        if total > MAX_CARDS:
            raise ValueError(
                f"line {entry.line}: the deck passes the limit of {MAX_CARDS:,} cards."
            )
        sections[entry.section] += [entry] * copies
    return sections


def _settle_unheaded(sections: _Sections, could_be_from_mtgo: bool) -> None:
    """Cards that only a blank line sets apart are the commander, or else of the sideboard."""
    after_blank, main = sections[AFTER_A_BLANK], len(sections["main"])
    if len(after_blank) > _MAX_SIDEBOARD and main not in (_LIMITED, _CONSTRUCTED):
        raise unclear_blank(after_blank[0].line)
    _find_commander(sections, AFTER_THE_SIDEBOARD)
    _find_commander(sections, AFTER_A_BLANK)
    if could_be_from_mtgo and _completes_commander_deck(sections["sideboard"], main):
        _find_commander(sections, "sideboard")
    sections["sideboard"] += sections[AFTER_A_BLANK] + sections[AFTER_THE_SIDEBOARD]


def _find_commander(sections: _Sections, section: str) -> None:
    """Take a section for the commander where it must be, and refuse it where it only may be."""
    cards, main = sections[section], len(sections["main"])
    if sections["commander"] or not cards:
        return
    if _completes_commander_deck(cards, main):
        sections["commander"], sections[section] = cards, []
    elif _may_hold_commander(len(cards), main):
        raise ValueError(
            f"line {cards[0].line}: after a main deck of {main} cards, {cards[0].name!r} could be "
            "a commander or start a sideboard. In a text list, put the heading 'Commander' or "
            "'Sideboard' above it."
        )


def _completes_commander_deck(cards: list[Entry], main: int) -> bool:
    one_or_partners = len(cards) == len({card.name for card in cards}) <= 2
    return one_or_partners and main + len(cards) == _COMMANDER


def _may_hold_commander(cards: int, main: int) -> bool:
    if cards > 2:
        return _WITH_YORION < main < _COMMANDER
    is_brawl = main + cards == _CONSTRUCTED
    return is_brawl or (main > _CONSTRUCTED and main != _WITH_YORION)
