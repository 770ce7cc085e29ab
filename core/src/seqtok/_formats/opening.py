"""Opens a plain or compressed file. Every reader, in every package, starts here."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from .._errors import InvalidInputError

_BGZF_START = b"\x1f\x8b\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_UTF16_MARKS = ("\udcff\udcfe", "\udcfe\udcff")

_opened: ContextVar[dict[Path, os.stat_result] | None] = ContextVar("opened", default=None)


@contextmanager
def files_opened() -> Iterator[dict[Path, os.stat_result]]:
    """Collects each file that is opened meanwhile, with its status when it first was."""
    found: dict[Path, os.stat_result] = {}
    outer = _opened.get()
    _opened.set(found)
    try:
        yield found
    finally:
        _opened.set(outer)


def open_file(path: str | os.PathLike[str]) -> Content:
    """A file's decompressed content. Damage is an `InvalidInputError` that starts with its path."""
    stored = open(path, "rb")  # noqa: SIM115, as `Content` closes it
    if (found := _opened.get()) is not None:
        found.setdefault(Path(path).absolute(), os.fstat(stored.fileno()))
    return Content(stored)


class Content(io.BufferedIOBase):
    """A binary stream. ``stored`` is the file itself, and ``is_plain`` says if they are one."""

    def __init__(self, stored: BinaryIO) -> None:
        self.stored = self._stream = stored
        try:
            with self._damage_reported():
                self._stream = _decompressed(stored)
        except BaseException:
            self.close()
            raise
        self.is_plain = self._stream is stored

    @contextmanager
    def _damage_reported(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has its own
            problem = f"{self.stored.name}: the file is cut short or corrupt ({error})."
            raise InvalidInputError(problem) from error

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1, /) -> bytes:
        with self._damage_reported():
            return self._stream.read(-1 if size is None else size)

    def read1(self, size: int = -1, /) -> bytes:
        return self.read(size)

    def lines(self, strict: bool = True, longest: int = -1) -> Iterator[str]:
        """The UTF-8 text, with ``\\n`` for any line end and no byte order mark at a line's start.

        Unless ``strict``, other bytes pass as lone surrogates, for a format that ignores some of
        its text. A line of more than ``longest`` characters comes in parts.
        """
        text = io.TextIOWrapper(self, "utf-8", "surrogateescape")  # type: ignore[type-var]
        for number, line in enumerate(iter(lambda: text.readline(longest), ""), 1):
            if not line.isascii():
                line = line.lstrip("\ufeff")
                if line.startswith(_UTF16_MARKS) or (strict and not is_utf8(line)):
                    raise InvalidInputError(
                        f"{self.stored.name}: line {number} is not UTF-8. Save the file as UTF-8."
                    )
            yield line

    def close(self) -> None:
        self._stream.close()
        self.stored.close()
        super().close()


def is_utf8(text: str) -> bool:
    """Whether a part of a line from ``lines(strict=False)`` was UTF-8."""
    return text.isascii() or not any("\udc80" <= character <= "\udcff" for character in text)


def _decompressed(stored: BinaryIO) -> BinaryIO:
    from xopen import xopen

    start = stored.read(16)
    if start.startswith(_BGZF_START) and start[12:14] == b"BC":
        # Every block is a whole gzip member, so only the end marker shows that none is missing.
        stored.seek(max(os.fstat(stored.fileno()).st_size - len(_BGZF_END), 0))
        if stored.read() != _BGZF_END:
            raise EOFError("it lacks bgzip's end marker")
    stored.seek(0)
    stream: Any = xopen(stored, "rb", threads=0)
    if not start and stream is not stored:
        raise EOFError("it is empty")
    # Python's bz2 and lzma take a damaged second stream for padding, and end the file quietly.
    reader: Any = getattr(getattr(stream, "_buffer", None), "raw", None)
    if hasattr(reader, "_trailing_error"):
        reader._trailing_error = ()
    return stream  # type: ignore[no-any-return]
