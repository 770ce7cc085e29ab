"""`Strands`: the ids of the reverse complement of the bases that some ids stand for."""

from __future__ import annotations

import numpy as np

import seqtok
from seqtok import OptionError, Ragged, Texts

from ..._complement import COMPLEMENTS, each_backwards
from ..._positions import Array, ResidueMap

_COMPLEMENT = str.maketrans(COMPLEMENTS)
_AS_RNA, _AS_DNA = str.maketrans("Tt", "Uu"), str.maketrans("Uu", "Tt")
_STAND_INS = "SWRYKMBVDHNX."  # N comes late, because a tokenizer may fuse a run of them


class Strands:
    """``is_opaque`` tells, for each id, whether it fails to give back its bases."""

    def __init__(self, tok: seqtok.Tokenizer) -> None:
        self._tok, spec = tok, tok.spec
        if spec.kind not in ("dna", "rna", "mixed"):
            raise OptionError(
                f"reverse_complement needs DNA or RNA, and {spec.name} reads {spec.kind} input."
            )
        bases = [_bases_of(spec, i) for i in range(len(spec.tokens))]
        unknown = spec.id_of("unk")
        if unknown is not None and spec.widths[unknown] == 1:
            bases[unknown] = _stand_in(bases)
        partners = [text.translate(_COMPLEMENT) for text in bases]
        if spec.kind == "rna":
            partners = [text.translate(_AS_RNA) for text in partners]
        self._partners = Texts.of(partners).as_bytes()
        self.is_opaque: Array = self._partners.lengths == 0
        self._partner_ids = _ids_of(partners, bases, spec) if spec.k == 1 else None

    @property
    def keeps_lengths(self) -> bool:
        """Whether the two strands are sure to have as many tokens."""
        return self._partner_ids is not None

    def reverse(self, rows: Ragged) -> Ragged:
        """The other strand of each row. No row may hold a template, a marker or an opaque id."""
        if self._partner_ids is not None:
            return each_backwards(rows.with_ids(self._partner_ids.take(rows.ids)))
        residues = ResidueMap(self._tok.spec, rows)
        new = residues.advances.astype(np.int64)
        ends = self._partners.offsets[1:].take(rows.ids)
        letters = Ragged.gather(self._partners.ids, ends - new, new).ids
        texts = Texts.from_bytes(each_backwards(Ragged(letters, residues.firsts)))
        return self._tok.encode_flat(texts, add_special_tokens=False, verbose=False)

    def why_opaque(self, token_id: int) -> str:
        """What keeps an id from giving back its bases, and what can be done."""
        spec = self._tok.spec
        token = spec.tokens[token_id]
        leave_out = "Pass max_unknown=0 to leave out the pieces that have one, or"
        if token in spec.unsized:
            return f"{token!r} does not tell how many bases it stands for. {leave_out}"
        if token_id == spec.id_of("unk"):
            return f"{token!r} hides the letters that it stands for. {leave_out}"
        if token_id == spec.id_of("mask"):
            cause = "hides the bases that it stands for"
        elif token in spec.dividers:
            cause = "divides the record into several elements"
        elif _is_amino_acid(spec, token):
            cause = "is an amino acid"
        else:
            cause = "is not a base"
        return f"{token!r} {cause}. Encode the corpus without such records, or"


def _bases_of(spec: seqtok.Spec, token_id: int) -> str:
    """The bases that a token spells, or nothing if it is not all bases."""
    token = spec.tokens[token_id]
    text = spec.spell(token)
    if token in spec.structural or token in spec.unsized or len(text) != spec.widths[token_id]:
        return ""
    if _is_amino_acid(spec, text):
        return ""
    return text if COMPLEMENTS.keys() >= set(text) else ""


def _is_amino_acid(spec: seqtok.Spec, text: str) -> bool:
    return spec.kind == "mixed" and text.isupper()


def _stand_in(bases: list[str]) -> str:
    """A letter that reads as the unknown token, whose complement does too.

    If the vocabulary has the complement of every letter that it has, then the complement of a
    letter that it lacks is lacking too, and so it does not matter which letter the token hides.
    """
    letters = set("".join(bases).upper().translate(_AS_DNA))
    if any(COMPLEMENTS[letter] not in letters for letter in letters):
        return ""
    return next((letter for letter in _STAND_INS if letter not in letters), "")


def _ids_of(partners: list[str], bases: list[str], spec: seqtok.Spec) -> Array | None:
    """Each one-letter token's complement as an id, if the vocabulary has them all."""
    ids = {text.translate(_AS_DNA): i for i, text in enumerate(bases)}
    ids |= {text: i for i, text in enumerate(bases)}
    found = [ids.get(text, ids.get(text.translate(_AS_DNA))) for text in partners]
    if (unknown := spec.id_of("unk")) is not None:
        found[unknown] = unknown
    return None if None in found else np.array(found).astype(spec.dtype)
