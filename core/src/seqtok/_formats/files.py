"""Reads a tokenizer's files from a path or the Hugging Face hub. They are only ever data."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tokenizers

from .._errors import OptionError, SourceError
from ..compat import load_pipeline
from .hub import Location, download

_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(?<!\.json)(?<!\.txt)(?<!\.gz)")


class Files(NamedTuple):
    backend: tokenizers.Tokenizer | None
    vocab: dict[str, int]
    config: dict[str, Any]
    other: Path | None = None


def read_files(location: Location) -> Files:
    source = location.source
    path = Path(source).expanduser()
    try:
        if path.exists():
            return _read_local(path, location)
    except OSError as error:
        raise SourceError(f"Cannot read {location.label}: {error}") from error
    if isinstance(source, str) and _HUB_ID.fullmatch(source):
        return _read_folder(partial(download, location), location.label)
    raise SourceError(f"There is no file or folder {str(source)!r}.")


def _read_local(path: Path, location: Location) -> Files:
    if location.revision:
        raise OptionError(f"{str(location.source)!r} is a local path, so it has no revisions.")
    if path.is_dir() or location.subfolder:
        folder = path / (location.subfolder or "")
        return _read_folder(partial(_file_in, folder), location.label)
    if path.suffix.lower() == ".json":
        return Files(_read_backend(path), {}, {})
    return Files(None, _read_vocab(path) if path.name == "vocab.txt" else {}, {}, path)


def _file_in(folder: Path, name: str) -> Path | None:
    return folder / name if (folder / name).is_file() else None


def _read_folder(find: Callable[[str], Path | None], where: str) -> Files:
    main = find("tokenizer.json") or find("vocab.txt")
    if main is None:
        raise SourceError(f"{where} has neither a tokenizer.json nor a vocab.txt.")

    def read(name: str) -> dict[str, Any]:
        path = find(name)
        return _read_json(path) if path else {}

    # As in transformers, the two older files count unless the configuration lists added tokens.
    config, added = read("tokenizer_config.json"), {}
    if "added_tokens_decoder" not in config and "seqtok" not in config:
        config, added = config | read("special_tokens_map.json"), read("added_tokens.json")
    if model_config := read("config.json"):
        config["model_config"] = model_config
    try:
        listed = {int(i): entry for i, entry in config.get("added_tokens_decoder", {}).items()}
        listed |= {int(i): {"content": token} for token, i in added.items()}
        if main.name == "vocab.txt":
            more = {entry["content"]: i for i, entry in listed.items()}
            return Files(None, _read_vocab(main) | more, config)
        backend = _read_backend(main)
        _add_tokens(backend, [listed[i] for i in sorted(listed)])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        if isinstance(error, SourceError):
            raise
        raise SourceError(f"The added tokens of {where} are damaged: {error}") from error
    return Files(backend, {}, config)


def _add_tokens(backend: tokenizers.Tokenizer, entries: list[dict[str, Any]]) -> None:
    """Add the tokens that only the configuration has."""
    known = {token.content for token in backend.get_added_tokens_decoder().values()}
    flags = ("single_word", "lstrip", "rstrip", "normalized", "special")
    for entry in entries:
        if entry["content"] not in known:
            settings = {flag: entry[flag] for flag in flags if flag in entry}
            backend.add_tokens([tokenizers.AddedToken(entry["content"], **settings)])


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
        return load_pipeline(text)
    except (KeyboardInterrupt, SystemExit, SourceError):
        raise
    except BaseException as error:  # some damage makes tokenizers panic, which is no Exception
        _read_json(path)
        raise SourceError(f"{path} is not a tokenizer.json, or is damaged: {error}") from error


def _read_vocab(path: Path) -> dict[str, int]:
    return {line.strip(): i for i, line in enumerate(_read_text(path).rstrip("\n").split("\n"))}
