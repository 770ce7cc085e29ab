"""Makes the `Spec` from a trained tokenizer, or from card names for a new model."""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import Any

import seqtok

from ._text import read_text

_SPECIALS = {role: f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
_BASIC_LANDS = {"plains", "island", "swamp", "mountain", "forest"}
_MAX_LIST = 1 << 26


def spec_from(source: seqtok.Source) -> seqtok.Spec | None:
    if source.backend is not None:
        return _from_backend(source)
    if not source.requested:
        return None
    if source.path:
        return _from_names(read_text(source.path, _MAX_LIST).splitlines(), source)
    return _from_names(source.object, source) if isinstance(source.object, Iterable) else None


def _from_backend(source: seqtok.Source) -> seqtok.Spec | None:
    backend = source.backend
    assert backend is not None
    cards = sorted(set(backend.get_vocab()) - set(source.special_tokens))
    names = [card for card in cards if " " in card.strip()]
    lands = _BASIC_LANDS.intersection(map(str.lower, cards))
    if not source.requested and not (lands and len(names) > len(cards) / 4):
        return None
    if not names and type(backend.model).__name__ != "WordLevel":
        return None
    for card in names[:200] or cards[:200]:
        if backend.encode([card], is_pretokenized=True, add_special_tokens=False).tokens != [card]:
            return None
    return source.describe(name="magicbert", kind="names")


def _from_names(lines: Iterable[object], source: seqtok.Source) -> seqtok.Spec:
    names: list[Any] = list(lines)
    if not all(isinstance(name, str) for name in names):
        raise seqtok.SourceError(
            f"Card names must all be text, and those of {source.label} are not."
        )
    names = sorted(names) if isinstance(lines, Set) else names  # a set's order varies by process
    cards = [card for name in names if (card := str(name).strip())]
    if not cards or cards[0].startswith("{"):
        raise seqtok.SourceError(f"{source.label} is not a list of card names, one a line.")
    return seqtok.Spec(
        name="magicbert",
        kind="names",
        tokens=list(dict.fromkeys([*_SPECIALS.values(), *cards])),
        specials=_SPECIALS,
        template="[CLS] $A [SEP]",
        pair_template="[CLS] $A [SEP] $B:1 [SEP]:1",
    )
