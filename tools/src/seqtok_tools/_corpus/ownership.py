"""Tells the files that seqtok wrote in a folder from a user's own that have the same names."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from .layout import (
    FORMAT,
    LEDGER,
    MANIFEST,
    SHARD,
    SKIPPED,
    CorpusError,
    read_json,
    schema,
    write_json,
)
from .manifest import read_manifest

_MANIFEST_KEYS = {"format_version", "tokenizer", "fingerprint", "counts", "shards", "spec"}
_SKIPPED_KEYS = {"file", "record", "id", "position", "symbol", "problem"}


def record(folder: Path, work: Path, files: Iterable[tuple[str, Path]]) -> None:
    """Replace the ledger by the name that each file has or will have there, and its size."""
    write_json(work / "ledger", sorted((name, path.stat().st_size) for name, path in files))
    (work / "ledger").replace(folder / LEDGER)


def own_files(folder: Path) -> list[Path]:
    """The files of an earlier corpus, the manifest first. Any other with such a name is an error.

    Another's shard is in the way even if no new one takes its name, as datasets would load it too.
    """
    data = [p for p in sorted(folder.iterdir()) if SHARD.fullmatch(p.name) or p.name == SKIPPED]
    ours = _own_data(folder, data)
    manifest = [folder / MANIFEST] if (folder / MANIFEST).exists() else []
    if manifest and not _is_own_manifest(folder / MANIFEST, has_own_data=bool(ours)):
        raise CorpusError(f"{folder / MANIFEST} is not a seqtok manifest. Choose another folder.")
    for path in data:
        if path not in ours:
            raise CorpusError(
                f"{path} is in the way, and nothing shows that seqtok wrote it. "
                "Move it, or choose another folder."
            )
    return manifest + data


def _own_data(folder: Path, data: list[Path]) -> set[Path]:
    """The shards and the list of skipped records that the best surviving evidence vouches for."""
    files = [path for path in data if path.is_file()]
    try:
        manifest = read_manifest(folder)
    except CorpusError:
        pass
    else:
        listed = {entry["file"] for entry in manifest["shards"]}
        listed |= {SKIPPED} if manifest["counts"].get("skipped") else set()
        return {path for path in files if path.name in listed}
    if isinstance(ledger := read_json(folder / LEDGER), list):
        sizes = {str(entry) for entry in ledger}
        return {path for path in files if str([path.name, path.stat().st_size]) in sizes}
    # Format version 1 kept no ledger, and a copy of a corpus may lack its hidden files.
    if (folder / MANIFEST).exists():
        return set(filter(_has_our_layout, files))
    return set()


def _has_our_layout(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            if path.name == SKIPPED:
                return set(json.loads(file.readline(1 << 20))) == _SKIPPED_KEYS
            found = pa.ipc.open_stream(file).schema
    except (OSError, TypeError, ValueError, pa.ArrowException):
        return False
    ours = (schema(f"uint{bits}") for bits in (8, 16, 32))
    return any(found.equals(layout, check_metadata=True) for layout in ours)


def _is_own_manifest(path: Path, has_own_data: bool) -> bool:
    """JSON speaks for itself. What is no longer JSON is ours by its start, or by its company."""
    value = read_json(path)
    if value is None:
        return has_own_data or path.read_bytes().startswith(f'{{"format": "{FORMAT}"'.encode())
    return isinstance(value, dict) and (
        value.get("format") == FORMAT or value.keys() >= _MANIFEST_KEYS
    )
