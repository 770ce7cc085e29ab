"""Reads a tokenizer's files from a path or the Hugging Face hub. They are only ever data."""

from __future__ import annotations

import json
import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import tokenizers

from ._errors import SourceError

_CONFIGS = ("special_tokens_map.json", "tokenizer_config.json")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(?<!\.json)(?<!\.txt)(?<!\.gz)")


class Files(NamedTuple):
    backend: tokenizers.Tokenizer | None
    vocab: dict[str, int]
    config: dict[str, Any]
    other: Path | None = None


def read_files(source: str | PathLike[str]) -> Files:
    path = Path(source).expanduser()
    try:
        if path.is_dir():
            return _read_folder(lambda name: path / name if (path / name).is_file() else None, path)
        if path.is_file():
            if path.suffix.lower() == ".json":
                return Files(_read_backend(path), {}, {})
            return Files(None, _read_vocab(path) if path.name == "vocab.txt" else {}, {}, path)
    except OSError as error:
        raise SourceError(f"Cannot read {str(source)!r}: {error}") from error
    if isinstance(source, str) and _HUB_ID.fullmatch(source):
        return _read_folder(lambda name: _download(source, name), source)
    raise SourceError(f"There is no file or folder {str(source)!r}.")


def _read_folder(find: Any, where: object) -> Files:
    pipeline = find("tokenizer.json")
    vocabulary = None if pipeline else find("vocab.txt")
    if not (pipeline or vocabulary):
        raise SourceError(f"{str(where)!r} has neither a tokenizer.json nor a vocab.txt.")
    config: dict[str, Any] = {}
    for path in filter(None, map(find, _CONFIGS)):
        config |= _read_json(path)
    if path := find("config.json"):
        config["model_config"] = _read_json(path)
    if pipeline:
        return Files(_read_backend(pipeline), {}, config)
    vocab = _read_vocab(vocabulary)  # type: ignore[arg-type]
    try:
        added = _read_json(path) if (path := find("added_tokens.json")) else {}
        added |= {t["content"]: i for i, t in config.get("added_tokens_decoder", {}).items()}
        return Files(None, vocab | {token: int(i) for token, i in added.items()}, config)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SourceError(f"The added tokens of {str(where)!r} are damaged: {error}") from error


def _download(repository: str, name: str) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    try:
        return Path(hf_hub_download(repository, name))
    except (RemoteEntryNotFoundError, LocalEntryNotFoundError) as error:
        if isinstance(error, RemoteEntryNotFoundError) or name != "vocab.txt":
            return None  # offline, a file that is not cached cannot be told from a missing one
        cause: Exception = error
    except Exception as error:
        cause = error
    reason = str(cause).strip().splitlines()[0]
    raise SourceError(f"{repository!r} is not a local path, and the hub gave: {reason}") from cause


def _read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SourceError(f"{path} is not UTF-8 text: {error}") from error


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(_read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise SourceError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(content, dict):
        raise SourceError(f"{path} does not hold a JSON object.")
    return content


def _read_backend(path: Path) -> tokenizers.Tokenizer:
    text = _read_text(path)
    try:
        return tokenizers.Tokenizer.from_str(text)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # some damage makes tokenizers panic, which is no Exception
        _read_json(path)
        raise SourceError(f"{path} is not a tokenizer.json, or is damaged: {error}") from error


def _read_vocab(path: Path) -> dict[str, int]:
    return {line.strip(): i for i, line in enumerate(_read_text(path).rstrip("\n").split("\n"))}
