"""Writes records as JSON lines."""

from __future__ import annotations

import json
from datetime import date, time
from typing import Any, BinaryIO

from .batch import Batch
from .layout import CorpusError

_IDS_AT_ONCE = 1 << 16


def write_lines(file: BinaryIO, batch: Any) -> None:
    for record in Batch(batch):
        name, row = record.pop("id"), record.pop("input_ids")
        kept = f", {_as_json(record)[1:-1]}" if record else ""
        file.write(f'{{"id": {json.dumps(name)}, "input_ids": ['.encode())
        for at in range(0, len(row), _IDS_AT_ONCE):  # a chromosome is too long for one list
            numbers = str(row[at : at + _IDS_AT_ONCE].tolist())[1:-1]
            file.write(f"{', ' if at else ''}{numbers}".encode())
        file.write(f"]{kept}}}\n".encode())


def _as_text(value: object) -> str:
    """For what JSON has no type for, such as a date or an exact decimal."""
    if isinstance(value, bytes):
        raise CorpusError("A kept column holds bytes, which JSON cannot. Write a .parquet file.")
    return value.isoformat() if isinstance(value, (date, time)) else str(value)


_as_json = json.JSONEncoder(default=_as_text).encode
