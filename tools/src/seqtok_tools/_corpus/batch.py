"""One record batch of a shard, opened so that any of its records is quick to take."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from seqtok import Ragged, Texts

from .._files.lines import Array
from .layout import OWN_COLUMNS


class Batch:
    """Views of the mapped file. Edges are memoryviews, which index faster than arrays do."""

    __slots__ = ("_edges", "_ids", "_kept", "_name_edges", "_names")

    def __init__(self, batch: Any) -> None:
        _, edges, names = batch["id"].buffers()
        self._names = np.frombuffer(names, np.uint8).data
        self._name_edges = np.frombuffer(edges, np.int32, len(batch) + 1).data
        _, edges, _, ids = batch["input_ids"].buffers()
        self._edges = np.frombuffer(edges, np.int64, len(batch) + 1).data
        dtype = str(batch["input_ids"].type.value_type)
        self._ids: Array = np.frombuffer(ids, dtype, self._edges[-1])
        self._kept = [(name, batch[name]) for name in batch.schema.names[len(OWN_COLUMNS) :]]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.record, range(len(self._edges) - 1))

    def block(self) -> tuple[Texts, Ragged]:
        names = Texts.from_bytes(Ragged(self._names, self._name_edges))
        return names, Ragged(self._ids, self._edges)

    def row(self, at: int) -> Array:
        return self._ids[self._edges[at] : self._edges[at + 1]]

    def record(self, at: int) -> dict[str, Any]:
        name = self._names[self._name_edges[at] : self._name_edges[at + 1]]
        row = self._ids[self._edges[at] : self._edges[at + 1]]
        record = {"id": str(name, "utf-8", "replace"), "input_ids": row}
        for key, column in self._kept:
            record[key] = column[at].as_py()
        return record
