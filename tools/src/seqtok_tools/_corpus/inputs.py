"""Notices when a job's input changes: a file that it was given, or one that a reader opened."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from hashlib import file_digest
from pathlib import Path
from typing import Any

from .._files.block import FileError
from .._files.stream import SPOOLED, Input
from .layout import CorpusError

Stamps = dict[str, list[int]]
"""For each path, what changes when its file does."""


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _is_spooled(path: Path) -> bool:
    return path.parent.name.startswith(SPOOLED)


def identity(source: Input) -> list[Any]:
    """What tells this input from any other. A copy of standard input is known by its content."""
    if _is_spooled(source.path):
        with source.path.open("rb") as file:
            return [file_digest(file, "sha256").hexdigest()]
    return [str(source.path.resolve()), *_stamp(source.path.stat())]


def stamps(opened: Mapping[Path, os.stat_result]) -> Stamps:
    """The stamps of what `seqtok.files_opened` found. A pipe's copy does not outlive its run."""
    return {str(path): _stamp(status) for path, status in opened.items() if not _is_spooled(path)}


def first_changed(stamped: Stamps) -> str | None:
    """The path of a file that is no longer what was read."""
    for path, stamp in stamped.items():
        if not os.path.exists(path) or _stamp(os.stat(path)) != stamp:
            return path
    return None


def check_unchanged(stamped: Stamps) -> None:
    if path := first_changed(stamped):
        raise changed_meanwhile(path)


def changed_meanwhile(path: str) -> CorpusError:
    return CorpusError(f"The input {path!r} changed while it was being read. Start afresh.")


def check_not_empty(counts: Mapping[str, int], sources: Sequence[Input]) -> None:
    if not counts["records"] and not counts["skipped"]:
        names = ", ".join(source.name for source in sources)
        raise FileError(f"There are no records in {names or 'no files'}.")
