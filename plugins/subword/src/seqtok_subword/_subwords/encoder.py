"""Encodes sequences as subwords.

A table first reads the letters, so that all the usual input rules hold. Special tokens then part
the text into words, which the pipeline cuts.
"""

from __future__ import annotations

import string
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import stringzilla as sz
from numpy.typing import NDArray

import seqtok
from seqtok import Ragged

from .recognising import is_byte_level
from .words import Words

Array = NDArray[Any]

_OTHER = "\uffff"  # a legal symbol that has no token. It is written as no text is.
_MOST_SPECIALS = 120
_SHORT = 2000  # letters, up to which one text needs no arrays


class SubwordEncoder(seqtok.Encoder):
    """The table's codes are the letters, then the unknown, then the special tokens."""

    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        letters = _letters_of(spec)
        whole = _typed_specials(spec)
        self._table = seqtok.Table(_spec_of_letters(spec, letters, whole))
        self._words = Words(spec, letters)

        lacking = (c for c in "NX" + string.ascii_uppercase if c not in letters.upper())
        self._ascii = (letters + next(lacking, "?")).encode().ljust(256, b"\0")
        self._unknown_code = len(letters)
        self._first_outside = len(letters) + (not self._words.loses_words)
        """Codes from this one up are tokens by themselves, and end a word."""
        outside = [spec.id_of("unk") or 0, *map(spec.vocab.__getitem__, whole)]
        self._ids_by_code = np.array([0] * len(letters) + outside, spec.dtype)
        self._codes_in = spec.widths.astype(np.int64)
        """How many of the table's codes each id covers."""
        self._codes_in[outside[1:]] = 1
        self._widths = spec.widths.tolist()

    def one(self, text: str) -> list[int] | None:
        if len(text) > _SHORT:
            return None
        codes = self._table.one(text)
        if max(codes, default=0) >= self._unknown_code:
            return None
        ids = self._words.one(codes.translate(self._ascii).decode())
        return ids if sum(map(self._widths.__getitem__, ids)) == len(codes) else None

    def lists_with_spans(self, texts: list[str]) -> list[Any] | None:
        """Where texts are only letters, each token starts at the end of the one before."""
        if not all(map(str.isalpha, texts)):
            return None
        alone = self.one(texts[0]) if len(texts) == 1 else None
        found = []
        for text, ids in zip(texts, [alone] if alone else self(texts).tolist(), strict=True):
            edges = list(accumulate(map(self._widths.__getitem__, ids), initial=0))
            if edges[-1] != len(text):  # it has an unsized token
                return None
            found.append((ids, list(pairwise(edges))))
        return found

    def __call__(self, batch: Sequence[str]) -> Ragged:
        letters = self._table(batch)
        rows = self._cut(letters)
        if not self._words.is_exact:
            self._check_cover(rows, letters)
        return rows

    def _as_ascii(self, codes: Ragged) -> Ragged:
        return codes.with_ids(np.frombuffer(sz.translate(codes.ids.data, self._ascii), np.uint8))

    def _cut(self, letters: Ragged) -> Ragged:
        if letters.highest() < self._first_outside:
            return self._words(self._as_ascii(letters))
        starts, stops, ends = _stretches(letters, self._first_outside)
        words = Ragged.gather(letters.ids, starts, stops - starts)
        after = Ragged.gather(letters.ids, stops, ends - stops)
        parts = [self._words(self._as_ascii(words)), after.with_ids(self._ids_by_code[after.ids])]
        rows = Ragged.side_by_side([p.with_ids(p.ids.astype(self.spec.dtype)) for p in parts])
        return Ragged(rows.ids, rows.offsets[starts.searchsorted(letters.offsets)])

    def _sizes(self, rows: Ragged, letters: Ragged) -> Array:
        """How many of the table's codes each token of these rows covers."""
        sizes: Array = self._codes_in.take(rows.ids)
        if self._words.runs:
            is_run = np.isin(rows.ids, [self.spec.vocab[token] for token in self.spec.unsized])
            rows_with_runs = np.unique(rows.row_of(is_run.nonzero()[0])).tolist()
            texts = (letters[i].tobytes().translate(self._ascii) for i in rows_with_runs)
            sizes[is_run] = [len(m[0]) for text in texts for m in self._words.runs.finditer(text)]
        return sizes

    def _check_cover(self, rows: Ragged, letters: Ragged) -> None:
        covered = rows.with_ids(self._sizes(rows, letters)).sums()
        if len(wrong := (covered != letters.lengths).nonzero()[0]):
            index = int(wrong[0])
            raise seqtok.InvalidInputError(
                f"the pipeline of {self.spec.name} gives tokens for {covered[index]} of its "
                f"{letters.lengths[index]} residues. It may write an unknown letter as bytes, "
                "or give up on a word over its max_input_chars_per_word.",
                index=index,
            )

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        """A token of no residues, such as a line end, lies where the next residue starts."""
        letters = self._table(batch)
        sizes = self._sizes(self._cut(letters), letters)
        after = sizes.cumsum()
        begins, ends = self._table.spans(batch)
        starts = begins.take(after - sizes, mode="clip")
        return starts, np.where(sizes > 0, ends.take(after - 1, mode="clip"), starts)

    def decode(self, rows: Ragged, skip_special_tokens: bool) -> list[Any]:
        mask = self.spec.id_of("mask")
        if skip_special_tokens and mask is not None and len(at := (rows.ids == mask).nonzero()[0]):
            raise seqtok.InvalidInputError(
                "a mask among subwords stands for an unknown number of residues. Fill it in, or "
                "pass skip_special_tokens=False.",
                index=int(rows.row_of(at[0])),
            )
        return super().decode(rows, skip_special_tokens)

    def decode_one(self, ids: list[Any], skip_special_tokens: bool) -> str | None:
        has_mask = skip_special_tokens and self.spec.id_of("mask") in ids
        return None if has_mask else self.decoder.one(ids, skip_special_tokens)


