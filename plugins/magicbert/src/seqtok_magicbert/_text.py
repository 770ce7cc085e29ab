"""Reads the small text files that hold decks and card names."""

from __future__ import annotations

from pathlib import Path

import seqtok


def read_text(path: Path, limit: int, strict: bool = True) -> str:
    """Unless ``strict``, the caller checks that the text that it uses is UTF-8."""
    lines, size = [], 0
    with seqtok.open_file(path) as file:
        for line in file.lines(strict=strict, longest=limit + 1):
            size += len(line)
            if size > limit:
                problem = f"{path} is longer than the limit of {limit:,} characters."
                raise seqtok.InvalidInputError(problem)
            lines.append(line)
    return "".join(lines)
