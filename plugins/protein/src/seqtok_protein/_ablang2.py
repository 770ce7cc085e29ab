"""AbLang2, whose row is ``<heavy>|<light>``. A missing chain has no brackets.

No template can say that, so the encoder writes the brackets and the bar.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import seqtok

from ._chain_pairs import PairMethods

_TOKENS = "<MRHKDESTNQCGPAVIFYWL->*X|"
_OPEN, _CLOSE, _BAR = map(_TOKENS.index, "<>|")
_BRACKETED_CHAIN = r"\s*+(?:<[A-Z*]++>\s*+)?"
_UPSTREAM_FORM = re.compile(rf"{_BRACKETED_CHAIN}\|{_BRACKETED_CHAIN}")
_GAP, _BRACKET = re.compile("[-.]"), re.compile(r"<\w+>|[<>]")


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    chain = options.get("chain")
    if chain not in (None, "heavy", "light"):
        raise seqtok.OptionError(f"chain must be 'heavy', 'light' or None, not {chain!r}.")
    return seqtok.Spec(
        name="ablang2",
        tokens=tuple(_TOKENS),
        specials={"pad": "-", "mask": "*", "unk": "X"},
        separators=("<", ">"),
        markers=("|",),  # all that follows it is the light chain
        pair_hint="Write an antibody as 'heavy|light'.",
        options={"chain": chain},
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "chain": "What text with no '|' is: 'heavy' or 'light'.",
    }


@seqtok.hookimpl
def seqtok_preprocessor(spec: seqtok.Spec) -> seqtok.Preprocessor:
    return partial(_check_antibodies, needs_bar=spec.options["chain"] is None)


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    return ChainEncoder(spec)


@seqtok.hookimpl
def seqtok_methods() -> type:
    return PairMethods


def _check_antibodies(texts: Sequence[str], needs_bar: bool) -> Sequence[str]:
    for index, text in enumerate(texts):
        if fault := _fault(text, needs_bar):
            at, problem = fault
            raise seqtok.InvalidInputError(problem, index=index, position=at + 1)
    return texts


def _fault(text: str, needs_bar: bool) -> tuple[int, str] | None:
    """Where a text stops being one antibody, and why."""
    if ("-" in text or "." in text) and (found := _GAP.search(text)):
        return found.start(), f"{found[0]!r} is a gap, and to ablang2 '-' is padding. Remove it."
    has_bracket = "<" in text or ">" in text
    if has_bracket and not _UPSTREAM_FORM.fullmatch(text) and (found := _BRACKET.search(text)):
        return found.start(), f"{found[0]!r} has no place in 'heavy|light'. The mask is '*'."
    first_bar, last_bar = text.find("|"), text.rfind("|")
    if first_bar != last_bar:
        return text.index("|", first_bar + 1), "'|' starts a third chain. Write 'heavy|light'."
    if first_bar < 0 and needs_bar and text.strip():
        return 0, (
            "this chain could be heavy or light. Write 'heavy|light', 'heavy|' or '|light', "
            "or pass chain='heavy' or chain='light' to seqtok.get."
        )
    return None


class ChainEncoder(seqtok.Encoder):
    """Puts brackets around each chain that has residues, and one bar between the two."""

    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        self._letters = seqtok.Table(spec)
        self._lone_is_light = spec.options["chain"] == "light"

    def one(self, text: str) -> bytes:
        heavy, bar, light = self._letters.one(text).partition(bytes([_BAR]))
        if not bar and self._lone_is_light:
            heavy, light = light, heavy
        return b"%s%c%s" % (_bracketed(heavy), _BAR, _bracketed(light))

    def __call__(self, batch: Sequence[str]) -> seqtok.Ragged:
        letters = self._letters(batch)
        return self._laid_out(letters, letters.ids, _OPEN, _CLOSE, _BAR)

    def spans(self, batch: Sequence[str]) -> tuple[Any, Any]:
        """As a template's tokens do, the bar and the added brackets have the offsets (0, 0)."""
        letters = self._letters(batch)
        starts, ends = (self._laid_out(letters, at, 0, 0, 0) for at in self._letters.spans(batch))
        return starts.ids, ends.ids

    def _laid_out(
        self, letters: seqtok.Ragged, values: Any, opener: int, closer: int, bar: int
    ) -> seqtok.Ragged:
        """``values``, of which there is one a letter, among the other three."""
        import numpy as np

        row_starts, row_ends = letters.starts, letters.offsets[1:]
        heavy_ends = np.array(row_starts if self._lone_is_light else row_ends)
        light_starts = heavy_ends.copy()
        bars = (letters.ids == _BAR).nonzero()[0]
        rows_with_bar = letters.row_of(bars)
        heavy_ends[rows_with_bar], light_starts[rows_with_bar] = bars, bars + 1

        def chain(starts: Any, ends: Any) -> list[seqtok.Ragged]:
            is_bare = ends > starts
            is_bare[is_bare] = letters.ids[starts[is_bare]] != _OPEN
            before, after = (
                seqtok.Ragged.from_lengths(np.full(is_bare.sum(), fill, values.dtype), is_bare)
                for fill in (opener, closer)
            )
            return [before, seqtok.Ragged.gather(values, starts, ends - starts), after]

        heavy, light = chain(row_starts, heavy_ends), chain(light_starts, row_ends)
        return seqtok.Ragged.side_by_side([*heavy, bar, *light])

    def decode(self, rows: seqtok.Ragged, skip_special_tokens: bool) -> list[Any]:
        texts = super().decode(rows, skip_special_tokens)
        if skip_special_tokens:
            return [text.replace("<", "").replace(">", "") for text in texts]
        return texts


def _bracketed(chain: bytes) -> bytes:
    return b"%c%s%c" % (_OPEN, chain, _CLOSE) if chain and chain[0] != _OPEN else chain