def _letters_of(spec: seqtok.Spec) -> str:
    """The residues that are tokens. A byte-level vocabulary has many that were never trained."""
    plain = {spec.spell(token) for token in spec.tokens if token not in spec.structural}
    legal = "".join(family.legal for family in spec.residues) + "*"
    letters = {text for text in plain if len(text) == 1 and text.upper() in legal}
    trained = "".join(text for text in plain if len(text) > 1 and text.isalpha())
    if is_byte_level(plain):
        twin = {"dna": "Uu", "rna": "Tt"}.get(spec.kind, "")
        letters = set(filter(str.isalpha, letters)) - set(twin)
    if spec.fold_case:
        is_own_case = str.islower if trained.islower() else str.isupper
        letters -= {letter.swapcase() for letter in letters if is_own_case(letter)}
    return "".join(sorted(letters))


def _typed_specials(spec: seqtok.Spec) -> list[str]:
    """The special tokens that text may hold: as many as a table has room for, by role first."""
    in_order = (*spec.specials.values(), *spec.dividers, *spec.special_tokens)
    return [token for token in dict.fromkeys(in_order) if spec.spell(token).strip()][
        :_MOST_SPECIALS
    ]


def _spec_of_letters(spec: seqtok.Spec, letters: str, whole: list[str]) -> seqtok.Spec:
    roles = {"unk": _OTHER if spec.has_own("unk") else None, "mask": spec.specials.get("mask")}
    return seqtok.Spec(
        name=spec.name,
        kind=spec.kind,
        tokens=(*letters, _OTHER, *whole),
        specials={role: token for role, token in roles.items() if token},
        extra_specials=whole,
        aliases=spec.aliases,
        invalid=spec.invalid,
        fold_case=spec.fold_case,
    )


def _stretches(letters: Ragged, first_outside: int) -> tuple[Array, Array, Array]:
    """Each row, cut after every code that is outside words: starts, ends of words, and ends."""
    is_outside = letters.ids >= first_outside
    last_of_run = is_outside & ~np.append(is_outside[1:], False)
    cuts = np.sort(np.concatenate([letters.offsets, last_of_run.nonzero()[0] + 1]))
    starts, ends = cuts[:-1], cuts[1:]
    outside_counts = Ragged(is_outside, cuts).sums()
    return starts, ends - outside_counts, ends
