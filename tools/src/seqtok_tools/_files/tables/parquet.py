"""Reads Parquet files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import seqtok

from .. import block
from ..block import Block, Columns, Dialect, FileError
from ..stream import Input, ahead
from .arrow import block_of
from .columns import id_column, kept_column, sequence_column

_SAMPLE_ROWS = 32
_TEXT_TYPES = ("string", "binary", "null")


def read_parquet(
    source: Input,
    dialect: Dialect,
    column: str | None,
    keep: Sequence[str],
    progress: Callable[[int], Any] | None,
) -> Iterator[Block]:
    seqtok.open_file(source.path).close()  # Arrow reads it by itself, but it is an input too
    try:
        with pq.ParquetFile(
            source.path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        ) as file:
            if file.metadata.num_rows:
                yield from ahead(_blocks(file, dialect, column, keep))
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise FileError(f"the Parquet file is cut short or corrupt ({error}).") from error
    if progress:
        progress(source.size)


def _blocks(
    file: Any, dialect: Dialect, column: str | None, keep: Sequence[str]
) -> Iterator[Block]:
    names = file.schema_arrow.names
    opening = next(file.iter_batches(_SAMPLE_ROWS, use_threads=False))
    sample = [list(map(_as_text, values.to_pylist())) for values in opening.columns]
    chosen = sequence_column(names, sample, column, dialect.free_text)
    kind = opening.columns[chosen].type
    if not any(word in str(kind) for word in _TEXT_TYPES) or pa.types.is_nested(kind):
        raise FileError(f"the column {names[chosen]!r} holds {kind}, not text.")
    ids_at = id_column(names, chosen)
    kept = [names[kept_column(names, name)] for name in keep]
    wanted = list(dict.fromkeys([*(names[i] for i in (chosen, ids_at) if i is not None), *kept]))
    usual = sum(map(len, sample[chosen])) // len(opening) + 16
    usual += sum(opening[name].nbytes for name in kept) // len(opening)

    count = 0
    for batch in file.iter_batches(
        block.BLOCK_BYTES // usual + 1, columns=wanted, use_threads=False
    ):
        ids = None if ids_at is None else batch[names[ids_at]]
        columns = Columns(batch.select(kept).rename_columns(keep)) if keep else None
        yield block_of(batch[names[chosen]], ids, count, names[chosen])._replace(columns=columns)
        count += len(batch)


def _as_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return cell if isinstance(cell, str) else ""
