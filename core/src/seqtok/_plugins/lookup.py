"""`get` and `convert`: from a name or a source to a tokenizer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._errors import OptionError, SourceError
from .._spec import Spec
from .._tokenizer import Tokenizer
from .building import Stack
from .configuring import configured, owned
from .plugin import Plugin
from .registry import addons, load, load_tokenizer

_CORE_OPTIONS = {
    "invalid": "invalid",
    "model_max_length": "max_length",
    "padding_side": "padding_side",
    "truncation_side": "truncation_side",
}


def get(
    name: str, /, *, source: Any = None, plugins: Sequence[str] = (), **options: Any
) -> Tokenizer:
    """The tokenizer called ``name``, built in or read from ``source``, with any add-ons.

    Every tokenizer takes ``invalid``, ``model_max_length``, ``padding_side`` and
    ``truncation_side``. Other options are its plugins'.
    """
    converts = source is not None and name in addons() and load(name).implements("seqtok_convert")
    owner = load(name) if converts else load_tokenizer(name)
    if source is not None:
        from .recognising import convert_as

        return _finish(*convert_as(owner, source, _own(options)), plugins, options)
    spec = owner.describe(_own(options))
    if isinstance(spec, Spec):
        return _finish(owned(spec, owner), owner, plugins, options)
    remedy = f"{name} has no built-in vocabulary. Pass source= {spec.takes}."
    if spec.default is None:
        raise OptionError(remedy)
    try:
        return get(name, source=spec.default, plugins=plugins, **options)
    except SourceError as error:
        raise SourceError(f"{remedy} Fetching it failed: {error}") from error


def convert(source: Any, *, plugins: Sequence[str] = (), **options: Any) -> Tokenizer:
    """Our counterpart of a tokenizer object, ``tokenizer.json``, saved folder or hub id."""
    from .recognising import recognise

    return _finish(*recognise(source, _own(options)), plugins, options)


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
        known = ", ".join(sorted([*_CORE_OPTIONS, "plugins", "source", *spec.options]))
        raise OptionError(f"{spec.name} has no option {min(unknown)!r}. It takes: {known}.")
    changes = {field: options[key] for key, field in _CORE_OPTIONS.items() if key in options}
    return stack.build(spec.replace(**changes) if changes else spec)
