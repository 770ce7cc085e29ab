"""Finds and runs the formats that plugins add."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from typing import Any

import seqtok

from .._hooks import Format, collect, seqtok_formats
from . import block
from .block import Block, FileError, not_utf8


def installed() -> list[Format]:
    return collect(seqtok_formats)


def find(name: str | None, file_name: str) -> Format | None:
    """The format of this name or, without a name, the one that claims the file's suffix."""
    if name is None:
        found = [format for format in installed() if _claims(format, file_name)]
    else:
        found = [format for format in installed() if format.name == name]
    if len(found) > 1:
        names = " and ".join(repr(format.name) for format in found)
        raise seqtok.PluginError(f"The formats {names} both fit. Pass format=, or uninstall one.")
    return found[0] if found else None


def _claims(format: Format, file_name: str) -> bool:
    suffixes = [format.suffixes] if isinstance(format.suffixes, str) else format.suffixes
    return file_name.endswith(tuple(f".{suffix.lstrip('.').lower()}" for suffix in suffixes))


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = iter(chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def read_with(format: Format, chunks: Iterable[bytes]) -> Iterator[Block]:
    ids: list[str] = []
    texts: list[str] = []
    size = 0
    for name, text in _records(format, chunks):
        ids.append(name)
        texts.append(text)
        size += len(text) + 64
        if size > block.BLOCK_BYTES:
            yield Block.of(ids, texts)
            ids, texts, size = [], [], 0
    if texts:
        yield Block.of(ids, texts)


def _records(format: Format, chunks: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    # Bytes that are not UTF-8 matter only if they end up in a record.
    stream = io.TextIOWrapper(io.BufferedReader(_Stream(chunks)), "utf-8", "surrogateescape")
    count = 0
    try:
        for name, text in format.read(stream):
            if not isinstance(text, str):
                raise seqtok.PluginError(f"The format {format.name!r} must give texts as str.")
            if not (seqtok.is_utf8(str(name)) and seqtok.is_utf8(text)):
                raise not_utf8("its id or its text", count)
            yield str(name), text
            count += 1
    except (seqtok.SeqtokError, MemoryError):
        raise
    except Exception as error:  # a parser may raise anything
        raise FileError(f"it cannot be read as {format.name}: {error}", index=count) from error
