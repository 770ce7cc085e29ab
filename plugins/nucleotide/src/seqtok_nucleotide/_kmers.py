"""Cuts sequences into k-mers, overlapping or not.

A table first gives each base a two-bit code, so that all the usual input rules hold. A k-mer's id
is then its bases read as one number.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import seqtok
from seqtok import Ragged

Array = NDArray[Any]
_OTHER, _OTHER_CODE = "<?>", 4  # a legal symbol that is not a base, nor a token by itself
_AT_ONCE = 1 << 17  # k-mers, so that the work stays in cache
CUT = "\x1f"  # ends a frame, and gives no token


class _Frames(NamedTuple):
    """Stretches of codes: ``counts`` k-mers from ``starts``, then single tokens up to ``ends``."""

    starts: Array
    counts: Array
    singles: Array
    ends: Array


def _rolling(codes: Array, size: int) -> Array:
    """At every position, the number that the next ``size`` codes make. At most four fit a byte."""
    if size == 1:
        return codes
    half = size // 2
    left = _rolling(codes, half)
    right = left if 2 * half == size else _rolling(codes, size - half)
    total = left[: len(right) - half] * (1 << 2 * (size - half))
    total += right[half:]
    return total


def _ranks(codes: Array, k: int, step: int) -> Array:
    """The rank of the k-mer at every ``step``-th position, for k up to 8."""
    ranks = np.empty(max((len(codes) - k) // step + 1, 0), "<u2")
    for at in range(0, len(ranks), _AT_ONCE):
        out = ranks[at : at + _AT_ONCE]
        part = codes[at * step : (at + len(out) - 1) * step + k]
        if k > 4:
            np.multiply(_rolling(part, k - 4)[: len(out) * step : step], 256, out, dtype="<u2")
            out += _rolling(part, 4)[k - 4 :: step]
        else:
            out[:] = _rolling(part, k)[::step]
    return ranks


class KmerEncoder(seqtok.Encoder):
    """A vocabulary with single bases uses them for leftovers, and restarts its frame at an ``N``.

    One without keeps its frame, so a k-mer that holds an ``N`` is the unknown token.
    """

    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        self._first = spec.vocab["A" * spec.k]
        bases = [kmer[-1] for kmer in spec.tokens[self._first : self._first + 4]]
        self._has_singles = "N" in spec.vocab
        self._step = 1 if spec.overlapping else spec.k
        tokens = (
            *bases,
            _OTHER,
            *"N" * self._has_singles,
            *spec.special_tokens,
            *CUT * spec.overlapping,
        )
        specials = {"unk": _OTHER, "mask": spec.specials["mask"]}
        self._letters = seqtok.Table(
            seqtok.Spec(
                name=spec.name,
                kind=spec.kind,
                tokens=tokens,
                specials=specials,
                invalid=spec.invalid,
            )
        )
        self._unk = spec.vocab[spec.specials["unk"]]
        self._single_ids = np.array([spec.vocab.get(t, self._unk) for t in tokens], spec.dtype)
        self._cut_code = tokens.index(CUT) if spec.overlapping else -1

    def texts(self, batch: Sequence[str]) -> Sequence[str]:
        """The batch as the table should read it."""
        return batch

    def _frames(self, batch: Sequence[str], letters: Ragged) -> _Frames:
        codes, edges, k = letters.ids, letters.offsets, self.spec.k
        in_frame = _OTHER_CODE + (not self._has_singles)
        starts, ends = edges[:-1], edges[1:]
        stops = ends
        if letters.highest() >= in_frame and len(others := (codes >= in_frame).nonzero()[0]):
            run_ends = others[np.append(others[1:] != others[:-1] + 1, True)] + 1
            cuts = np.sort(np.concatenate((edges, run_ends)))
            starts, ends = cuts[:-1], cuts[1:]
            stops = np.minimum(np.append(others, len(codes))[others.searchsorted(starts)], ends)
        counts = np.maximum(stops - starts - (k - self._step), 0) // self._step
        singles = starts + counts * self._step
        if self.spec.overlapping:
            singles += (counts > 0) * (k - 1)
        if not self._has_singles:
            left_over = singles < stops
            if self.spec.options["trim"]:
                left_over &= ~np.isin(stops, edges)
            if np.count_nonzero(left_over):
                at = left_over.argmax()
                raise self._left_over(batch, letters, singles[at], stops[at] - singles[at])
            singles = stops
        if self.spec.overlapping and len(codes):
            singles = singles + (
                (singles < ends) & (codes.take(singles, mode="clip") == self._cut_code)
            )
        return _Frames(starts, counts, singles, ends)

    def _left_over(self, batch: Sequence[str], letters: Ragged, at: int, count: int) -> Exception:
        noun = "codon" if self.spec.k == 3 else f"{self.spec.k}-mer"
        return seqtok.InvalidInputError(
            f"{count} left-over base{'s' * int(count > 1)} cannot make a whole {noun}. "
            "Check the sequence, or pass trim=True to drop those at its end.",
            index=int(letters.offsets.searchsorted(at, "right")) - 1,
            position=int(self._letters.spans(batch)[0][at]) + 1,
        )

    def one(self, text: str) -> list[int] | None:
        if " " in text or CUT in text:
            return None
        letters = np.frombuffer(self._letters.one(text), np.uint8)
        return self._cut([text], Ragged(letters, [0, len(letters)]))[0].tolist()  # type: ignore[no-any-return]

    def __call__(self, batch: Sequence[str]) -> Ragged:
        batch = self.texts(batch)
        return self._cut(batch, self._letters(batch))

    def _cut(self, batch: Sequence[str], letters: Ragged) -> Ragged:
        codes, k, step = letters.ids, self.spec.k, self._step
        starts, counts, singles, ends = self._frames(batch, letters)
        framed = codes if step == 1 else Ragged.view(codes, starts, counts * k).ids
        ids = _ranks(framed, k, step)
        ids += self._first
        if not self._has_singles and letters.highest() >= _OTHER_CODE:
            ids[_ranks((framed >= _OTHER_CODE).view(np.uint8), k, step) > 0] = self._unk
        ids = ids.astype(self.spec.dtype, copy=False)
        rows = Ragged.view(ids, starts, counts) if step == 1 else Ragged.from_lengths(ids, counts)
        if np.count_nonzero(extra := ends - singles):
            rest = self._single_ids.take(Ragged.view(codes, singles, extra).ids)
            rows = Ragged.side_by_side([rows, Ragged.from_lengths(rest, extra)])
        if len(rows) == len(letters):
            return rows
        return Ragged(rows.ids, rows.offsets[starts.searchsorted(letters.offsets)])

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        batch = self.texts(batch)
        starts, counts, singles, ends = self._frames(batch, self._letters(batch))
        places = np.arange(ends[-1])
        kmers = Ragged.view(places, starts * 0, counts).ids * self._step + starts.repeat(counts)
        rest = Ragged.view(places, singles, ends - singles)
        first, last = (
            Ragged.side_by_side([Ragged.from_lengths(kmers + shift, counts), rest]).ids
            for shift in (0, self.spec.k - 1)
        )
        begin, end = self._letters.spans(batch)
        return begin[first], end[last]

    def backend(self) -> Any:
        from tokenizers import Regex, pre_tokenizers

        backend = super().backend()
        backend.normalizer = self._letters.backend().normalizer
        kmer = f"{'[ACGT]' if self._has_singles else '.'}{{{self.spec.k}}}"
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(f"{kmer}|."), "isolated")
        return backend
