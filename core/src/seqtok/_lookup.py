"""`get` and `convert`: from a name or a source to a tokenizer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._errors import OptionError
from ._registry import Plugin, load
from ._spec import Spec
from ._tokenizer import Tokenizer, build

_CORE_OPTIONS = {
    "invalid": "invalid",
    "model_max_length": "max_length",
    "padding_side": "padding_side",
    "truncation_side": "truncation_side",
}


def get(name: str, /, *, source: Any = None, **options: Any) -> Tokenizer:
    """The tokenizer called ``name``, built in or read from ``source``.

    Every tokenizer takes ``invalid``, ``model_max_length``, ``padding_side`` and
    ``truncation_side``. Other options are its plugin's.
    """
    plugin, own = load(name), _own(options)
    if source is None:
        return _finish(plugin.describe(own), plugin, options)
    from ._convert import convert_as

    return _finish(convert_as(plugin, source, own), plugin, options)


def convert(source: Any, **options: Any) -> Tokenizer:
    """Our counterpart of a tokenizer object, ``tokenizer.json``, saved folder or hub id."""
    from ._convert import recognise

    return _finish(*recognise(source, _own(options)), options)


def _own(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in _CORE_OPTIONS}


def _finish(spec: Spec, plugin: Plugin, options: Mapping[str, Any]) -> Tokenizer:
    if unknown := _own(options).keys() - spec.options.keys():
        known = ", ".join(sorted([*_CORE_OPTIONS, "source", *spec.options]))
        raise OptionError(f"{spec.name} has no option {min(unknown)!r}. It takes: {known}.")
    changes = {field: options[key] for key, field in _CORE_OPTIONS.items() if key in options}
    return build(spec.replace(**changes) if changes else spec, plugin)
