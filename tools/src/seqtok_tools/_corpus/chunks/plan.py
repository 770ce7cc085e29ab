"""Lists the pieces of all the records, from a bounded span of tokens at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged, Texts

from ..._positions import Array, ResidueMap, trims_starts
from ..blocks import Block, groups
from .cutting import Cutter

SPAN_TOKENS = 1 << 18
NONE = -1
"""In a `Plan`: no marker, or a place that the ids do not tell."""


class Plan(NamedTuple):
    """A number for each piece, in each field."""

    record: Array
    first: Array
    """Its first token after any opening marker, counted in the record without its template."""
    forward: Array
    """How many tokens it has from there, and in `reverse` how many on the other strand."""
    reverse: Array
    marker: Array
    start: Array
    end: Array

    def select(self, chosen: Array | slice) -> Plan:
        return Plan(*(column[chosen] for column in self))


class _Origin(NamedTuple):
    """Where a span begins: the record, and the token, residue and marker in force there."""

    record: int
    token: int = 0
    residue: int = 0
    marker: int = NONE


class Planner:
    """Makes the `Plan`, and refuses a piece that is kept but has no other strand to give."""

    def __init__(self, cutter: Cutter) -> None:
        self._cutter, self._spec = cutter, cutter.spec
        self._span = max(SPAN_TOKENS, 4 * cutter.room)
        self._unsized = _unsized_ids(cutter.spec)

    def plan(self, blocks: Iterable[Block]) -> Plan:
        """The pieces of all the records, with each field in the narrowest type."""
        columns: list[list[Array]] = [[np.empty(0, np.uint8)] for _ in Plan._fields]
        for part in self._parts(blocks):
            for column, values in zip(columns, part, strict=True):
                column.append(_narrowed(values))
        return Plan(*(np.concatenate(columns.pop(0)) for _ in Plan._fields))

    def _parts(self, blocks: Iterable[Block]) -> Iterator[Plan]:
        record, frame = 0, self._spec.single.frame
        first_residue = NONE if trims_starts(self._spec) else 0
        for names, rows in blocks:
            starts, lengths = rows.starts + len(frame.head), rows.lengths - frame.size
            for group in groups(lengths, self._span):
                origin = _Origin(record + group.start, residue=first_residue)
                if (length := lengths.item(group.start)) > self._span:
                    ids = rows.ids[starts.item(group.start) :][:length]
                    yield from self._of_long_row(names[group], ids, origin)
                else:
                    bare = Ragged.gather(rows.ids, starts[group], lengths[group])
                    yield self._kept(self._of_span(bare, origin), names[group], bare, origin)
            record += len(rows)

    def _of_long_row(self, name: Texts, ids: Array, origin: _Origin) -> Iterator[Plan]:
        """A span's last piece may be cut short, so the next span begins with it."""
        while True:
            some = ids[origin.token : origin.token + self._span]
            span = Ragged(some, [0, len(some)])
            plan = self._of_span(span, origin)
            if origin.token + len(some) == len(ids):
                yield self._kept(plan, name, span, origin)
                return
            yield self._kept(plan.select(slice(-1)), name, span, origin)
            last = (column.item(-1) for column in (plan.first, plan.start, plan.marker))
            origin = _Origin(origin.record, *last)

    def _of_span(self, rows: Ragged, origin: _Origin) -> Plan:
        firsts, lasts, reverse = self._cutter.cut(rows, continued=origin.token > 0)
        row = rows.row_of(firsts)
        before = rows.starts[row]
        start, end = self._places(rows, row, firsts - before, lasts - before, origin.residue)
        marker = self._markers(rows.ids, before, firsts, origin.marker)
        firsts = self._cutter.after_marker(rows.ids, firsts)
        first = origin.token + firsts - before
        return Plan(origin.record + row, first, lasts - firsts, reverse, marker, start, end)

    def _places(
        self, rows: Ragged, row: Array, firsts: Array, lasts: Array, origin: int
    ) -> tuple[Array, Array]:
        """The residues of pieces of rows. They are lost from a row's first unsized token on."""
        residues = ResidueMap(self._spec, rows, self._spec.widths.take(rows.ids))
        start, end = residues.residues_of(row, firsts, lasts)
        unsized = np.isin(rows.ids, self._unsized).nonzero()[0] if self._unsized else firsts[:0]
        following = np.append(unsized, len(rows.ids))[unsized.searchsorted(rows.starts)]
        told = (following - rows.starts)[row] if origin != NONE else NONE
        start = np.where(firsts <= told, origin + start, NONE)
        return start, np.where(lasts <= told, origin + end, NONE)

    def _markers(self, ids: Array, row_starts: Array, firsts: Array, carried: int) -> Array:
        """The marker in force at each piece's first token."""
        if not self._spec.markers:
            return np.full(len(firsts), NONE)
        places = self._cutter.is_marker.take(ids).nonzero()[0]
        latest = np.append(-1, places)[places.searchsorted(firsts, "right")]
        return np.where(latest >= row_starts, ids[latest].astype(np.int64), carried)

    def _kept(self, plan: Plan, names: Texts, rows: Ragged, origin: _Origin) -> Plan:
        row = plan.record - origin.record
        pieces = Ragged.gather(rows.ids, rows.starts[row] + plan.first - origin.token, plan.forward)
        is_kept, strands = self._cutter.is_kept(pieces), self._cutter.strands
        if strands is not None:
            places = strands.is_opaque.take(pieces.ids).nonzero()[0]
            refused = places[is_kept[pieces.row_of(places)]]
            if len(refused):
                name = names[row.item(pieces.row_of(refused[0]))]
                raise InvalidInputError(
                    f"The record {name!r} has no reverse complement: "
                    f"{strands.why_opaque(pieces.ids.item(refused[0]))} pass reverse_complement=0."
                )
        return plan.select(is_kept)


def _unsized_ids(spec: seqtok.Spec) -> list[int]:
    """The ids that do not tell how many residues they stand for."""
    found = []
    for token in (*spec.unsized, *spec.special_tokens):
        try:
            spec.widths_of(np.array([spec.vocab[token]]))
        except InvalidInputError:
            found.append(spec.vocab[token])
    return found


def _narrowed(values: Array) -> Array:
    lowest, highest = values.min(initial=0), values.max(initial=0)
    types = [np.iinfo(name) for name in ("uint8", "int8", "int16", "int32", "int64")]
    return values.astype(next(t.dtype for t in types if t.min <= lowest and highest <= t.max))
