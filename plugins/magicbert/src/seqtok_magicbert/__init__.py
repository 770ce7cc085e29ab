"""MagicBERT, for which a card is one token and a deck is one input."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import seqtok

from ._cards import CardEncoder
from ._decks import Deck, read_deck, read_listed_names
from ._methods import CardMethods
from ._vocabulary import spec_from

__all__ = ["Deck", "read_deck"]


@seqtok.hookimpl
def seqtok_spec() -> seqtok.NeedsSource:
    return seqtok.NeedsSource(
        "a tokenizer.json, a saved folder, a hub id, or card names (a list, or a file with one a "
        "line)"
    )


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source) -> seqtok.Spec | None:
    return spec_from(source)


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    return CardEncoder(spec)


@seqtok.hookimpl
def seqtok_methods() -> type:
    return CardMethods


@seqtok.hookimpl
def seqtok_reader() -> seqtok.Reader:
    return _read


def _read(path: Path) -> Iterator[tuple[str, list[str]]]:
    yield path.stem, read_listed_names(path)
