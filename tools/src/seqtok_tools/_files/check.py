"""Says what encoding some files would do, without keeping the ids."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .._progress import progress_bar
from .._tokenizers import AnyTokenizer, as_tokenizer
from .audit import PLACES, Auditor
from .encode import Encoded, Settings, begin
from .sorting import select
from .stream import as_input, as_paths
from .tally import COUNTS, Duplicates, tally

_CHANGES = ("folded", "dropped", "unknown", "gaps", "dots", "refused")


class _Report:
    def __init__(self, scratch: Path) -> None:
        self.counts: Counter[str] = Counter()
        self.bits: Counter[int] = Counter()
        self.changes: dict[str, Any] = {name: {"count": 0, "first": []} for name in _CHANGES}
        self.first_over_limit: list[dict[str, Any]] = []
        self.duplicates = Duplicates(scratch)

    def note(self, change: str, count: int, places: Iterable[dict[str, Any]]) -> None:
        entry = self.changes[change]
        entry["count"] += count
        entry["first"] = [*entry["first"], *places][:PLACES]

    def add(self, encoded: Encoded, audit: Auditor, file: str, first: int) -> None:
        rows, ids, spec = encoded.rows, encoded.ids(), audit.spec
        self.counts.update(tally(spec, rows))
        self.counts["skipped"] += len(encoded.faults)
        self.bits.update(dict(enumerate(np.bincount(np.frexp(rows.lengths)[1]).tolist())))
        self.duplicates.add(ids)

        def record(row: int) -> dict[str, Any]:
            return {"file": file, "record": first + int(encoded.kept[row]) + 1, "id": ids[row]}

        if spec.max_length and len(self.first_over_limit) < PLACES:
            over = (rows.lengths > spec.max_length).nonzero()[0][:PLACES].tolist()
            found = (record(row) | {"tokens": int(rows.lengths[row])} for row in over)
            self.first_over_limit = [*self.first_over_limit, *found][:PLACES]
        refused = (fault.as_dict() for fault in encoded.faults[:PLACES])
        self.note("refused", len(encoded.faults), refused)
        self.note("dropped", encoded.block.removed, [])
        for change, count, places in audit(select(encoded.block.inputs, encoded.kept), rows):
            where = (record(row) | {"position": at, "symbol": s} for row, at, s in places)
            self.note(change, count, where)


def check(
    tok: AnyTokenizer,
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    format: str | None = None,
    column: str | None = None,
    any_kind: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """The counts that `encode_corpus` would give, a histogram of lengths in tokens, and what
    would be folded, dropped, made unknown, kept as a gap or refused, with the first places.

    paths: Files or folders. ``"-"`` is standard input.
    format: Such as ``"fasta"``, ``"csv"`` or ``"lines"``. By default, the content tells.
    column: A table's column of sequences, where its name does not tell.
    any_kind: Take DNA for a protein model, or the reverse.
    progress: Show a bar on a terminal.
    """
    tok = as_tokenizer(tok)
    columns: dict[str, str] = {}
    settings = Settings(format, column, any_kind, skip_invalid=True)
    kinds: dict[str, str] = {}
    with TemporaryDirectory() as scratch:
        report = _Report(Path(scratch))
        for path in as_paths(paths):
            with as_input(path) as source, progress_bar(source.size, progress) as bar:
                reading, found = begin(tok, source, settings, bar.update)
                kinds |= {source.name: reading.kind} if reading.kind else {}
                columns |= {source.name: reading.column} if reading.column else {}
                first, audit = 0, Auditor(reading.tok)
                for encoded in reading.encode(source, found):
                    report.add(encoded, audit, source.name, first)
                    first += len(encoded.block.inputs)
        report.counts["duplicate_ids"] = report.duplicates.count()
    lengths = [
        {"from": (1 << bits) // 2, "to": (1 << bits) - 1, "records": count}
        for bits, count in sorted(report.bits.items())
        if count
    ]
    counts = {name: report.counts[name] for name in COUNTS}
    return {
        **counts,
        "limit": tok.spec.max_length,
        "first_over_limit": report.first_over_limit,
        "kinds": kinds,
        "columns": columns,
        "lengths": lengths,
        "changes": report.changes,
    }
