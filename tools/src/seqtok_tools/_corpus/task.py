"""Runs one task: encodes its pieces into shards, going on from those that an earlier run left.

A shard is three files, each renamed into place once whole: its data, the hashes of its ids, and
last a note that vouches for both. Running a task twice, even at once, gives the same files.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import seqtok

from .._files.block import Block, FileError
from .._files.encode import Encoded
from .._files.lines import Array
from .._files.tally import hash_ids, save_hashes, tally
from .inputs import Stamps, stamps
from .layout import CorpusError, read_json, schema, temporary, write_json
from .permit import Permit
from .plan import Piece
from .shard import Shard, ShardWriter

_MOST_SKIPPED = 100_000  # in one shard's note
Result = list[str] | tuple[int, FileError]
"""The stems of a task's shards or, for bad input, the piece that holds it and the error."""


def run_on_worker(
    permit: Permit, work: Path, number: int, pieces: Sequence[Piece], size: int
) -> Result:
    """Run a task for as long as its job wants it."""
    with permit.in_use():
        return run_task(work, number, pieces, size, permit=permit)


def run_task(
    work: Path,
    number: int,
    pieces: Sequence[Piece],
    size: int,
    progress: Callable[[int], Any] | None = None,
    permit: Permit | None = None,
) -> Result:
    spec = pieces[0].reading.tok.spec
    layout = schema(spec.dtype, pieces[0].reading.kept)
    stems: list[str] = []
    seen = [0] * len(pieces)  # records of each piece, skipped ones too
    while note := _vouched(work, stem := f"{number}-{len(stems)}", layout):
        stems.append(stem)
        seen = note["seen"]
        if note["last"]:
            if progress:
                progress(sum(piece.source.size for piece in pieces))
            return stems

    def permitted(block: Block) -> Block:
        if permit:
            permit.check()
        return block

    shard = _OpenShard(work / stem, layout)
    try:
        with seqtok.files_opened() as opened:
            for at, (_, source, reading) in enumerate(pieces):
                blocks = map(permitted, reading.blocks(source, progress))
                for encoded in reading.encode(source, blocks, seen[at]):
                    if shard.is_full(size):
                        stems.append(shard.close(seen, stamps(opened), last=False))
                        shard = _OpenShard(work / f"{number}-{len(stems)}", layout)
                    shard.add(encoded, tally(spec, encoded.rows), at)
                    seen[at] += len(encoded.block.inputs)
                    del encoded  # a chromosome must not outlive its turn
            return [*stems, shard.close(seen, stamps(opened), last=True)]
    except FileError as error:
        return at, error
    finally:
        shard.discard()


def _vouched(work: Path, stem: str, layout: Any) -> dict[str, Any] | None:
    """A shard's note, if the shard is all there."""
    note = read_json(work / f"{stem}.json")
    try:
        shard = Shard(work / f"{stem}.shard", note, layout)
        for number in range(len(note["batches"])):
            shard.batch(number)
        whole = (work / f"{stem}.hashes").stat().st_size == 8 * note["counts"].get("records", 0)
    except (CorpusError, TypeError, FileNotFoundError):
        return None
    return note if whole else None


class _OpenShard:
    def __init__(self, stem: Path, layout: Any) -> None:
        self._stem, self._part = stem, temporary(stem)
        self._writer = ShardWriter(self._part, layout)
        self._counts: Counter[str] = Counter()
        self._hashes: list[Array] = []
        self._skipped: list[tuple[int, dict[str, Any]]] = []

    def is_full(self, size: int) -> bool:
        return self._writer.file.tell() > size + size // 4 or len(self._skipped) > _MOST_SKIPPED

    def add(self, encoded: Encoded, counts: Counter[str], piece: int) -> None:
        if len(encoded.rows):
            ids = encoded.ids()
            self._writer.write(ids, encoded.rows, encoded.columns)
            self._hashes.append(hash_ids(ids))
        self._skipped += [(piece, fault.as_dict()) for fault in encoded.faults]
        self._counts.update(counts, skipped=len(encoded.faults))

    def close(self, seen: list[int], opened: Stamps, last: bool) -> str:
        size = self._writer.finish()
        self._part.replace(self._stem.with_suffix(".shard"))
        save_hashes(self._hashes, self._part)
        self._part.replace(self._stem.with_suffix(".hashes"))
        note = {"bytes": size, "batches": self._writer.batches, "counts": self._counts}
        write_json(
            self._stem.with_suffix(".json"),
            note | {"skipped": self._skipped, "seen": seen, "opened": opened, "last": last},
        )
        return self._stem.name

    def discard(self) -> None:
        with suppress(OSError):  # on a full disk, closing fails as the write did
            self._writer.file.close()
        self._part.unlink(missing_ok=True)
