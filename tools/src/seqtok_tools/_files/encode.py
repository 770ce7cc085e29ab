"""Encodes a file a block at a time."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged, Texts

from .block import Block, Dialect, FileError
from .formats import Format, blocks, named, sniff
from .kinds import SAMPLE_LETTERS, SAMPLE_RECORDS, fit, sample_of
from .stream import Input, as_input


@dataclass(frozen=True)
class Settings:
    """The options of every function that encodes files."""

    format: str | None = None
    column: str | None = None
    any_kind: bool = False
    skip_invalid: bool = False


class Encoded(NamedTuple):
    """A block's good records, and an error for each that was set aside."""

    block: Block
    rows: Ragged
    kept: Sequence[int]
    faults: list[FileError]

    def ids(self) -> Texts:
        ids = self.block.ids()
        return Texts.of([ids[i] for i in self.kept]) if self.faults else ids


@dataclass(frozen=True)
class Reading:
    """How one file is to be encoded. It holds for any part of the file, in any process."""

    tok: seqtok.Tokenizer
    format: Format | None
    """``None`` if the plugin reads the file itself."""
    skip_invalid: bool
    kind: str | None = None
    """``"protein"`` or ``"dna"``, where that was settled for the whole file."""

    def blocks(
        self, source: Input, progress: Callable[[int], Any] | None = None
    ) -> Iterator[Block]:
        if self.format is not None:
            yield from blocks(source, self.format, Dialect.of(self.tok.spec), progress)
            return
        try:
            for name, text in _own_records(self.tok, source) or ():
                yield Block.of([name], [text])
        except InvalidInputError as error:
            raise _renamed(error, source) from error
        if progress:
            progress(source.size)

    def encode(self, source: Input, found: Iterator[Block], skip: int = 0) -> Iterator[Encoded]:
        """Encode the blocks of ``source``, but for those that hold its first ``skip`` records."""
        first, width = 0, None
        with named(source):
            for block in found:
                count = len(block.inputs)
                if count and (first + count > skip or (self.tok.spec.aligned and width is None)):
                    encoded = self._encode_block(block, first, width)
                    for fault in encoded.faults:
                        fault.path = source.name
                    if self.tok.spec.aligned and len(encoded.rows):
                        width = encoded.rows.longest
                    if first + count > skip:
                        yield encoded
                    del encoded
                first += count
                del block  # a chromosome must not outlive its turn

    def _encode_block(self, block: Block, first: int, width: int | None) -> Encoded:
        """Encode a block, halving whichever parts of it fail until the bad records stand alone."""
        parts: list[Ragged] = []
        kept: list[range] = []
        faults, ids = [], None
        todo = [range(len(block.inputs))]
        while todo:
            span = todo.pop()
            inputs = (
                block.inputs
                if len(span) == len(block.inputs)
                else block.inputs[span.start : span.stop]
            )
            try:
                rows = self.tok.encode_flat(inputs, verbose=False)
                if self.tok.spec.aligned:
                    width = _same_width(rows, width, self.tok.spec.single.size)
            except InvalidInputError as error:
                if len(span) > 1:
                    todo += [span[len(span) // 2 :], span[: len(span) // 2]]
                    continue
                ids = ids or block.ids()
                faults.append(FileError.at(error, first + span.start, ids[span.start]))
                if not self.skip_invalid:
                    raise faults[0] from None
            else:
                parts.append(rows)
                kept.append(span)
        rows = (
            parts[0] if len(parts) == 1 else Ragged.concatenate(parts or [self.tok.encode_flat([])])
        )
        return Encoded(block, rows, [*chain(*kept)] if faults else range(len(rows)), faults)


def _same_width(rows: Ragged, width: int | None, specials: int) -> int:
    if width is not None and rows.longest != width:
        raise InvalidInputError(
            f"this row has {rows.longest - specials} columns and the first has {width - specials}. "
            "A file is one alignment, so its rows must be equally long."
        )
    return rows.longest


def _own_records(tok: seqtok.Tokenizer, source: Input) -> Any:
    return tok.reader(source.path) if tok.reader else None


def _renamed(error: InvalidInputError, source: Input) -> FileError:
    """A plugin's error about a file, under the name that the user gave that file."""
    return FileError(str(error).removeprefix(str(source.path)).lstrip(",: "))


def begin(
    tok: seqtok.Tokenizer,
    source: Input,
    settings: Settings,
    progress: Callable[[int], Any] | None = None,
) -> tuple[Reading, Iterator[Block]]:
    """Look at the start of a file to decide how to encode it. Also gives all of its blocks."""
    tok = tok if isinstance(tok, seqtok.Tokenizer) else seqtok.convert(tok)
    with named(source):
        try:
            is_own = settings.format is None and _own_records(tok, source) is not None
        except InvalidInputError as error:
            raise _renamed(error, source) from error
        if is_own:
            reading = Reading(tok, None, settings.skip_invalid)
            return reading, reading.blocks(source, progress)
        if tok.spec.kind == "names":
            raise FileError(f"{tok.name} takes lists of names, and reads only its own formats.")
        dialect = Dialect.of(tok.spec)
        format = sniff(source, dialect, settings.format, settings.column)
        found = blocks(source, format, dialect, progress)
        opening, sample = deque[Block](), list[str]()
        for block in found:
            opening.append(block)
            sample += sample_of(block.inputs)
            if len(sample) >= SAMPLE_RECORDS // 2 or sum(map(len, sample)) >= SAMPLE_LETTERS:
                break
        tok, kind = fit(tok, sample, settings.any_kind)
    again = (opening.popleft() for _ in range(len(opening)))
    return Reading(tok, format, settings.skip_invalid, kind), chain(again, found)


def encode_file(
    tok: seqtok.Tokenizer,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    column: str | None = None,
    any_kind: bool = False,
) -> Ragged:
    """The ids of every record of a file, in memory. ``"-"`` is standard input."""
    with as_input(path) as source:
        reading, found = begin(tok, source, Settings(format, column, any_kind))
        parts = (encoded.rows for encoded in reading.encode(source, found))
        nothing = Ragged(np.empty(0, tok.spec.dtype), [0])
        # Untouched memory is free, and growing is not: guess high for a compressed file.
        size = source.size * (1 if reading.format and reading.format.plain else 2)
        return Ragged.concatenate(chain([nothing], parts), size // tok.spec.k)
