"""What to tell someone about a symbol that has no id. No advice loses or fuses residues."""

from __future__ import annotations

import re

from .._errors import InvalidInputError
from .._spec import BRACKETED, Spec
from .strings import USE_A_READER

_BRACKETED = re.compile(BRACKETED, re.ASCII)
_CHAIN_BREAKS = ":/|;,&+\\"


def refusal(spec: Spec, text: str, at: int, index: int | None = None) -> InvalidInputError:
    """The error for the symbol that starts at ``text[at]``."""
    word = _BRACKETED.match(text, at)
    symbol = word[0] if word else text[at]
    problem = f"{symbol!r} {_explain(spec, symbol)}"
    return InvalidInputError(problem, index=index, position=at + 1, symbol=symbol)


def _explain(spec: Spec, symbol: str) -> str:
    or_unknown = ", or pass invalid='unk'." if "unk" in spec.specials else "."
    if len(symbol) > 1:
        mask = f", whose mask is {spec.specials['mask']}" if "mask" in spec.specials else ""
        return f"is not a token of {spec.name}{mask}. Correct it{or_unknown}"
    if not spec.fold_case and len(spec.residues) < 2 and symbol.swapcase() in spec.vocab:
        note = " (in an alignment, lower case marks an insertion)" if spec.aligned else ""
        return f"is in the wrong case for {spec.name}{note}. Correct it{or_unknown}"
    if not spec.residues or spec.family_of(symbol) or symbol == "*":
        return f"has no token in {spec.name}. Replace it{or_unknown}"

    fault = f"is not {' or '.join(family.noun for family in spec.residues)}"
    if symbol in _CHAIN_BREAKS:
        advice = spec.pair_hint or "Encode each chain by itself."
        return f"{fault}, and may stand between two chains. {advice}"
    if symbol == ">":
        return f"{fault}, and may start a FASTA header. {USE_A_READER} Or correct it{or_unknown}"
    return f"{fault}. {'Correct' if symbol.isalpha() else 'Remove'} it{or_unknown}"
