"""What every reader gives: blocks of records, or an error that says where."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from seqtok import InvalidInputError, Table, Texts, Tokenizer

MAX_RECORD = 1 << 34
"""The most bytes in a record. The largest known chromosomes have about 10**10 bases."""
MAX_HEADER = 1 << 24
"""The most bytes in a header or comment line. Merged database headers reach a few million."""
BLOCK_BYTES = 1 << 20


class Record(NamedTuple):
    id: str
    sequence: str

    def __seqtok_input__(self) -> str:
        return self.sequence


class Columns(NamedTuple):
    """The kept columns of a table, as an Arrow record batch with a row for each record."""

    cells: Any
    delimiter: str | None = None
    """Of a text table, whose cells are as written. ``None`` if the file gives their types."""


class Block(NamedTuple):
    """Consecutive records. Their ids cost time to cut out, so that waits until they are wanted."""

    inputs: Sequence[Any]
    ids: Callable[[], Texts]
    removed: int = 0
    """How many gaps or insertions of an alignment were taken out."""
    column: str | None = None
    """The column of a table that the inputs are from."""
    columns: Columns | None = None

    @classmethod
    def of(cls, ids: Sequence[str], inputs: Sequence[Any]) -> Block:
        return cls(inputs, lambda: Texts.of(ids))


@dataclass(frozen=True)
class Dialect:
    """What a tokenizer needs from a reader."""

    room: int = 0
    """Spare bytes between sequences, so that special tokens are added without a copy."""
    comments: bytes = b";#!"
    free_text: bool = False
    aligned: bool | None = None
    """Whether an alignment loses its insertions or its gaps. ``None`` keeps both."""

    @classmethod
    def of(cls, tok: Tokenizer) -> Dialect:
        spec = tok.spec
        if not spec.is_sequence:
            return cls(free_text=True)
        starts = {ord(token[0]) for token in spec.tokens if len(token) > 1}
        comments = bytes(byte for byte in cls.comments if byte not in starts)
        room = spec.single.size if spec.single.size <= 2 and type(tok.encoder) is Table else 0
        return cls(room, comments, aligned=spec.aligned)


class FileError(InvalidInputError):
    """Bad input in a file. ``index`` counts records from 0, and ``record`` is that one's id."""

    path: str | None = None
    record: str | None = None

    @classmethod
    def at(cls, error: InvalidInputError, index: int | None, record: str | None) -> FileError:
        self = cls(error.problem, index=index, position=error.position, symbol=error.symbol)
        self.record = record
        return self

    def as_dict(self) -> dict[str, Any]:
        place = {"file": self.path, "record": (self.index or 0) + 1, "id": self.record}
        return place | {"position": self.position, "symbol": self.symbol, "problem": self.problem}

    def __str__(self) -> str:
        place = [self.path] if self.path else []
        if self.index is not None:
            name = "" if self.record is None else f" ({self.record[:80]!r})"
            place.append(f"record {self.index + 1}{name}")
        if self.position is not None:
            place.append(f"position {self.position}")
        return f"{', '.join(place)}: {self.problem}" if place else self.problem


def too_long(what: str, limit: int, index: int | None = None) -> FileError:
    return FileError(f"{what} is longer than the limit of {limit:,} bytes.", index=index)


def not_utf8(what: str, index: int | None = None) -> FileError:
    return FileError(f"{what} is not UTF-8 text. Save the file as UTF-8.", index=index)


def decoded(raw: Any, what: str, index: int | None = None) -> str:
    """Bytes that are kept, as an id's are. Replacing bad ones could make two ids one."""
    try:
        return str(raw, "utf-8")
    except UnicodeDecodeError:
        raise not_utf8(f"{what}, {bytes(raw[:40])!r},", index) from None
