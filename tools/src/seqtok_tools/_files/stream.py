"""Finds the input files, and reads each in chunks whose lines all end alike."""

from __future__ import annotations

import errno
import os
import re
import shutil
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import stringzilla as sz

import seqtok

from . import block
from .block import FileError, too_long

_T = TypeVar("_T")

BOM = b"\xef\xbb\xbf"
SPOOLED = ".seqtok-input-"  # how the folder of a copied pipe begins its name
_OPENING_BYTES = 1 << 16
_INDEXES = (".fai", ".gzi", ".fxi", ".tbi")
_BARE_RETURN = re.compile(rb"\r(?!\n)")
_UNFINISHED = re.compile(rb"[\r\n](?:\xef\xbb?)?\Z")  # the next bytes could change its meaning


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
    """One path or several, as a list. A folder stands for its files."""
    given = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    return [file for path in given for file in _files_of(path)]


def _files_of(path: Any) -> list[Any]:
    """In sorted order, without hidden files, indexes and corpora."""
    _check_length(path)
    if os.fspath(path) == "-" or not os.path.isdir(path):
        return [path]
    children = (child for child in sorted(Path(path).iterdir()) if child.name[0] != ".")
    wanted = (child for child in children if child.suffix not in _INDEXES and not _is_corpus(child))
    return [file for child in wanted for file in _files_of(child)]


def _check_length(path: Any) -> None:
    """The system's own error would print all of a sequence that was passed as a path."""
    try:
        os.stat(path)
    except OSError as error:  # any other is reported when the file is opened
        if error.errno == errno.ENAMETOOLONG:
            name = os.fspath(path)
            raise FileError(
                f"{name[:30]!r}... ({len(name):,} characters) is too long to be a file's path. "
                "To encode a sequence itself, call the tokenizer."
            ) from None


def _is_corpus(path: Path) -> bool:
    has_shards = (path / "manifest.json").is_file() and any(path.glob("train-*.arrow"))
    return has_shards or (path.is_dir() and any(path.glob(".seqtok-*")))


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


def head(source: Input) -> tuple[bytes, bool]:
    """The start of the file's content, as `chunks` gives it, and whether the file is plain."""
    with seqtok.open_file(source.path) as content:
        return b"".join(_tidied([content.read(_OPENING_BYTES)], False)), content.is_plain


def chunks(
    source: Input, keep_returns: bool = False, progress: Callable[[int], Any] | None = None
) -> Iterator[bytes]:
    """The content in order, with LF for a bare CR, and no byte order mark at a line's start.

    ``progress`` gets counts of stored bytes.
    """
    with seqtok.open_file(source.path) as content:
        if content.is_plain:
            reads = _range(content.stored, source)
        else:
            reads = ahead(iter(partial(content.read, block.BLOCK_BYTES), b""))
        done = source.start
        with closing(reads):
            for chunk in _tidied(reads, keep_returns):
                if progress:
                    progress((now := content.stored.tell()) - done)
                    done = now
                yield chunk


def _range(file: Any, source: Input) -> Generator[bytes]:
    file.seek(source.start)
    left = source.size
    while chunk := file.read(min(block.BLOCK_BYTES, left)):
        left -= len(chunk)
        yield chunk


def _tidied(reads: Iterable[bytes], keep_returns: bool) -> Iterator[bytes]:
    held = None
    for read in chain(reads, [b""]):
        chunk = read.removeprefix(BOM) if held is None else held + read
        unfinished = _UNFINISHED.search(chunk, max(len(chunk) - 3, 0)) if read else None
        chunk, held = (chunk[: unfinished.start()], unfinished[0]) if unfinished else (chunk, b"")
        if chunk.endswith(b"\r") and held.startswith(b"\n"):
            chunk, held = chunk[:-1], b"\r" + held
        if BOM[:1] in chunk:  # of files that were joined
            chunk = chunk.replace(b"\n" + BOM, b"\n").replace(b"\r" + BOM, b"\r")
        if (
            not keep_returns
            and b"\r" in chunk
            and sz.count(chunk, b"\r") > sz.count(chunk, b"\r\n")
        ):
            chunk = _BARE_RETURN.sub(b"\n", chunk)
        if chunk:
            yield chunk


def ahead(items: Iterator[_T]) -> Generator[_T]:
    """The same items. If a core is free, the next ones are made on it while this one is used."""
    if seqtok.usable_threads() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = [pool.submit(next, items, None) for _ in range(2)]
        while (item := coming.pop(0).result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item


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
