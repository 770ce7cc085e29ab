"""Encodes a file a block at a time."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged, Texts

from .._tokenizers import AnyTokenizer, as_tokenizer
from .block import Block, Dialect, FileError
from .formats import TABLES, FileFormat, blocks, named, sniff
from .kinds import SAMPLE_LETTERS, SAMPLE_RECORDS, fit, of_the_other_kind, sample_of
from .lines import Array
from .sorting import select, sort_out
from .stream import Input, as_input, as_paths


@dataclass(frozen=True)
class Settings:
    """The options of every function that encodes files."""

    format: str | None = None
    column: str | None = None
    any_kind: bool = False
    skip_invalid: bool = False
    keep: tuple[str, ...] = ()


class Encoded(NamedTuple):
    """A block's good records, and an error for each that was set aside."""

    block: Block
    rows: Ragged
    kept: Array
    faults: list[FileError]
    columns: Sequence[Any] = ()
    """The kept columns of the good records, as Arrow arrays."""

    def ids(self) -> Texts:
        return Texts.of(select(self.block.ids(), self.kept))


class _Alignment:
    """Encodes each part of a file after its first row, so that the core holds all to that one."""

    def __init__(self, tok: seqtok.Tokenizer) -> None:
        self._tok = tok
        self.first: list[Any] = []

    def __call__(self, inputs: Sequence[Any]) -> Ragged:
        before = len(self.first)
        try:
            rows = self._tok.encode_flat([*self.first, *inputs], verbose=False)
        except InvalidInputError as error:
            for fault in (error, *error.more):
                fault.index = fault.index and fault.index - before
            raise
        self.first = self.first or [inputs[0]]
        return rows[before:]


@dataclass(frozen=True)
class Reading:
    """How one file is to be encoded. It holds for any part of the file, in any process."""

    tok: seqtok.Tokenizer
    format: FileFormat | None
    """``None`` if the plugin reads the file itself."""
    settings: Settings
    kind: str | None = None
    """``"protein"`` or ``"dna"``, where that settles the file's doubtful records."""
    column: str | None = None
    """The column that is read, if the file is a table."""
    kept: Any = None
    """The Arrow schema of the kept columns, once the whole job's is known."""

    def blocks(
        self, source: Input, progress: Callable[[int], Any] | None = None
    ) -> Iterator[Block]:
        if self.format is not None:
            yield from blocks(source, self.format, Dialect.of(self.tok), progress)
            return
        for name, text in _own_records(self.tok, source) or ():
            yield Block.of([name], [text])
        if progress:
            progress(source.size)

    def encode(self, source: Input, found: Iterator[Block], skip: int = 0) -> Iterator[Encoded]:
        """Encode the blocks of ``source``, but for those that hold its first ``skip`` records."""
        alignment = _Alignment(self.tok) if self.tok.spec.aligned else None
        encode = alignment or partial(self.tok.encode_flat, verbose=False)
        first = 0
        with named(source):
            for block in found:
                end = first + len(block.inputs)
                if end > max(skip, first):
                    yield self._encode_block(encode, block, first, source)
                elif end > first and alignment and not alignment.first:
                    self._encode_block(encode, block, first, source)
                first = end
                del block  # a chromosome must not outlive its turn

    def _encode_block(
        self, encode: Callable[[Sequence[Any]], Ragged], block: Block, first: int, source: Input
    ) -> Encoded:
        settings, inputs = self.settings, block.inputs
        foreign = [] if settings.any_kind else of_the_other_kind(self.tok.spec, inputs)
        parts, errors = sort_out(encode, inputs, foreign, only_first=not settings.skip_invalid)
        kept, faults = np.arange(len(inputs)), []
        if errors:
            kept, ids = np.delete(kept, list(errors)), block.ids()
            faults = [FileError.at(error, first + i, ids[i]) for i, error in errors.items()]
            for fault in faults:
                fault.path = source.name
            if not settings.skip_invalid:
                raise faults[0]
        if len(parts) != 1:
            size = sum(len(part.ids) for part in parts)
            parts = [Ragged.concatenate(parts or [self.tok.encode_flat([])], size)]
        return Encoded(block, parts[0], kept, faults, self._columns(block, kept))

    def _columns(self, block: Block, rows: Array) -> Sequence[Any]:
        if block.columns is None:
            return ()
        from .kept import conformed

        return conformed(block.columns, self.kept, rows)


def _own_records(tok: seqtok.Tokenizer, source: Input) -> Any:
    return tok.reader(source.path) if tok.reader else None


def _check_has_columns(format: FileFormat | None, settings: Settings) -> None:
    if settings.keep and (format is None or format.name not in TABLES):
        raise FileError(
            "it is no CSV, TSV or Parquet table, so it has no columns to keep. Leave out keep=."
        )


def begin(
    tok: seqtok.Tokenizer,
    source: Input,
    settings: Settings,
    progress: Callable[[int], Any] | None = None,
) -> tuple[Reading, Iterator[Block]]:
    """Look at the start of a file to decide how to encode it. Also gives all of its blocks."""
    tok = as_tokenizer(tok)
    with named(source):
        if settings.format is None and _own_records(tok, source) is not None:
            _check_has_columns(None, settings)
            reading = Reading(tok, None, settings)
            return reading, reading.blocks(source, progress)
        if tok.spec.kind == "names":
            raise FileError(f"{tok.name} takes lists of names, and reads only its own formats.")
        dialect = Dialect.of(tok)
        format = sniff(source, dialect, settings.format, settings.column, settings.keep)
        _check_has_columns(format, settings)
        found = blocks(source, format, dialect, progress)
        opening, sample = deque[Block](), list[str]()
        for block in found:
            opening.append(block)
            sample += sample_of(block.inputs)
            if len(sample) >= SAMPLE_RECORDS // 2 or sum(map(len, sample)) >= SAMPLE_LETTERS:
                break
        tok, kind = fit(tok, sample, settings.any_kind)
    reading = Reading(tok, format, settings, kind, opening[0].column if opening else None)
    again = (opening.popleft() for _ in range(len(opening)))
    return reading, chain(again, found)


def encode_file(
    tok: AnyTokenizer,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    column: str | None = None,
    any_kind: bool = False,
) -> Ragged:
    """The ids of every record.

    path: A file, a folder of them, or ``"-"`` for standard input.
    format: Such as ``"fasta"``, ``"csv"`` or ``"lines"``. By default, the content tells.
    column: A table's column of sequences, where its name does not tell.
    any_kind: Take DNA for a protein model, or the reverse.
    """
    tok, settings, files = as_tokenizer(tok), Settings(format, column, any_kind), as_paths(path)
    if len(files) == 1:
        return _encode_one(tok, files[0], settings)
    parts = (_encode_one(tok, file, settings) for file in files)
    return Ragged.concatenate(chain([tok.encode_flat([])], parts))


def _encode_one(tok: seqtok.Tokenizer, path: Any, settings: Settings) -> Ragged:
    with as_input(path) as source:
        reading, found = begin(tok, source, settings)
        parts = (encoded.rows for encoded in reading.encode(source, found))
        # Untouched memory is free, and growing is not: guess high for a compressed file.
        is_plain = reading.format and reading.format.plain and reading.format.name != "parquet"
        size = source.size * (1 if is_plain else 2) // (1 if tok.spec.overlapping else tok.spec.k)
        return Ragged.concatenate(chain([tok.encode_flat([])], parts), size)
