"""Encodes files into one Parquet or JSON lines file, or onto standard output."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa

import seqtok

from .._files.encode import Settings, begin
from .._files.stream import as_input
from .._files.tally import COUNTS, Duplicates, tally
from .._progress import progress_bar
from . import inputs
from .columns import kept_schema
from .jsonl import write_lines
from .layout import STDOUT, CorpusError, schema, temporary
from .manifest import describe_inputs
from .plan import Piece
from .shard import as_batch

Write = Callable[[Any], None]
"""Takes an Arrow record batch."""
Start = Callable[[Any], Write]
"""Takes the schema of the batches to come."""
_ROW_GROUP_BYTES = 1 << 22


@contextmanager
def writer(out: str, paths: Sequence[Any], overwrite: bool) -> Iterator[Start]:
    """A file appears, whole, only if no error ends the ``with``."""
    if out == STDOUT:
        yield lambda _: partial(write_lines, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    path = Path(out)
    _check_free(path, paths, overwrite)
    with _whole_or_absent(path, overwrite) as file, ExitStack() as stack:
        if path.suffix.lower() == ".jsonl":
            yield lambda _: partial(write_lines, file)
        else:
            yield lambda layout: stack.enter_context(_parquet(file, layout))


def _check_free(path: Path, paths: Sequence[Any], overwrite: bool) -> None:
    if path.suffix.lower() not in (".jsonl", ".parquet"):
        raise seqtok.OptionError(
            f"{str(path)!r} would be compressed. Write {path.stem!r}, or pipe -o - to a compressor."
        )
    if not os.path.lexists(path):
        return
    if not path.is_file():
        raise CorpusError(f"{str(path)!r} is there already, and is no file. Choose another name.")
    if any(os.path.exists(source) and path.samefile(source) for source in paths):
        raise CorpusError(f"{str(path)!r} is one of the inputs. Choose another name.")
    if not overwrite:
        raise _taken(path)


def _taken(path: Path) -> CorpusError:
    return CorpusError(f"{str(path)!r} is there already. Pass overwrite=True to replace it.")


@contextmanager
def _whole_or_absent(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    part = temporary(path)
    try:
        with part.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # unlike a shard, it has no checksum to show a power cut
        if overwrite:
            part.replace(path)
        else:
            _name_if_free(part, path)
    finally:
        part.unlink(missing_ok=True)


def _name_if_free(part: Path, path: Path) -> None:
    """A link, unlike a rename, fails if the name was taken during the job."""
    try:
        os.link(part, path)
    except OSError:  # or the file system has no links
        if os.path.lexists(path):
            raise _taken(path) from None
        part.replace(path)


@contextmanager
def _parquet(file: BinaryIO, layout: Any) -> Iterator[Write]:
    from pyarrow.parquet import ParquetWriter

    group: list[Any] = []

    def flush() -> None:
        if group:
            parquet.write_table(pa.Table.from_batches(group))
            group.clear()

    def write(batch: Any) -> None:
        group.append(batch)
        if sum(held.nbytes for held in group) >= _ROW_GROUP_BYTES or len(group) >= 1000:
            flush()

    with ParquetWriter(file, layout) as parquet:
        yield write
        flush()


def encode_to(
    start: Start,
    set_aside: Callable[[dict[str, Any]], None],
    tok: seqtok.Tokenizer,
    paths: Sequence[Any],
    settings: Settings,
) -> tuple[dict[str, int], list[dict[str, Any]]]:
    """Hand over each block as it is encoded. Gives the ``counts`` and ``inputs`` of a manifest."""
    counts: Counter[str] = Counter()
    files: list[Piece] = []
    with ExitStack() as stack:
        duplicates = Duplicates(Path(stack.enter_context(TemporaryDirectory())))
        opened = stack.enter_context(seqtok.files_opened())
        sources = [stack.enter_context(as_input(path)) for path in paths]
        tables = (Piece(i, s, begin(tok, s, settings)[0]) for i, s in enumerate(sources))
        kept = kept_schema(tables, settings.keep)
        layout = schema(tok.spec.dtype, kept)
        write = start(layout)
        bar = stack.enter_context(progress_bar(sum(source.size for source in sources), True))
        for source in sources:
            reading, found = begin(tok, source, settings, bar.update)
            reading = replace(reading, kept=kept)
            files.append(Piece(len(files), source, reading))
            for encoded in reading.encode(source, found):
                for fault in encoded.faults:
                    set_aside(fault.as_dict())
                if len(encoded.rows):
                    ids = encoded.ids()
                    write(as_batch(ids, encoded.rows, encoded.columns, layout))
                    duplicates.add(ids)
                counts.update(tally(tok.spec, encoded.rows), skipped=len(encoded.faults))
                del encoded  # a chromosome must not outlive its turn
        inputs.check_unchanged(inputs.stamps(opened))
        inputs.check_not_empty(counts, sources)
        counts["duplicate_ids"] = duplicates.count()
    return {name: counts[name] for name in COUNTS}, describe_inputs(files)
