"""What is where in a corpus folder, and the format of its shards and manifest."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa

from seqtok import SeqtokError

FORMAT = "seqtok-corpus"
MANIFEST = "manifest.json"
SKIPPED = "skipped.jsonl"
# Hidden, so that neither a glob nor Hugging Face datasets takes unfinished work for data.
WORK = ".seqtok-work"
LEDGER = ".seqtok-files"
STDOUT = "-"
OWN_COLUMNS = ("id", "input_ids")
_ONE_FILE = re.compile(r"(?i).*\.(parquet|jsonl)(\.(gz|bz2|xz|zst))?")
SHARD = re.compile(r"train-\d{5,}-of-\d{5,}\.arrow")


class CorpusError(SeqtokError):
    """A corpus is unfinished, damaged, in use, or in the way."""


def names_one_file(out: str | os.PathLike[str]) -> bool:
    """Whether ``out`` stands for a file or standard output. A corpus with such a name stays one."""
    folder = Path(out)
    if any((folder / part).exists() for part in (MANIFEST, WORK, LEDGER)):
        return False
    return os.fspath(out) == STDOUT or bool(_ONE_FILE.fullmatch(folder.name))


def shard_name(number: int, total: int) -> str:
    """``train`` makes datasets take these files, and leave the manifest."""
    return f"train-{number:05d}-of-{total:05d}.arrow"


def schema(dtype: str, kept: Any = None) -> Any:
    """A record's own columns, and then the fields of the schema ``kept``."""
    types = pa.string(), pa.large_list(pa.type_for_alias(dtype))
    return pa.schema([*zip(OWN_COLUMNS, types, strict=True), *(kept or ())])


def temporary(path: Path) -> Path:
    """A name beside ``path`` that no other process uses."""
    return path.with_name(f".{uuid4().hex}.part")


def write_json(path: Path, value: Any) -> None:
    """Write a file that is either whole or absent."""
    part = temporary(path)
    part.write_text(json.dumps(value), "utf-8")
    part.replace(path)


def read_json(path: Path) -> Any:
    """A file's value, or ``None`` if it is absent or not JSON."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError, RecursionError):
        return None
