"""Turns ids back into sequences."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import stringzilla as sz

from .._arrays.ragged import Ragged
from .._arrays.runs import Array
from .._spec import Spec

_LONG = 255  # in a table of first bytes: this id is written with several
_UNKNOWN = "\x1a"  # an unknown residue, until its neighbours say which letter it takes


class Decoder:
    """Writes each id's spelling, with nothing between them."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._is_mixed = spec, len(spec.residues) > 1
        self._whole = _Spellings([spec.spell(token) for token in spec.tokens])

    @cached_property
    def _residues(self) -> _Spellings:
        spec = self._spec
        letters = [family.unknown for family in spec.residues] or ["X"]
        letter = _UNKNOWN if len(letters) > 1 else letters[0]
        spellings = [spec.spell(token) for token in spec.tokens]
        for i in map(spec.vocab.__getitem__, spec.special_tokens):
            spellings[i] = (spec.unknown_as or letter) * int(spec.widths[i])
        return _Spellings(spellings)

    def one(self, ids: list[Any], skip_special_tokens: bool) -> str | None:
        """The text of a list, if it holds only ids."""
        text = (self._residues if skip_special_tokens else self._whole).write_one(ids)
        return self._name_unknowns(text) if text and _UNKNOWN in text and self._is_mixed else text

    def __call__(self, rows: Ragged, skip_special_tokens: bool) -> list[str]:
        texts = (self._residues if skip_special_tokens else self._whole).write(rows)
        if skip_special_tokens and self._is_mixed:
            return [self._name_unknowns(text) if _UNKNOWN in text else text for text in texts]
        return texts

    def _name_unknowns(self, text: str) -> str:
        """Write each unknown as the residues of its own element are written."""
        upper, lower = (family.unknown for family in self._spec.residues)
        dividers = "|".join(map(re.escape, self._spec.dividers)) or "$"
        elements = re.split(f"({dividers})", text)
        return "".join(e.replace(_UNKNOWN, lower if e.islower() else upper) for e in elements)


def _text(letters: bytes) -> str:
    return letters.strip(b"\0").replace(b"\0", b"").decode()


class _Spellings:
    """Each id's bytes, as one NUL-padded record."""

    def __init__(self, spellings: list[str]) -> None:
        self._texts = spellings
        encoded = [text.encode() for text in spellings]
        self._records = np.array(encoded, f"S{1 << (max(map(len, encoded)) - 1).bit_length()}")
        first = bytes(_LONG if len(raw) > 1 else (raw or b"\0")[0] for raw in encoded[:256])
        self.first = first.ljust(256, bytes([_LONG]))

    def write_one(self, ids: list[Any]) -> str | None:
        try:
            if len(self._texts) <= 256 and _LONG not in (
                letters := sz.translate(bytes(ids), self.first)
            ):
                return _text(letters)
            return "".join([self._texts[i] for i in ids]) if min(ids) >= 0 else None
        except (IndexError, TypeError, ValueError):  # these are not all ids
            return None

    def write(self, rows: Ragged) -> list[str]:
        written = self._spell(rows.ids)
        size, width = written.itemsize, rows.longest
        if width > 1 and width * len(rows) == len(written):
            # NumPy drops each row's trailing NULs, and with them a padded batch's padding.
            skip = int(size == 1 and not np.count_nonzero(written[::width]))  # as for <cls>
            lines = np.ndarray(len(rows), f"S{width * size - skip}", written, skip, (width * size,))
            cut: list[bytes] = lines.tolist()
        else:
            raw, edges = written.tobytes(), (rows.offsets * size).tolist()
            cut = [raw[start:end] for start, end in pairwise(edges)]
        if size > 1:
            return [row.translate(None, b"\0").decode() for row in cut]
        return list(map(_text if b"\0" in b"".join(cut) else bytes.decode, cut))

    def _spell(self, ids: Array) -> Array:
        if ids.itemsize == 1:
            letters = sz.translate(ids.data, self.first)
            if _LONG not in letters:
                return np.frombuffer(letters, "S1")
        return self._records.take(ids)
