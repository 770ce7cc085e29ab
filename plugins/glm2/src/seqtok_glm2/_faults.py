"""What the genome readers share in reporting a fault."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import seqtok


@contextmanager
def faults_in(path: Path, record: str | None = None) -> Iterator[None]:
    """Reports a `ValueError` in the name of a file, and of a record in it."""
    try:
        yield
    except seqtok.InvalidInputError:  # which names its file already
        raise
    except ValueError as error:
        where = path if record is None else f"{path}, record {record!r}"
        raise seqtok.InvalidInputError(f"{where}: {error}.") from error


def checked_name(name: str) -> str:
    """A name that the user will see. Other text in the file may be in any encoding."""
    if name.isascii() or (seqtok.is_utf8(name) and "\ufffd" not in name):
        return name
    raise ValueError(f"the name {name!r} is not UTF-8. Save the file as UTF-8")
