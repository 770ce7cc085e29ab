"""Reads the small text files that hold decks and card names."""

from __future__ import annotations

from pathlib import Path

from seqtok import InvalidInputError


def read_text(path: Path, limit: int) -> str:
    from xopen import xopen

    path.stat()  # a missing file is the caller's OSError, not a damaged file
    try:
        with xopen(path, "rt", threads=0, encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except Exception as error:  # each decompressor has its own
        raise InvalidInputError(f"{path} cannot be read: {error}") from error
    if len(text) > limit:
        raise InvalidInputError(f"{path} is longer than the limit of {limit:,} characters.")
    return text
