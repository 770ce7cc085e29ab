"""Opens input, whatever its compression, and reads it in chunks."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xopen import xopen

from seqtok import usable_threads

from . import block
from .block import FileError, too_long

BOM = b"\xef\xbb\xbf"
SPOOLED = ".seqtok-input-"  # how the folder of a copied pipe begins its name
_BGZF_START = b"\x1f\x8b\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


@dataclass(frozen=True)
class Input:
    """A regular file, or its bytes from ``start`` to ``end``. Messages call it ``name``."""

    path: Path
    name: str
    start: int = 0
    end: int | None = None

    @property
    def size(self) -> int:
        return (self.path.stat().st_size if self.end is None else self.end) - self.start


def as_paths(paths: Any) -> list[Any]:
    """One path or several, as a list."""
    return [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)


@contextmanager
def as_input(path: str | os.PathLike[str], spool: Path | None = None) -> Iterator[Input]:
    """Standard input (``"-"``) and pipes are first copied to a file, since formats are sniffed."""
    name = os.fspath(path)
    if name != "-" and Path(name).is_file():
        yield Input(Path(name).absolute(), name)
        return
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
        copy = Path(stack.enter_context(TemporaryDirectory(prefix=SPOOLED, dir=spool)))
        copy /= "stdin" if name == "-" else Path(name).name
        with copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield Input(copy.absolute(), "standard input" if name == "-" else name)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has its own
        raise FileError(f"the file is cut short or corrupt ({error}).") from error


def _open(raw: BinaryIO) -> BinaryIO:
    """The decompressed stream, which is ``raw`` itself for a plain file."""
    start = raw.read(16)
    if start.startswith(_BGZF_START) and start[12:14] == b"BC":
        # Every block is a whole gzip member, so only the end marker shows that none is missing.
        raw.seek(max(os.fstat(raw.fileno()).st_size - len(_BGZF_END), 0))
        if raw.read() != _BGZF_END:
            raise FileError("the file is cut short: it lacks bgzip's end marker.")
    raw.seek(0)
    with _damage_reported():
        stream = xopen(raw, "rb", threads=0)
    if not start and stream is not raw:
        raise FileError("the file is cut short: it is empty.")
    return stream


def head(source: Input) -> tuple[bytes, bool]:
    """The start of the file's content, and whether the file is plain."""
    with source.path.open("rb") as raw, _open(raw) as stream, _damage_reported():
        return stream.read(1 << 16).removeprefix(BOM), stream is raw


def chunks(
    source: Input, bare_returns: bool = False, progress: Callable[[int], Any] | None = None
) -> Iterator[bytes]:
    """The content in order, with no byte order mark. ``progress`` gets counts of stored bytes."""
    with source.path.open("rb") as raw, _open(raw) as stream:
        reads = _plain(raw, source) if stream is raw else _ahead(stream)
        done = source.start
        with closing(reads):  # type: ignore[type-var]
            for number, chunk in enumerate(reads):
                if progress:
                    progress((now := raw.tell()) - done)
                    done = now
                chunk = chunk if number else chunk.removeprefix(BOM)
                yield chunk.replace(b"\r", b"\n") if bare_returns else chunk


def within_limit(
    content: Callable[..., Iterator[bytes]], opener: bytes, **options: Any
) -> Iterator[bytes]:
    """The chunks of ``content``, unless a record is too long. A record starts with ``opener``.

    When one turns out to be large, all are first measured in a pass that holds none of them.
    """
    measured = False
    for chunk, length in _with_record_length(content(**options), opener):
        if length > block.MAX_RECORD // 32 and not measured:
            measured = True
            if any(n > block.MAX_RECORD for _, n in _with_record_length(content(), opener)):
                raise too_long("a record", block.MAX_RECORD)
        yield chunk


def _with_record_length(content: Iterator[bytes], opener: bytes) -> Iterator[tuple[bytes, int]]:
    length = 0
    for chunk in content:
        at = chunk.rfind(opener)
        length = length + len(chunk) if at < 0 else len(chunk) - at
        yield chunk, length


def _plain(raw: BinaryIO, source: Input) -> Iterator[bytes]:
    raw.seek(source.start)
    left = source.size
    while chunk := raw.read(min(block.BLOCK_BYTES, left)):
        left -= len(chunk)
        yield chunk


def _ahead(stream: BinaryIO) -> Iterator[bytes]:
    """Inflate the next chunk on another thread while this one is encoded."""
    if usable_threads() == 1:
        with _damage_reported():
            yield from iter(partial(stream.read, block.BLOCK_BYTES), b"")
        return
    with ThreadPoolExecutor(1) as pool:
        coming = [pool.submit(stream.read, block.BLOCK_BYTES) for _ in range(2)]
        while True:
            with _damage_reported():
                chunk = coming.pop(0).result()
            if not chunk:
                return
            coming.append(pool.submit(stream.read, block.BLOCK_BYTES))
            yield chunk
