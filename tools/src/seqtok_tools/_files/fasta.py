"""Reads FASTA, and the A3M alignments that are written as FASTA."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from seqtok import Texts

from . import block
from .block import Block, Dialect, too_long
from .lines import Array, Lines, first_words, gather, sequences

_END = b"\n>\n"  # closes a chunk's last record
_INDENT = re.compile(rb"(?m)^(?:[ \t]|\xef\xbb\xbf)+")
_NOT_ROWS = {"ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_dssp", "aa_pred"}  # HH-suite's notes
_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + ".\0")
_GAPS = str.maketrans(string.ascii_lowercase, string.ascii_uppercase, "-.\0")


class _Parsed(NamedTuple):
    lead: Array
    """The sequence before the first header."""
    rows: Texts
    headers: tuple[Array, Array, Array]


def _parse(chunk: bytes, dialect: Dialect) -> _Parsed:
    data, starts, ends, nexts = Lines.of(chunk)
    firsts = data[starts]
    unusual = ((firsts < 65) | (firsts > 122)).nonzero()[0]
    kinds = firsts[unusual]
    headers = unusual[kinds == 62]
    header_starts = starts[headers]
    if len(headers) < len(unusual):
        others = set(np.unique(kinds).tolist())
        if others & {9, 32, 0xEF} and _INDENT.search(chunk):
            return _parse(_INDENT.sub(b"", chunk), dialect)
        for mark in others.intersection(dialect.comments):
            ends[unusual[kinds == mark]] = starts[unusual[kinds == mark]]
    # A header gives its last bytes as the room between two sequences.
    after = nexts[headers]
    starts = starts.copy()
    starts[headers], ends[headers] = after - dialect.room, after
    edges = np.add.accumulate(ends - starts)[headers]
    joined, lead = gather(data, starts, ends), edges.item(0) - dialect.room
    rows = sequences(joined[lead:], edges - edges.item(0), dialect.room)
    return _Parsed(joined[:lead], rows, (data, header_starts[:-1] + 1, after[:-1]))


def _cut(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool, bool]]:
    """Pieces closed by `_END`. With each: whether its last record is whole, and whether it goes on
    from the middle of a line, in which case it starts with one extra byte."""
    carry, mid_line = b"", False
    for chunk in chunks:
        if len(carry) + len(chunk) < block.BLOCK_BYTES // 2:  # all of a small file, in one piece
            carry += chunk
            continue
        at = chunk.rfind(b"\n>")
        whole = at >= 0
        at = at if whole else chunk.rfind(b"\n")
        if at >= 0:
            yield b"".join((carry, memoryview(chunk)[:at], _END)), whole, mid_line
            carry, mid_line = chunk[at + 1 :], False
            continue
        carry += chunk
        if mid_line or carry[carry.rfind(b"\n") + 1 :][:1].isalpha():  # an unwrapped chromosome
            yield carry + _END, False, mid_line
            carry, mid_line = b"-", True
        elif len(carry) > block.MAX_HEADER:
            if carry[carry.rfind(b"\n") + 1 :].lstrip()[:1] in b">;#!":
                raise too_long("a header", block.MAX_HEADER)
            yield carry + _END, False, False
            carry, mid_line = b"-", True
    yield carry + _END, True, mid_line


def read_fasta(chunks: Iterable[bytes], dialect: Dialect) -> Iterator[Block]:
    room = bytes(dialect.room)
    name, growing = "", None  # a record that is longer than a chunk
    for piece, whole, mid_line in _cut(chunks):
        lead, rows, (data, starts, nexts) = _parse(piece, dialect)
        if growing is not None:
            growing += lead[mid_line:].tobytes().replace(b" ", b"")
            if whole or len(rows):
                yield _long_record(name, growing, room)
                growing = None
        if len(rows) and not whole:
            name = first_words(data, starts[-1:], nexts[-1:])[0]
            growing = bytearray(room) + rows.buffer[rows.starts[-1] : rows.edges[-1]]
            rows = rows[:-1]
        if size := len(rows):
            yield Block(rows, partial(first_words, data, starts[:size], nexts[:size]))


def _long_record(name: str, sequence: bytearray, room: bytes) -> Block:
    edges = np.array([0, len(sequence)])
    sequence += room
    return Block.of([name], sequences(np.frombuffer(sequence, np.uint8), edges, len(room)))


def read_a3m(chunks: Iterable[bytes], dialect: Dialect) -> Iterator[Block]:
    table = {True: _INSERTIONS, False: _GAPS, None: {0: None}}[dialect.aligned]
    for found in read_fasta(chunks, dialect):
        rows = [
            row for row in zip(found.ids(), found.inputs, strict=True) if row[0] not in _NOT_ROWS
        ]
        kept = Texts.of([text.translate(table) for _, text in rows])
        removed = sum(len(text) for _, text in rows) - int(kept.lengths.sum())
        yield Block.of([name for name, _ in rows], kept)._replace(removed=removed)
