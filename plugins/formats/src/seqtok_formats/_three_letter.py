"""The add-on ``three-letter``: reads ``Met-Lys-Thr`` as ``MKT``."""

from __future__ import annotations

import re
from collections.abc import Sequence

import seqtok
from seqtok import sequences
from seqtok.sequences import THREE_LETTER_CODES

# A special token, a code in title case that runs into the next, or a word between separators.
_WORD = re.compile(rf"{seqtok.BRACKETED}|[A-Z][a-z]{{2}}(?![a-z])|[A-Za-z0-9]+|[^\s,.-]")


@seqtok.hookimpl
def seqtok_preprocessor(spec: seqtok.Spec) -> seqtok.Preprocessor:
    if not any(family.has_stop for family in spec.residues):
        raise seqtok.OptionError(f"three-letter is for proteins, which {spec.name} does not read.")
    return ThreeLetter(spec)


class ThreeLetter:
    """Text in one-letter codes, such as ``MKT`` or ``METLYSTHR``, is left as it is."""

    def __init__(self, spec: seqtok.Spec) -> None:
        # For a model that also reads DNA, a marker says that Cys-Ala-Thr is not.
        self._marker = "".join(spec.markers[:1]) if spec.kind == "mixed" else ""

    def __call__(self, texts: Sequence[str]) -> list[str]:
        return [self._read(text, index) for index, text in enumerate(texts)]

    def _read(self, text: str, index: int) -> str:
        if text.isalpha() and (text.isupper() or text.islower()):
            return text
        words = list(_WORD.finditer(text))
        codes = [word for word in words if word[0][0].isalnum()]
        unknown = [word for word in codes if word[0].title() not in THREE_LETTER_CODES]
        if unknown and sequences.is_three_letter(text):
            symbol = unknown[0][0][:40]
            raise seqtok.InvalidInputError(
                f"{symbol!r} is not a three-letter code. Write Xaa for a residue that has none.",
                index=index,
                position=unknown[0].start() + 1,
                symbol=symbol,
            )
        if unknown or not codes or (len(codes) == 1 and not codes[0][0].istitle()):
            return text
        protein = "".join(THREE_LETTER_CODES.get(word[0].title(), word[0]) for word in words)
        could_be_dna = sequences.guess_kind(protein) != "protein" and "<" not in protein
        return self._marker + protein if could_be_dna else protein
