"""Reads the names of variants: ``K2A``, HGVS such as ``p.Lys2del`` and ``c.7G>A``, and ``GT7G``."""

from __future__ import annotations

import re
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from seqtok import InvalidInputError
from seqtok.sequences import THREE_LETTER_CODES

STOP = "*"
Family = Literal["protein", "bases"]
Action = Literal["replace", "insert", "duplicate", "invert", "keep"]

_NUMBER, _LETTERS = r"-?\d{1,10}", r"[A-Za-z*]"
_SUBSTITUTION = re.compile(rf"([A-Za-z])({_NUMBER})([A-WYZa-wyz])")
_WITH_PROTEIN = re.compile(r"(.*[cgnmr]\.\S+)\s+\((p\..+)\)")  # as ClinVar writes both
_ACCESSION = re.compile(r"^[\w.()-]+:(?=[pcgnmr]\.)")
_NUMBERING = re.compile(r"([pcgnmr])\.")
_BETWEEN = re.compile(r"[:;,/+\s]+")
_WILD_TYPE = ("=", "wt", "_wt")
_PLACE = re.compile(rf"({_LETTERS}*)({_NUMBER})(?:_({_LETTERS}*)({_NUMBER}))?(\D+)")
_ACTIONS: tuple[tuple[Action, re.Pattern[str]], ...] = (
    ("keep", re.compile(rf"(?P<old>{_LETTERS}*)=")),
    ("replace", re.compile(rf"(?i)del(?P<old>{_LETTERS}*?)ins(?P<new>{_LETTERS}+)")),
    ("replace", re.compile(rf"(?i)del(?P<old>{_LETTERS}*)|-")),
    ("insert", re.compile(rf"(?i)ins(?P<new>{_LETTERS}+)")),
    ("duplicate", re.compile(rf"(?i)dup(?P<old>{_LETTERS}*)")),
    ("invert", re.compile(r"(?i)inv(?P<only_bases>)")),
    ("replace", re.compile(rf"(?P<old>{_LETTERS}+)(?P<only_bases>>)(?P<new>{_LETTERS}+)")),
    ("replace", re.compile(rf"(?P<bare>)(?P<new>{_LETTERS}+)")),
)
_UNREADABLE = (
    (
        re.compile(r"\d(?!ins|del)[A-Za-z*]*(?:fs|ext)"),
        "its new residues are not in its name. Write it as delins.",
    ),
    (re.compile(r"\?|^p\.\(?0\)?$"), "it does not say what the sequence becomes."),
    (re.compile(r"\].*\[|\(;\)|=/"), "it is not one allele. Give each by itself."),
    (re.compile(r"\([A-Za-z]*\d+_[A-Za-z]*\d+\)|\(\d+\)"), "its place or its length is uncertain."),
    (
        re.compile(r"(?:^|:)[cnr]\..*[-+*]\d"),
        "it lies in an intron or a UTR, which the wild type's numbers do not reach.",
    ),
)
_EXAMPLES = "such as 'K2A', 'p.Lys2del', 'K2_T3insG', '7G>A' or 'A40G:T41S'"


class Change(NamedTuple):
    """What happens to the residues numbered ``first`` to ``last``. An insertion is between them."""

    first: int
    last: int
    stated: tuple[tuple[int, str], ...]
    """The wild type's letters, by number, as far as the name gives them."""
    new: str
    action: Action = "replace"
    family: Family | None = None
    """What the wild type must have there, if the name's form tells."""


def parse(name: Any, reads_protein: bool) -> list[Change]:
    """The changes that a name lists. Those of the wild type itself are none."""
    if not isinstance(name, str):
        raise InvalidInputError(f"it is not the name of a variant, {_EXAMPLES}.")
    if match := _SUBSTITUTION.fullmatch(name):
        number = int(match[2])
        return [Change(number, number, ((number, match[1]),), match[3])]
    name = unquote(name).strip().rstrip(";,")
    if both := _WITH_PROTEIN.fullmatch(name):
        name = both[2] if reads_protein else both[1]
    for pattern, problem in _UNREADABLE:
        if pattern.search(name):
            raise InvalidInputError(problem)
    changes, numbering = [], None
    for word in _BETWEEN.split(re.sub(r"[][()]", "", _ACCESSION.sub("", name))):
        if prefix := _NUMBERING.match(word):
            numbering, word = prefix[1], word[prefix.end() :]
        if word.lower() not in _WILD_TYPE:
            changes.append(_change(word, numbering, reads_protein))
    return [change for change in changes if change is not None]


def _change(word: str, numbering: str | None, reads_protein: bool) -> Change | None:
    place = _PLACE.fullmatch(word)
    action, parts = _action(re.sub("(?i)stop$", STOP, place[5])) if place else (None, {})
    if place is None or action is None:
        raise InvalidInputError(f"it is not the name of a variant, {_EXAMPLES}.")
    in_codes = reads_protein and numbering in (None, "p") and place[1].title() in THREE_LETTER_CODES
    written = place[1], place[3] or "", parts.get("old", ""), parts.get("new", "")
    at_first, at_last, old, new = (_letters(text, in_codes) for text in written)
    has_codes = (at_first, at_last, old, new) != written
    if reads_protein and written[3] in ("X", "x") and at_first.upper() != "X":
        raise InvalidInputError("X can mean a stop or any residue. Write *, Ter or Xaa.")

    first = int(place[2])
    last = int(place[4]) if place[4] else first + max(len(at_first), len(old), 1) - 1
    if last < first or (old and len(old) != last - first + 1) or (place[4] and len(at_first) > 1):
        raise InvalidInputError("its numbers do not fit its letters, or run backwards.")
    if action == "insert" and last != first + 1:
        raise InvalidInputError("an insertion goes between two neighbours, as in 'K2_T3insG'.")
    if "bare" in parts and (place[4] or not at_first):
        raise InvalidInputError("a substitution names one place and its letters, as 'K2A' does.")
    stated = (*enumerate(at_first, first), *enumerate(at_last, last), *enumerate(old, first))

    if stated and all(letter == STOP for _, letter in stated) and (action == "keep" or new == STOP):
        return None  # the stop stays a stop

    as_bases = "only_bases" in parts or not at_first or len(at_first) > 1
    as_bases = as_bases or ("bare" in parts and len(new) > 1) or numbering not in (None, "p")
    as_protein = has_codes or numbering == "p" or STOP in new
    if as_bases and as_protein:
        raise InvalidInputError("it mixes the forms for proteins and for nucleotides.")
    family: Family | None = "protein" if as_protein else "bases" if as_bases else None
    return Change(first, last, stated, new, action, family)


def _action(text: str) -> tuple[Action | None, dict[str, str]]:
    for action, pattern in _ACTIONS:
        if match := pattern.fullmatch(text):
            return action, {k: v for k, v in match.groupdict().items() if v is not None}
    return None, {}


def _letters(text: str, in_codes: bool) -> str:
    """One letter a residue. Codes are known by their case, or by the name's first."""
    words = re.findall(r"\*|.{1,3}", text)
    is_coded = in_codes or all(word.istitle() or word == STOP for word in words)
    codes = [STOP if word == STOP else THREE_LETTER_CODES.get(word.title()) for word in words]
    if is_coded and all(codes):
        return "".join(filter(None, codes))
    if len(text) > 1 and (in_codes or (text.istitle() and len(text) % 3 == 0)):
        raise InvalidInputError(f"{text!r} is not written in three-letter codes.")
    return text
