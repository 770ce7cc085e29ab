"""Counts what was encoded, in memory that does not grow with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import stringzilla as sz
from xxhash import xxh3_64_intdigest

from seqtok import Ragged, Spec, Texts

from .lines import Array

COUNTS = (
    "records",
    "residues",
    "tokens",
    "unknown",
    "over_limit",
    "empty",
    "skipped",
    "duplicate_ids",
)
_STEP = 1 << 22
_BLOCKS_HELD = 1000
_SHORT_ID = 64
_MULTIPLIERS = np.array(
    [xxh3_64_intdigest(bytes([i])) | 1 for i in range(_SHORT_ID // 8)], np.uint64
)


def tally(spec: Spec, rows: Ragged) -> Counter[str]:
    ids, unk = rows.ids, spec.id_of("unk")
    empty = int(np.count_nonzero(rows.lengths == spec.single.size))
    if ids.itemsize == spec.widths.itemsize == 1 and not spec.overlapping:
        table = spec.widths[:256].tobytes().ljust(256, b"\0")
        residues = sum(sz.bytesum(sz.translate(part.data, table)) for part in _steps(ids))
    else:
        widths = spec.widths > 0 if spec.overlapping else spec.widths
        residues = sum(int(widths.take(part).sum()) for part in _steps(ids))
        residues += (len(rows) - empty) * (spec.k - 1) * spec.overlapping
    return Counter(
        records=len(rows),
        residues=residues,
        tokens=len(ids),
        unknown=0
        if unk is None
        else sum(int(np.count_nonzero(part == unk)) for part in _steps(ids)),
        over_limit=int(np.count_nonzero(rows.lengths > spec.max_length)) if spec.max_length else 0,
        empty=empty,
    )


def _steps(ids: Array) -> list[Array]:
    return [ids[at : at + _STEP] for at in range(0, len(ids), _STEP)]


def hash_ids(ids: Texts) -> Array:
    """A 64-bit hash of each id. Short ones are mixed eight bytes at a time, all at once."""
    rows = ids.as_bytes()
    words = ids.heads(min(rows.longest // 8 * 8 + 8, _SHORT_ID)).view(np.uint64)
    hashes = np.zeros(len(ids), np.uint64)
    for column, multiplier in zip(words.T, _MULTIPLIERS, strict=False):
        mixed = column * multiplier  # a word of padding adds nothing
        for _ in range(2):
            mixed ^= mixed >> 29
            mixed *= multiplier
        hashes += mixed
    for i in (rows.lengths > _SHORT_ID).nonzero()[0].tolist():
        hashes[i] = xxh3_64_intdigest(rows[i].data)
    return hashes


def save_hashes(hashes: Sequence[Array], path: Path) -> None:
    joined = np.concatenate([np.empty(0, np.uint64), *hashes])
    joined.sort()
    path.write_bytes(joined.data)


def count_repeats(paths: Sequence[Path]) -> int:
    """How many of the saved hashes repeat an earlier one, taking one range of values at a time."""
    paths = [path for path in paths if path.stat().st_size]
    if not paths:
        return 0
    ranges = sum(path.stat().st_size for path in paths) // (8 * _STEP) + 1
    bounds = np.array([(i << 64) // ranges for i in range(ranges)], np.uint64)
    edges = []
    for path in paths:
        hashes = np.memmap(path, np.uint64, "r")
        edges.append([*hashes.searchsorted(bounds).tolist(), len(hashes)])
    repeats = 0
    for i in range(ranges):
        parts = zip(paths, edges, strict=True)
        values = np.concatenate(
            [np.fromfile(p, np.uint64, e[i + 1] - e[i], offset=8 * e[i]) for p, e in parts]
        )
        values.sort()
        repeats += int(np.count_nonzero(values[1:] == values[:-1]))
    return repeats


class Duplicates:
    """Counts repeated ids, with their hashes kept on disk."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._files: list[Path] = []
        self._hashes: list[Array] = []

    def add(self, ids: Texts) -> None:
        self._hashes.append(hash_ids(ids))
        if len(self._hashes) > _BLOCKS_HELD or sum(map(len, self._hashes)) > _STEP:
            self._flush()

    def _flush(self) -> None:
        self._files.append(self._scratch / str(len(self._files)))
        save_hashes(self._hashes, self._files[-1])
        self._hashes = []

    def count(self) -> int:
        self._flush()
        return count_repeats(self._files)
