"""One shard: an Arrow IPC stream, with a checksum for each record batch."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64, xxh3_64_hexdigest

from seqtok import Ragged, Texts

from .._files.lines import as_arrow
from .layout import CorpusError

_END = b"\xff" * 4 + bytes(4)  # of an Arrow stream


def as_batch(ids: Texts, rows: Ragged, kept: Sequence[Any], layout: Any) -> Any:
    """Records and their kept columns as an Arrow record batch with the schema ``layout``."""
    names = ids.as_bytes()
    buffers = [None, pa.py_buffer(names.offsets.astype(np.int32)), pa.py_buffer(names.ids)]
    columns = [
        pa.Array.from_buffers(pa.string(), len(ids), buffers),
        pa.LargeListArray.from_arrays(as_arrow(rows.offsets), as_arrow(rows.ids)),
        *kept,
    ]
    return pa.RecordBatch.from_arrays(columns, schema=layout)


class _SummingFile(io.BufferedWriter):
    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "w"))
        self.sum = xxh3_64()

    def write(self, data: Any) -> int:
        self.sum.update(data)
        return super().write(data)


class ShardWriter:
    """``batches`` gains, for each batch, the byte where it ends, its records and its checksum."""

    def __init__(self, path: Path, layout: Any) -> None:
        self.batches: list[tuple[int, int, str]] = []
        self._schema = layout
        self.file = _SummingFile(path)
        self._writer = pa.ipc.new_stream(self.file, self._schema)

    def write(self, ids: Texts, rows: Ragged, kept: Sequence[Any]) -> None:
        self._writer.write_batch(as_batch(ids, rows, kept, self._schema))
        self.batches.append((self.file.tell(), len(rows), self.file.sum.hexdigest()))
        self.file.sum.reset()

    def finish(self) -> int:
        """Close the file, and give its size."""
        self._writer.close()
        size = self.file.tell()
        self.file.close()
        return size


class Shard:
    """A finished shard, given its entry in the manifest. It is mapped when first read."""

    def __init__(self, path: Path, entry: dict[str, Any], layout: Any) -> None:
        self._path, self._batches, self._schema = path, entry["batches"], layout
        self._content: Any = None
        if not path.is_file() or path.stat().st_size != entry["bytes"]:
            raise self._damaged("is missing, or is not the size that was written")

    def _damaged(self, how: str) -> CorpusError:
        return CorpusError(f"The shard {self._path} {how}. Copy or encode the corpus again.")

    def batch(self, number: int) -> Any:
        """One record batch, checked, without a copy."""
        if self._content is None:
            with pa.memory_map(str(self._path)) as file:
                self._content = file.read_buffer()
        end, records, checksum = self._batches[number]
        content = self._content[self._batches[number - 1][0] if number else 0 : end]
        if xxh3_64_hexdigest(content) != checksum or self._content[-8:].to_pybytes() != _END:
            raise self._damaged("is damaged")
        if number:
            batch = pa.ipc.read_record_batch(content, self._schema)
        else:
            batch = pa.ipc.open_stream(content).read_next_batch()
        if len(batch) != records or batch.schema != self._schema:
            raise self._damaged("does not hold the records that the manifest lists")
        return batch
