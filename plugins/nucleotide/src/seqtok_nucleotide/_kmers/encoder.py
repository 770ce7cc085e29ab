"""Cuts sequences into k-mers.

A table first gives each base a two-bit code, so that all the usual input rules hold.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import seqtok
from seqtok import Ragged

from .vocabulary import Array, Kmers, has_single_bases, look_up

# A legal symbol that is neither a base nor a token by itself. It is written as no text is.
_OTHER, _OTHER_CODE = "\uffff", 4
CUT = "\x01"  # ends a frame, and gives no token
_SHORT = 200  # k-mers, up to which a dict is quicker than arrays
_SKIMMED = 1 << 16


class _Frames(NamedTuple):
    """Stretches of codes: ``counts`` k-mers from ``starts``, then single tokens up to ``ends``.

    A stretch begins at its ``origins``, which is before ``starts`` if bases were trimmed there.
    """

    origins: Array
    starts: Array
    counts: Array
    singles: Array
    ends: Array


class KmerEncoder(seqtok.Encoder):
    """A vocabulary with single bases uses them for leftovers, and restarts its frame at an ``N``.

    One without keeps its frame, so a k-mer that holds an ``N`` is the unknown token.
    """

    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        self._kmers, self._has_singles = Kmers(spec), has_single_bases(spec)
        self._step, self._unk = 1 if spec.overlapping else spec.k, spec.id_of("unk")
        self._trims_left = spec.options.get("trim_side") == "left" and not spec.overlapping
        bases = self._kmers.bases
        singles = [
            t for t in spec.tokens if len(t) == 1 and t not in bases and t not in spec.structural
        ]
        whole = sorted(spec.structural, key=spec.vocab.__getitem__)
        tokens = (*bases, _OTHER, *singles * self._has_singles, *whole, *CUT * spec.overlapping)
        roles = {"unk": None if self._unk is None else _OTHER, "mask": spec.specials.get("mask")}
        letters = seqtok.Spec(
            name=spec.name,
            kind=spec.kind,
            tokens=tokens,
            specials={role: token for role, token in roles.items() if token},
            extra_specials=whole,
            aliases=spec.aliases if self._has_singles else {},
            invalid=spec.invalid,
            fold_case=spec.fold_case,
        )
        self._letters = seqtok.Table(letters)
        self._single_ids = np.array([spec.vocab.get(t, self._unk or 0) for t in tokens], spec.dtype)
        self._cut_code = tokens.index(CUT) if spec.overlapping else -1
        self._first_outside = _OTHER_CODE + (not self._has_singles)
        """Codes from this one up are tokens by themselves, and end a frame."""

    def texts(self, batch: Sequence[str]) -> Sequence[str]:
        """The batch as the table should read it."""
        return batch

    @cached_property
    def _ids_by_codes(self) -> dict[bytes, int]:
        every = map(bytes, product(range(4), repeat=self.spec.k))
        ids = dict(zip(every, self._kmers.ids.tolist(), strict=True))
        singles = self._single_ids.tolist()[: 4 * self._has_singles]
        return ids | {bytes([code]): i for code, i in enumerate(singles)}

    def one(self, text: str) -> list[int] | None:
        codes = bytes(self._letters.one(text))
        places = self._plain_places(codes)
        if places is None:
            letters = Ragged(np.frombuffer(codes, np.uint8), [0, len(codes)])
            return self._cut([text], letters).ids.tolist()  # type: ignore[no-any-return]
        ids = self._ids_by_codes
        return [ids[codes[start:end]] for start, end in places]

    def lists_with_spans(self, texts: list[str]) -> list[Any] | None:
        if len(texts) > 1 or not texts[0].isalpha():
            return None
        codes = bytes(self._letters.one(texts[0]))
        if (places := self._plain_places(codes)) is None:
            return None
        return [([self._ids_by_codes[codes[start:end]] for start, end in places], places)]

    def _plain_places(self, codes: bytes) -> list[tuple[int, int]] | None:
        """Where the tokens of a short sequence are, if it is all bases and none is refused."""
        k, step = self.spec.k, self._step
        starts = range(0, len(codes) - k + 1, step)
        left_over = range(starts[-1] + k if starts else 0, len(codes))
        if len(starts) > _SHORT or k > 8 or codes.translate(None, b"\0\1\2\3"):
            return None
        if left_over and not self._has_singles:
            return None
        return [
            *zip(starts, range(k, len(codes) + 1, step), strict=True),
            *((i, i + 1) for i in left_over),
        ]

    def __call__(self, batch: Sequence[str]) -> Ragged:
        batch = self.texts(batch)
        return self._cut(batch, self._letters(batch))

    def _cut(self, batch: Sequence[str], letters: Ragged) -> Ragged:
        codes, k, step = letters.ids, self.spec.k, self._step
        highest = letters.highest()
        origins, starts, counts, singles, ends = self._frames(batch, letters, highest)
        unknown = None if self._has_singles or highest < _OTHER_CODE else self._unk
        if len(starts) == 1:
            ids = self._kmers.ids_along(codes[starts[0] : singles[0]], step, unknown)
            rows = Ragged(ids, [0, counts[0]])
        elif step == 1:
            rows = Ragged.gather(self._kmers.ids_along(codes, 1, unknown), starts, counts)
        else:
            whole = counts.sum() * k == len(codes)
            framed = codes if whole else Ragged.gather(codes, starts, counts * k).ids
            rows = Ragged.from_lengths(self._kmers.ids_along(framed, step, unknown), counts)
        if np.count_nonzero(ends - singles):
            rest = Ragged.gather(codes, singles, ends - singles)
            rows = Ragged.side_by_side([rows, rest.with_ids(look_up(self._single_ids, rest.ids))])
        if len(rows) == len(letters) and np.array_equal(origins, letters.starts):
            return rows
        return Ragged(rows.ids, rows.offsets[origins.searchsorted(letters.offsets)])

    def _stretches(self, letters: Ragged, highest: int) -> tuple[Array, Array, Array]:
        """Each row, cut after every run of codes outside frames: starts, those runs, and ends."""
        edges = letters.offsets
        if highest < self._first_outside:
            return edges[:-1], edges[1:], edges[1:]
        outside = np.zeros(len(letters.ids) + 2, bool)
        np.greater_equal(letters.ids, self._first_outside, outside[1:-1])
        run_starts, run_ends = (outside[1:] != outside[:-1]).nonzero()[0].reshape(-1, 2).T
        cuts = np.sort(np.concatenate([edges, run_ends]))
        starts, ends = cuts[:-1], cuts[1:]
        next_run = np.append(run_starts, edges[-1])[run_ends.searchsorted(starts, "right")]
        return starts, next_run.clip(starts, ends), ends

    def _frames(self, batch: Sequence[str], letters: Ragged, highest: int) -> _Frames:
        k, step = self.spec.k, self._step
        origins, stops, ends = self._stretches(letters, highest)
        starts, trim = origins, self.spec.options.get("trim")
        if trim and self._trims_left:
            starts = origins + _opens_row(letters, origins, stops) * ((stops - origins) % k)
        counts = np.maximum(stops - starts - (k - step), 0) // step
        singles = starts + counts * step
        if k > step:
            singles += (counts > 0) * (k - step)
        if not self._has_singles:
            left_over = singles < stops
            if trim and not self._trims_left and left_over.any():
                left_over &= ~np.isin(stops, letters.offsets)
            if np.count_nonzero(left_over):
                at = left_over.argmax()
                raise self._left_over(batch, letters, singles[at], stops[at] - singles[at])
            singles = stops
        if self.spec.overlapping and np.count_nonzero(singles < ends):
            is_cut = letters.ids.take(singles, mode="clip") == self._cut_code
            singles = singles + (is_cut & (singles < ends))
        return _Frames(origins, starts, counts, singles, ends)

    def _left_over(self, batch: Sequence[str], letters: Ragged, at: int, count: int) -> Exception:
        noun = "codon" if self.spec.k == 3 and not self.spec.overlapping else f"{self.spec.k}-mer"
        index = int(letters.row_of(at))
        side = "start" if self._trims_left else "end"
        return seqtok.InvalidInputError(
            f"{count} left-over base{'s' * int(count > 1)} cannot make a whole {noun}. "
            f"Check the sequence, or pass trim=True to drop those at its {side}.",
            index=index,
            position=self._place_in(batch[index], int(at - letters.offsets[index])) + 1,
        )

    def _place_in(self, text: str, number: int) -> int:
        """Where a text has its code of this number. Offsets for a chromosome take gigabytes."""
        start = 0
        while "<" not in (part := text[start : start + _SKIMMED]) and "[" not in part:
            count = len(self._letters.one(part.replace(" ", "")))
            if count > number:
                return start + int(self._letters.spans([part])[0][number])
            start, number = start + _SKIMMED, number - count
        return start + int(self._letters.spans([text[start:]])[0][number])

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        batch = self.texts(batch)
        letters = self._letters(batch)
        _, starts, counts, singles, ends = self._frames(batch, letters, letters.highest())
        kmers, rest = _series(starts, counts, self._step), _series(singles, ends - singles, 1)
        first = Ragged.side_by_side([kmers, rest]).ids
        last = Ragged.side_by_side([kmers.with_ids(kmers.ids + self.spec.k - 1), rest]).ids
        begin, end = self._letters.spans(batch)
        return begin[first], end[last]

    def backend(self) -> Any:
        from tokenizers import Regex, pre_tokenizers

        backend = super().backend()
        backend.normalizer = self._letters.backend().normalizer
        base = f"[{self._kmers.bases}]" if self._has_singles else "."
        backend.pre_tokenizer = pre_tokenizers.Split(
            Regex(f"{base}{{{self.spec.k}}}|."), "isolated"
        )
        return backend


def _opens_row(letters: Ragged, starts: Array, stops: Array) -> Array:
    """Whether each stretch holds the first bases of its row."""
    filled = (starts < stops).nonzero()[0]
    rows = letters.offsets.searchsorted(starts[filled], "right")
    opens = np.zeros(len(starts), bool)
    opens[filled] = np.diff(rows, prepend=0) > 0
    return opens


def _series(firsts: Array, counts: Array, step: int) -> Ragged:
    """Rows of ``counts`` numbers that go up from ``firsts``."""
    rows = Ragged.from_lengths(np.arange(counts.sum()), counts)
    return rows.with_ids(rows.ids * step + (firsts - rows.starts * step).repeat(counts))
