"""`get` and `convert`: from a name or a source to a tokenizer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from os.path import exists as is_on_disk
from types import EllipsisType
from typing import Any, Literal

from .._errors import OptionError, SourceError
from .._spec import Spec
from .._tokenizer import Tokenizer
from .building import Stack
from .configuring import configured, owned
from .plugin import Plugin
from .registry import addons, exists, load, load_tokenizer

_CORE_OPTIONS = {
    "invalid": "invalid",
    "model_max_length": "max_length",
    "padding_side": "padding_side",
    "truncation_side": "truncation_side",
}


def get(
    name: str | PathLike[str],
    /,
    *,
    source: object = None,
    plugins: Sequence[str] = (),
    revision: str | None = None,
    subfolder: str | None = None,
    token: str | bool | None = None,
    invalid: Literal["error", "unk"] | EllipsisType = ...,
    model_max_length: int | EllipsisType | None = ...,
    padding_side: Literal["left", "right"] | EllipsisType = ...,
    truncation_side: Literal["left", "right", "random"] | EllipsisType = ...,
    **options: object,
) -> Tokenizer:
    """The tokenizer with this name, or the one in a saved folder or a repository on the hub.

    name: One of `available`, a path, or a hub id such as ``owner/model``. A name comes first.
    source: Files, a hub id or an object to take the named tokenizer's vocabulary from.
    plugins: Add-ons to use with it, from `addons`.
    revision: The hub repository's branch, tag or commit.
    subfolder: The folder within the repository, or the path, that holds the tokenizer.
    token: The hub's access token. By default, that of ``HF_TOKEN`` or your login. It is not kept.
    invalid: What a symbol that is no residue gives: ``"error"`` (the default) or ``"unk"``.
    model_max_length: The limit in tokens, specials included, or ``None``.
    padding_side, truncation_side: The defaults for calls.
    options: The model's own, which ``help(tok)`` lists.
    """
    given = invalid, model_max_length, padding_side, truncation_side
    options |= {k: v for k, v in zip(_CORE_OPTIONS, given, strict=True) if v is not ...}
    place: dict[str, Any] = {"revision": revision, "subfolder": subfolder, "token": token}
    if source is None and _is_source(name, place):
        return _converted(name, place, plugins, options)
    return _named(str(name), source, place, plugins, options)


def _is_source(name: str | PathLike[str], place: Mapping[str, Any]) -> bool:
    """A lone word goes to the hub only if more says so: it is far likelier to be a misspelling."""
    if not isinstance(name, str):
        return isinstance(name, PathLike)
    if exists(name):
        return False
    return "/" in name or is_on_disk(name) or bool(place["revision"] or place["subfolder"])


def _named(
    name: str,
    source: object,
    place: Mapping[str, Any],
    plugins: Sequence[str],
    options: Mapping[str, Any],
) -> Tokenizer:
    converts = source is not None and name in addons() and load(name).implements("seqtok_convert")
    owner = load(name) if converts else load_tokenizer(name)
    if source is not None:
        from .recognising import convert_as

        return _finish(*convert_as(owner, _located(source, place), _own(options)), plugins, options)
    spec = owner.describe(_own(options))
    if isinstance(spec, Spec):
        _located(spec, place)
        return _finish(owned(spec, owner), owner, plugins, options)
    remedy = f"{name} has no built-in vocabulary. Pass source= {spec.takes}."
    if spec.default is None:
        raise OptionError(remedy)
    try:
        return _named(name, spec.default, place, plugins, options)
    except SourceError as error:
        raise SourceError(f"{remedy} Fetching it failed: {error}") from error


def convert(
    source: object,
    *,
    plugins: Sequence[str] = (),
    revision: str | None = None,
    subfolder: str | None = None,
    token: str | bool | None = None,
    **options: object,
) -> Tokenizer:
    """Our counterpart of someone else's tokenizer.

    source: A tokenizer object, a ``tokenizer.json`` or ``vocab.txt``, a folder or a hub id.
    plugins, revision, subfolder, token, options: As for `get`.
    """
    place = {"revision": revision, "subfolder": subfolder, "token": token}
    return _converted(source, place, plugins, options)


def _converted(
    source: object, place: Mapping[str, Any], plugins: Sequence[str], options: Mapping[str, Any]
) -> Tokenizer:
    from .recognising import recognise

    return _finish(*recognise(_located(source, place), _own(options)), plugins, options)


def _located(source: object, place: Mapping[str, Any]) -> object:
    """A path or a hub id with the place of the tokenizer in it. Nothing else has such places."""
    if isinstance(source, (str, PathLike)):
        from .._formats.hub import Location

        return Location(source, **place)
    if place["revision"] or place["subfolder"]:
        raise OptionError("revision and subfolder need a hub id or a folder. Pass it as source=.")
    return source


def _own(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in _CORE_OPTIONS}


def _finish(
    spec: Spec, owner: Plugin | None, more: Sequence[str], options: Mapping[str, Any]
) -> Tokenizer:
    loaded = [*filter(None, [owner]), *map(load, [more] if isinstance(more, str) else more)]
    if more:
        spec = spec.replace(plugins=[*spec.plugins, *(p.name for p in loaded if p is not owner)])
    stack = Stack(spec, loaded)
    spec = configured(spec, stack, _own(options), done=owner)
    if unknown := _own(options).keys() - spec.options.keys():
        own = {*spec.options, *stack.option_help(spec)}
        known = ", ".join(sorted([*_CORE_OPTIONS, "plugins", "source", *own]))
        raise OptionError(f"{spec.name} has no option {min(unknown)!r}. It takes: {known}.")
    changes = {field: options[key] for key, field in _CORE_OPTIONS.items() if key in options}
    return stack.build(spec.replace(**changes) if changes else spec)
