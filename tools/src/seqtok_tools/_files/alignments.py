"""Takes an alignment's rows to what a model reads: its columns, or each whole sequence."""

from __future__ import annotations

import string
from collections.abc import Iterable, Iterator

from .block import Block, Dialect

_NOTES = ("ss_", "sa_", "aa_")  # how HH-suite names the rows that are not sequences
_WITHOUT_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + ".")
_WITHOUT_GAPS = str.maketrans(string.ascii_lowercase, string.ascii_uppercase, "-.")


def without_notes(blocks: Iterable[Block]) -> Iterator[Block]:
    for found in blocks:
        rows = zip(found.ids(), found.inputs, strict=True)
        kept = [(name, text) for name, text in rows if not name.startswith(_NOTES)]
        yield Block.of([name for name, _ in kept], [text for _, text in kept])


def for_model(blocks: Iterable[Block], dialect: Dialect) -> Iterator[Block]:
    if dialect.aligned is None:
        yield from blocks
        return
    table = _WITHOUT_INSERTIONS if dialect.aligned else _WITHOUT_GAPS
    for found in blocks:
        texts = [text.translate(table) for text in found.inputs]
        removed = sum(map(len, found.inputs)) - sum(map(len, texts))
        yield found._replace(inputs=texts, removed=removed)
