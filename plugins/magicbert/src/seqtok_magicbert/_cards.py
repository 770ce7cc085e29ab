"""The encoder: a card's name to its id, exactly or as people type it."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Any

import seqtok

from ._entries import ListedName

if TYPE_CHECKING:
    from ._index import NameIndex

_MANY = 1000  # names in a batch, from which arrays beat a dict
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc`\u00b4", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2013\u2014", "-")
    | {"æ": "ae"}
)
_SLASHES = re.compile(r" ?/+ ?")


def _loosely(name: str) -> str:
    """A name without its case, accents, curly quotes and spacing around slashes."""
    name = name.casefold()
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name.translate(_PLAIN))
        name = "".join(c for c in letters if not unicodedata.combining(c))
    name = " ".join(name.split())
    return _SLASHES.sub("/", name) if "/" in name else name


class CardEncoder(seqtok.Encoder):
    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        self._ids = dict(spec.vocab)

    def __call__(self, batch: Sequence[Sequence[Any]]) -> seqtok.Ragged:
        import numpy as np

        lengths = np.fromiter(map(len, batch), np.int64, len(batch))
        count = int(lengths.sum())
        ids = self._index.look_up(batch, count) if count >= _MANY else None
        if ids is None:
            exact = self._ids.get
            found = [
                exact(name, -1) if type(name) is str else -1 for deck in batch for name in deck
            ]
            ids = np.array(found, np.int32)
        rows = seqtok.Ragged.from_lengths(ids, lengths)
        if len(missed := (ids < 0).nonzero()[0]):
            decks = rows.offsets.searchsorted(missed, "right") - 1
            places = zip(decks.tolist(), (missed - rows.starts[decks]).tolist(), strict=True)
            ids[missed] = [self._find(batch[deck][at], deck, at + 1) for deck, at in places]
        return seqtok.Ragged.from_lengths(ids.astype(self.spec.dtype), lengths)

    @cached_property
    def _index(self) -> NameIndex:
        from ._index import NameIndex

        return NameIndex(self.spec.tokens)

    @cached_property
    def _loose(self) -> dict[str, list[str]]:
        """The cards that each loose name could be. A whole name hides a front face."""
        whole, fronts = defaultdict(list), defaultdict(list)
        for card in self.spec.tokens:
            key = _loosely(card)
            whole[key].append(card)
            if "/" in key:
                fronts[key.partition("/")[0]].append(card)
        return {**fronts, **whole}

    def _matches(self, name: str) -> list[str]:
        """The cards that a loosely typed name could be. Some vocabularies have only front faces."""
        key = _loosely(name)
        front, slash, back = key.partition("/")
        if key in self._loose or not slash:
            return self._loose.get(key, [])
        if "//" not in name and back in self._loose:  # as in "Island/Swamp": two cards
            return []
        return [card for card in self._loose.get(front, []) if _loosely(card) == front]

    def _find(self, name: Any, index: int, position: int) -> int:
        name = name.decode(errors="replace") if isinstance(name, bytes) else name
        if not isinstance(name, str):
            problem = f"{name!r} is not a card's name."
            if isinstance(name, PathLike):
                problem += " To encode a file, use seqtok_tools.encode_file."
            raise seqtok.InvalidInputError(problem, index=index, position=position)
        if name in self._ids:
            return self._ids[name]
        cards = [name.strip()] if name.strip() in self._ids else self._matches(name)
        if len(cards) == 1:
            return self._ids[cards[0]]
        if self.spec.invalid == "unk":
            return self._ids[self.spec.specials["unk"]]
        problem = (
            f"{name[:200]!r} {self._why(name[:200], cards)} Correct it, or pass invalid='unk'."
        )
        if isinstance(name, ListedName):
            problem = f"line {name.line}: {problem}"
            raise seqtok.InvalidInputError(problem, index=index, symbol=str(name))
        raise seqtok.InvalidInputError(problem, index=index, position=position, symbol=name)

    def _why(self, name: str, cards: list[str]) -> str:
        from difflib import get_close_matches

        if cards:
            return f"could be {' or '.join(map(repr, cards))}."
        near = [self._loose[key][0] for key in get_close_matches(_loosely(name), self._loose)]
        return "is not a known card." + (f" Nearest: {', '.join(map(repr, near))}." if near else "")

    def spans(self, batch: Sequence[Sequence[str]]) -> tuple[Any, Any]:
        import numpy as np

        ends = np.fromiter(map(len, chain.from_iterable(batch)), np.int64)
        return np.zeros_like(ends), ends

    def decode(self, rows: seqtok.Ragged, skip_special_tokens: bool) -> list[list[str]]:
        tokens, widths = self.spec.tokens, self.spec.widths
        kept = (row[widths[row] > 0] for row in rows) if skip_special_tokens else rows
        return [[tokens[i] for i in row.tolist()] for row in kept]
