"""Reads FASTA, with no string made for any line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import stringzilla as sz

import seqtok
from seqtok import Texts

from . import block
from .block import Block, Dialect, FileError, too_long
from .lines import Array, Lines, first_words, gather, spaced_texts

_END = b"\n>\n"  # closes a piece's last record
# Indents, the quotes that a spreadsheet puts around a header, and MMseqs2's NUL before one.
_INDENT = re.compile(rb"(?m)^[ \t]+")
_QUOTED_HEADER = re.compile(rb'(?m)^"(>.*?)"(?=[,;\t]*\r?$)')
_NUL = re.compile(rb"\0(?=\r?\n?>)")
_OPEN_TOKEN = re.compile(r"<[\w+-]{1,8}\s*\Z")
_TOKENS_AND_TAGS = re.compile(rf"{seqtok.BRACKETED}|\|[^|]*\|")


class _Piece(NamedTuple):
    """Lines of a file, closed by `_END`."""

    text: bytes
    is_whole: bool
    """Whether its last record ends here."""
    mid_line: bool
    """Whether it goes on from the middle of a line. If so, it starts with one extra byte."""


class _Parsed(NamedTuple):
    lead: Array
    """The sequence before the first header."""
    rows: Texts
    headers: tuple[Array, Array, Array]
    may_hide_header: bool


def tidy(text: bytes) -> bytes:
    """Lines without what programs put around them."""
    return _QUOTED_HEADER.sub(rb"\1", _INDENT.sub(b"", _NUL.sub(b"\n", text)))


def _parse(text: bytes, dialect: Dialect, is_tidy: bool = False) -> _Parsed:
    data, starts, ends, nexts = Lines.of(text)
    firsts = data[starts]
    unusual = (firsts < ord("A")).nonzero()[0]
    marks = firsts[unusual]
    headers = unusual[marks == ord(">")]
    others = set(marks.tolist()) - {ord(">")} if len(headers) < len(unusual) else set()
    if not is_tidy and (others & set(b' \t"') or b"\0" in text):
        return _parse(tidy(text), dialect, is_tidy=True)
    for mark in others.intersection(dialect.comments):
        ends[unusual[marks == mark]] = starts[unusual[marks == mark]]

    # A header gives its last bytes as the room between two sequences.
    names, after = starts[headers] + 1, nexts[headers]
    starts = starts.copy()
    starts[headers], ends[headers] = after - dialect.room, after
    lead, rows = _joined(data, starts, ends, headers, dialect.room)
    is_plain = all(sz.find_first_of(part, " \t<>") < 0 for part in (lead.data, rows.buffer))
    if not is_plain:
        in_words = _lines_of_words(data, starts, ends)
        ends[in_words] = nexts[in_words]
        lead, rows = _joined(data, starts, ends, headers, dialect.room)
    return _Parsed(lead, rows, (data, names[:-1], after[:-1]), not is_plain)


def _joined(
    data: Array, starts: Array, ends: Array, headers: Array, room: int
) -> tuple[Array, Texts]:
    edges = np.add.accumulate(ends - starts)[headers] - room
    joined, lead = gather(data, starts, ends), edges.item(0)
    return joined[:lead], spaced_texts(joined[lead:], edges - lead, room)


def _lines_of_words(data: Array, starts: Array, ends: Array) -> Array:
    """The lines whose end parts two words, as their spaces do. A ``|...|`` tag is just wrapped."""

    def holding(symbols: bytes) -> Array:
        places = np.isin(data, list(symbols)).nonzero()[0]
        return places.searchsorted(ends) > places.searchsorted(starts)

    return holding(b" \t") & ~holding(b"|")


def _pieces(chunks: Iterable[bytes]) -> Iterator[_Piece]:
    """Cut before the last header of each chunk or, inside a long record, wherever is safe."""
    carry, mid_line = bytearray(), False
    for chunk in chunks:
        if len(carry) + len(chunk) < block.BLOCK_BYTES // 2:  # all of a small file, in one piece
            carry += chunk
            continue
        header = chunk.rfind(b"\n>")
        at = header if header >= 0 else chunk.rfind(b"\n")
        if at >= 0:
            yield _Piece(b"".join((carry, memoryview(chunk)[:at], _END)), header >= 0, mid_line)
            carry, mid_line = bytearray(memoryview(chunk)[at + 1 :]), False
            continue
        carry += chunk
        line = carry.rfind(b"\n") + 1
        is_letters = carry[line : line + 1].isalpha() or (mid_line and not line)
        if is_letters and sz.find_first_of(carry, " \t\0", line) < 0:  # an unwrapped chromosome
            yield _Piece(bytes(carry) + _END, False, mid_line)
            carry, mid_line = bytearray(b"-"), True
        elif (
            len(carry) - line > block.MAX_HEADER and carry[line : line + 99].lstrip()[:1] in b">;#!"
        ):
            raise too_long("a header", block.MAX_HEADER)
    yield _Piece(bytes(carry) + _END, True, mid_line)


def read_fasta(chunks: Iterable[bytes], dialect: Dialect) -> Iterator[Block]:
    room = bytes(dialect.room)
    name, growing = "", None  # a record that is longer than a piece
    for text, is_whole, mid_line in _pieces(chunks):
        lead, rows, (data, starts, nexts), may_hide_header = _parse(text, dialect)
        if growing is not None:
            growing += lead[mid_line:].data
            if is_whole or len(rows):
                yield _checked(_long_record(name, growing, room))
                growing = None
        if len(rows) and not is_whole:
            name = first_words(data, starts[-1:], nexts[-1:])[0]
            growing = bytearray(rows.buffer[rows.edges[-2] : rows.edges[-1]])
            rows = rows[:-1]
        if count := len(rows):
            found = Block(rows, partial(first_words, data, starts[:count], nexts[:count]))
            yield _checked(found) if may_hide_header else found


def _long_record(name: str, sequence: bytearray, room: bytes) -> Block:
    edges = np.array([0, len(sequence)])
    sequence += room
    return Block.of([name], Texts(memoryview(sequence), edges, len(room)))


def _checked(found: Block) -> Block:
    """Refuse records whose ends are in doubt: ``>`` both opens a header and closes a token."""
    texts = Texts.of(found.inputs)
    for index, text in enumerate(texts) if sz.find_first_of(texts.buffer, "<>") >= 0 else ():
        if ">" in _TOKENS_AND_TAGS.sub("", text):
            problem = (
                "holds a '>'. If files were joined and the first had no last line end, put one "
                "before that header."
            )
        elif _OPEN_TOKEN.search(text[-20:]):
            problem = "is wrapped just before a token's '>'. Write each sequence on one line."
        else:
            continue
        raise FileError(f"the sequence of {found.ids()[index][:80]!r} {problem}")
    return found
