"""`Corpus`: a finished corpus as a map-style dataset."""

from __future__ import annotations

import json
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain
from operator import index as as_int
from pathlib import Path
from typing import Any

import numpy as np

import seqtok
from seqtok import Ragged, Texts

from .._files.lines import Array
from .batch import Batch
from .columns import stored_schema
from .layout import OWN_COLUMNS, SKIPPED, CorpusError, schema
from .manifest import damaged, read_manifest
from .records import Records
from .shard import Shard


class Corpus(Records):
    """Memory-mapped records: ``corpus[i]`` is ``{"id": str, "input_ids": narrow array}``.

    It also has a key for each of the kept ``columns``. Each megabyte is checked against its
    checksum when it is first read.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.manifest = read_manifest(self.path)
        try:
            self.counts: dict[str, int] = self.manifest["counts"]
            self.fingerprint: str = self.manifest["fingerprint"]
            self.schema = schema(self.manifest["dtype"], stored_schema(self.manifest))
            self.columns: list[str] = self.schema.names[len(OWN_COLUMNS) :]
            self._places, sizes = [], []
            for entry in self.manifest["shards"]:
                shard = Shard(self.path / entry["file"], entry, self.schema)
                self._places += [(shard, number) for number in range(len(entry["batches"]))]
                sizes += [records for _, records, _ in entry["batches"]]
            self._firsts = [0, *accumulate(sizes)]
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(self.path, error) from error
        self._first_array, self._indices = np.array(self._firsts), range(self._firsts[-1])
        self._opened: list[Batch | None] = [None] * len(self._places)

    @cached_property
    def tokenizer(self) -> seqtok.Tokenizer:
        """The tokenizer that made the corpus, with its options. Its plugin must be installed."""
        try:
            spec = seqtok.Spec(**self.manifest["spec"])
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(self.path, error) from error
        return seqtok.convert(spec)

    def _hold(self, number: int) -> Batch:
        shard, within = self._places[number]
        batch = self._opened[number] = Batch(shard.batch(within))
        return batch

    def _find(self, index: int) -> tuple[Batch, int]:
        """The batch that holds a record, and the record's place in it."""
        index = self._indices[as_int(index)]
        number = bisect_right(self._firsts, index) - 1
        return self._opened[number] or self._hold(number), index - self._firsts[number]

    def row(self, index: int) -> Array:
        """One record's ``input_ids``, memory-mapped."""
        batch, at = self._find(index)
        return batch.row(at)

    def blocks(self) -> Iterator[tuple[Texts, Ragged]]:
        """The ids and rows of all the records in order, about a megabyte at a time."""
        return (Batch(batch).block() for batch in self.record_batches())

    def record_batches(self) -> Iterator[Any]:
        """The same blocks as Arrow record batches of ``schema``, with the kept columns."""
        return (shard.batch(within) for shard, within in self._places)

    @cached_property
    def lengths(self) -> Array:
        """Each record's length in tokens, specials included."""
        return np.concatenate([np.empty(0, np.int64), *(rows.lengths for _, rows in self.blocks())])

    def skipped(self) -> Iterator[dict[str, Any]]:
        """The place and the cause for each record that ``skip_invalid`` set aside."""
        if self.counts["skipped"]:
            with (self.path / SKIPPED).open(encoding="utf-8") as file:
                yield from map(json.loads, file)

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: int) -> dict[str, Any]:
        batch, at = self._find(index)
        return batch.record(at)

    def __getitems__(self, indices: Iterable[int]) -> list[dict[str, Any]]:
        """``[corpus[i] for i in indices]``, but quicker. A DataLoader calls it."""
        listed = indices.tolist() if hasattr(indices, "tolist") else indices
        wanted = np.fromiter(map(self._indices.__getitem__, listed), np.int64)
        numbers = self._first_array.searchsorted(wanted, "right") - 1
        places = wanted - self._first_array[numbers]
        return [
            (self._opened[number] or self._hold(number)).record(at)
            for number, at in zip(numbers.tolist(), places.tolist(), strict=True)
        ]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(map(Batch, self.record_batches()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.path, self.fingerprint)

    def __repr__(self) -> str:
        return f"<Corpus {str(self.path)!r}: {len(self):,} records>"


def _reopen(path: Path, fingerprint: str) -> Corpus:
    corpus = Corpus(path)
    if corpus.fingerprint != fingerprint:
        raise CorpusError(f"The corpus {path} has been replaced since it was opened.")
    return corpus
