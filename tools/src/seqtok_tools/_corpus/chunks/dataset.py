"""`Chunks`: the pieces of some records, as a map-style dataset."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import index as as_int
from typing import Any, Protocol

import numpy as np
from xxhash import xxh3_64_intdigest

import seqtok
from seqtok import OptionError, Ragged

from ..._positions import Array
from ..arguments import as_share, as_whole
from ..blocks import Block
from .cutting import Cutter
from .plan import NONE, Planner
from .strands import Strands

_OWN_KEYS = ("start", "end", "strand")


class Source(Protocol):
    """A corpus, or a part of one."""

    @property
    def tokenizer(self) -> seqtok.Tokenizer: ...
    def blocks(self) -> Iterator[Block]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> dict[str, Any]: ...


class Chunks:
    """``chunks[i]`` is a record's row cut down to one piece, with ``start``, ``end``, ``strand``.

    ``start`` and ``end`` count the record's residues from 0, on the forward strand. Either is
    ``None`` after a token whose id does not tell how many residues it stands for.
    """

    def __init__(
        self,
        records: Source,
        size: int | None,
        reverse_complement: float,
        seed: int,
        max_unknown: float | None,
    ) -> None:
        self._records = records
        self._chance = as_share("reverse_complement", reverse_complement)
        self._seed, self.epoch = as_whole("seed", seed), 0
        spec = self.tokenizer.spec
        if size is None and spec.max_length is None:
            raise OptionError(f"{spec.name} has no known length limit. Pass size=.")
        self.size = as_whole("size", spec.max_length if size is None else size)
        if max_unknown is not None:
            max_unknown = as_share("max_unknown", max_unknown)
        if len(records) and (taken := [key for key in _OWN_KEYS if key in records[0]]):
            raise OptionError(
                f"The corpus keeps a column {taken[0]!r}, which a chunk's own would hide. "
                "Rename the column, or encode the corpus without it."
            )
        cutter = Cutter(spec, self.size, self._strands if self._chance else None, max_unknown)
        self._plan = Planner(cutter).plan(records.blocks())

    @property
    def tokenizer(self) -> seqtok.Tokenizer:
        """The tokenizer that made the corpus."""
        return self._records.tokenizer

    @cached_property
    def _strands(self) -> Strands:
        return Strands(self.tokenizer)

    @cached_property
    def lengths(self) -> Array:
        """Each piece's length in tokens, specials included, on the longer strand that it gives."""
        plan = self._plan
        tokens = plan.reverse if self._chance == 1 else np.maximum(plan.forward, plan.reverse)
        lengths: Array = tokens.astype(np.int64)
        lengths += plan.marker != NONE
        lengths += self.tokenizer.spec.single.size
        return lengths

    def set_epoch(self, epoch: int) -> None:
        """Draw each piece's strand afresh. The pieces stay the same."""
        self.epoch = as_whole("epoch", epoch)

    def _is_reversed(self, index: int) -> bool:
        draw = xxh3_64_intdigest(struct.pack("<3Q", self._seed, self.epoch, index))
        return draw < self._chance * 2**64

    def __len__(self) -> int:
        return len(self._plan.record)

    def __getitem__(self, index: int) -> dict[str, Any]:
        index = range(len(self))[as_int(index)]
        record, first, count, _, marker, start, end = (field.item(index) for field in self._plan)
        row, template = self._records[record], self.tokenizer.spec.single
        ids = row["input_ids"][len(template.head) + first :][:count]
        is_reversed = self._is_reversed(index)
        if is_reversed and count:
            ids = self._strands.reverse(Ragged(ids, [0, count])).ids
        head = template.head if marker == NONE else (*template.head, marker)
        parts = [np.array(head, ids.dtype), ids, np.array(template.tail, ids.dtype)]
        return row | {
            "input_ids": np.concatenate(parts),
            "start": None if start == NONE else start,
            "end": None if end == NONE else end,
            "strand": "-" if is_reversed else "+",
        }

    def __getitems__(self, indices: Iterable[int]) -> list[dict[str, Any]]:
        return [self[index] for index in indices]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(len(self)))

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("lengths", "_strands")}

    def __repr__(self) -> str:
        return f"<Chunks: {len(self):,} of up to {self.size:,} tokens, from {self._records!r}>"
