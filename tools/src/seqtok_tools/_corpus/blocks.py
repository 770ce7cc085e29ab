"""Regroups blocks of records, without ever copying a long row."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from seqtok import Ragged, Texts

from .._files.lines import Array

Block: TypeAlias = tuple[Texts, Ragged]
BLOCK_BYTES = 1 << 20


def groups(lengths: Array, limit: int) -> Iterator[slice]:
    """Runs of rows that have at most ``limit`` ids in all. A longer row is a run by itself."""
    ends, first, before = lengths.cumsum(), 0, 0
    while first < len(ends):
        last = max(first + 1, int(ends.searchsorted(before + limit, "right")))
        yield slice(first, last)
        first, before = last, ends.item(last - 1)


def chosen_from(blocks: Iterable[Block], is_chosen: Array) -> Iterator[Block]:
    """The records that have a true in ``is_chosen``, in blocks of about `BLOCK_BYTES`."""
    waiting: list[Block] = []
    size = 0
    for names, rows in _selections(blocks, is_chosen):
        if waiting and size + rows.ids.nbytes > BLOCK_BYTES:
            yield _joined(waiting)
            waiting, size = [], 0
        waiting.append((names, rows))
        size += rows.ids.nbytes
    if waiting:
        yield _joined(waiting)


def _selections(blocks: Iterable[Block], is_chosen: Array) -> Iterator[Block]:
    for names, rows in blocks:
        chosen, is_chosen = is_chosen[: len(rows)].nonzero()[0], is_chosen[len(rows) :]
        for group in groups(rows.lengths[chosen], BLOCK_BYTES // rows.ids.itemsize):
            some = chosen[group]
            if len(some) == 1:
                selected = rows[some.item() : some.item() + 1]
            else:
                selected = Ragged.gather(rows.ids, rows.starts[some], rows.lengths[some])
            yield names.select(some), selected


def _joined(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    names = Ragged.concatenate(names.as_bytes() for names, _ in blocks)
    return Texts.from_bytes(names), Ragged.concatenate(rows for _, rows in blocks)
