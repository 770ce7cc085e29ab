"""Reads and writes a ``tokenizer.json`` so that it means the same to each version of tokenizers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import tokenizers

from .._errors import SourceError
from .._extras import release

_INSTALLED = release(tokenizers.__version__)
_READS_EVERY_FORM = _INSTALLED >= (0, 22)
_STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")

Settings = dict[str, Any]
EncodeBatch = Callable[..., list[tokenizers.Encoding]]


def encode_batch(backend: tokenizers.Tokenizer) -> EncodeBatch:
    """The backend's method, which refuses a lone surrogate that old versions would replace."""
    if _INSTALLED >= (0, 21):
        return backend.encode_batch

    def checked(batch: Sequence[Any], *args: Any, **options: Any) -> list[tokenizers.Encoding]:
        "".join(item for item in batch if isinstance(item, str)).encode()
        return backend.encode_batch(batch, *args, **options)

    return checked


def encode_batch_fast(backend: tokenizers.Tokenizer) -> EncodeBatch:
    """The backend's quickest method for a batch whose offsets are not wanted."""
    return backend.encode_batch_fast if _INSTALLED >= (0, 21) else encode_batch(backend)


def load_pipeline(text: str) -> tokenizers.Tokenizer:
    """``Tokenizer.from_str``, whichever version wrote the text.

    It raises `SourceError` for a setting that the installed version would ignore or misread.
    """
    if _READS_EVERY_FORM:
        with suppress(Exception):  # tokenizers raises nothing narrower, and does so again below
            return tokenizers.Tokenizer.from_str(text)
    settings = json.loads(text)
    _make_portable(settings)
    for feature, first in _later_features(settings):
        if first > _INSTALLED:
            raise SourceError(
                f"The pipeline has {feature}, which needs tokenizers {first[0]}.{first[1]} or "
                f"later, and {tokenizers.__version__} is installed."
            )
    return tokenizers.Tokenizer.from_str(json.dumps(settings))


def pipeline_text(backend: tokenizers.Tokenizer) -> str:
    """The content of a ``tokenizer.json``, in the form that the most versions read."""
    text = backend.to_str(pretty=True)
    settings = json.loads(text)
    return json.dumps(settings, indent=2, ensure_ascii=False) if _make_portable(settings) else text


def _make_portable(settings: Settings) -> bool:
    """Respell what has a form that old and new versions share. True if there was any."""
    steps = [step for step in _steps(settings) if step.get("type") in _RESPELLINGS]
    for step in steps:
        _RESPELLINGS[step["type"]](step)
    return _join_merges(settings.get("model") or {}) or bool(steps)


def _steps(settings: Settings) -> Iterator[Settings]:
    for stage in _STAGES:
        yield from _flattened(settings.get(stage))


def _flattened(step: Settings | None) -> Iterator[Settings]:
    if step and step.get("type") == "Sequence":
        for parts in step.values():
            for part in parts if isinstance(parts, list) else ():
                yield from _flattened(part)
    elif step:
        yield step


def _join_merges(model: Settings) -> bool:
    """Before 0.20 a merge is one string, with a space between its parts."""
    merges = model.get("merges")
    if not merges or isinstance(merges[0], str):
        return False
    joined = [" ".join(pair) for pair in merges]
    # A string that opens with "#version" is skipped as a header.
    if any(merge.count(" ") != 1 or merge.startswith("#version") for merge in joined):
        return False
    model["merges"] = joined
    return True


def _state_prefix_twice(metaspace: Settings) -> None:
    """Before 0.19 ``add_prefix_space`` is required. Since then it must agree with the scheme."""
    adds = metaspace.get("add_prefix_space", True) and metaspace.get("prepend_scheme") != "never"
    metaspace["add_prefix_space"] = adds
    metaspace["prepend_scheme"] = metaspace.get("prepend_scheme", "always") if adds else "never"


def _split_by_pattern(fixed_length: Settings) -> None:
    """``FixedLength`` came in 0.21."""
    pattern = {"Regex": rf"[\s\S]{{1,{fixed_length.pop('length')}}}"}
    fixed_length.update(type="Split", pattern=pattern, behavior="Isolated", invert=False)


_RESPELLINGS = {"Metaspace": _state_prefix_twice, "FixedLength": _split_by_pattern}


def _later_features(settings: Settings) -> Iterator[tuple[str, tuple[int, int]]]:
    """What a portable pipeline has that cannot be respelt, and the first version to have it."""
    model = settings.get("model") or {}
    if model.get("ignore_merges"):
        yield "ignore_merges", (0, 19)
    if model.get("merges") and not isinstance(model["merges"][0], str):
        yield "merges that can only be written as pairs", (0, 20)
    for step in _flattened(settings.get("pre_tokenizer")):
        if step.get("type") == "Metaspace" and not step.get("split", True):
            yield "a Metaspace that does not split", (0, 19)
    for step in _flattened(settings.get("normalizer")):
        if step.get("type") == "ByteLevel":
            yield "a ByteLevel normalizer", (0, 20)


def prefix_setting(backend: tokenizers.Tokenizer) -> Settings:
    """Unless it is given this, transformers 4 turns off a pipeline's ``add_prefix_space``."""
    adds = getattr(backend.pre_tokenizer, "add_prefix_space", False)
    return {"add_prefix_space": True} if adds else {}
