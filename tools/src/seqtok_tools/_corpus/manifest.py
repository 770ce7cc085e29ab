"""Makes a corpus's manifest, and verifies one that was stored."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import seqtok

from .._files.tally import COUNTS
from .columns import describe
from .layout import FORMAT, MANIFEST, SHARD, WORK, CorpusError, read_json
from .plan import Piece

VERSION = 2


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _fingerprint(manifest: Mapping[str, Any]) -> str:
    """From the spec as stored, since a rebuilt `Spec` has fields that an older one lacked."""
    return digest([digest(manifest["spec"]), manifest["shards"]])


def _checksum(manifest: Mapping[str, Any]) -> str:
    return digest({key: value for key, value in manifest.items() if key != "checksum"})


def describe_inputs(files: Sequence[Piece]) -> list[dict[str, Any]]:
    """How each file was read. It goes by its base name, unless another has that too."""
    names = {file.source.name for file in files}
    uses = Counter(Path(name).name for name in names)
    labels = {name: name if uses[Path(name).name] > 1 else Path(name).name for name in names}
    return [
        {
            "name": labels[source.name],
            "kind": reading.kind,
            "column": reading.column,
        }
        for _, source, reading in files
    ]


def make_manifest(
    spec: seqtok.Spec, files: Sequence[Piece], shards: list[dict[str, Any]], counts: Counter[str]
) -> dict[str, Any]:
    fields = {
        "format": FORMAT,
        "format_version": VERSION,
        "tokenizer": spec.name,
        "options": {**spec.options, "invalid": spec.invalid, "model_max_length": spec.max_length},
        "counts": {name: counts[name] for name in COUNTS},
        "dtype": spec.dtype,
        "inputs": describe_inputs(files),
        "shards": shards,
        "spec": spec.to_dict(),
        **describe(files[0].reading.kept),
    }
    manifest: dict[str, Any] = json.loads(json.dumps(fields))  # as a reader will see it
    manifest["fingerprint"] = _fingerprint(manifest)
    manifest["checksum"] = _checksum(manifest)
    return manifest


def read_manifest(folder: Path) -> dict[str, Any]:
    """The verified manifest of a finished corpus."""
    if not (folder / MANIFEST).is_file():
        if (folder / WORK).exists():
            raise CorpusError(f"{folder} is unfinished. Run the same command again to resume it.")
        raise CorpusError(f"{folder} is not a whole corpus: it has no {MANIFEST}.")
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise damaged(folder, "it is not a seqtok manifest")
    version = manifest.get("format_version")
    if type(version) is int and version > VERSION:
        raise CorpusError(
            f"{folder} has format version {version}. Upgrade seqtok-tools to read it."
        )
    try:
        _verify(manifest)
    except KeyError as error:
        raise damaged(folder, f"it lacks {error}") from error
    except (TypeError, ValueError) as error:
        raise damaged(folder, error) from error
    return manifest


def _verify(manifest: Mapping[str, Any]) -> None:
    records = 0
    for entry in manifest["shards"]:
        if not SHARD.fullmatch(entry["file"]):
            raise ValueError(f"{entry['file']!r} is not a shard's name")
        records += sum(count for _, count, _ in entry["batches"])
    if records != manifest["counts"]["records"]:
        raise ValueError("its shards do not add up to its count of records")
    if manifest["fingerprint"] != _fingerprint(manifest):
        raise ValueError("its tokenizer or its list of shards is not what was written")
    has_checksum = manifest["format_version"] != 1 or "checksum" in manifest
    if has_checksum and manifest["checksum"] != _checksum(manifest):
        raise ValueError("it does not match its checksum")


def damaged(folder: Path, cause: object) -> CorpusError:
    return CorpusError(f"{folder / MANIFEST} is damaged: {cause}. Copy or encode the corpus again.")
