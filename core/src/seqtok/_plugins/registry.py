"""Finds plugins by name. Tokenizers and add-ons share one set of names."""

from __future__ import annotations

import copyreg
from collections import defaultdict
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from importlib_metadata import EntryPoint, entry_points

from .._errors import PluginError, UnknownTokenizerError
from .plugin import Plugin

TOKENIZERS, ADDONS = "seqtok", "seqtok.addons"
_WHERE = "The package for each name is listed in docs/tokenizers.md, in seqtok's repository."

_registered: dict[str, Plugin] = {}
_loaded: dict[tuple[str, str], Plugin] = {}


@cache
def _installed() -> dict[str, list[EntryPoint]]:
    # Not pluggy's loader: that silently takes the first of two entry points with one name.
    found, entries = defaultdict(list), entry_points()
    for group in (TOKENIZERS, ADDONS):
        for entry in entries.select(group=group):
            found[entry.name].append(entry)
    return dict(sorted(found.items()))


def _origin(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.value


def providers(addons: bool = False) -> dict[str, list[str]]:
    """The distributions that provide each installed tokenizer, or add-on. Imports no plugin."""
    _installed.cache_clear()
    group = ADDONS if addons else TOKENIZERS
    return {
        name: sorted(map(_origin, entries))
        for name, entries in _installed().items()
        if any(entry.group == group for entry in entries)
    }


def available() -> list[str]:
    """The sorted names that `get` takes. Imports no plugin."""
    return sorted({*providers(), *(n for n, p in _registered.items() if not p.is_addon)})


def addons() -> list[str]:
    """The sorted names that ``plugins=`` takes. Imports no plugin."""
    return sorted({*providers(addons=True), *(n for n, p in _registered.items() if p.is_addon)})


def register(plugin: object, name: str) -> None:
    """Provide ``name`` in this process from a module or object that holds hooks.

    Without ``seqtok_spec`` it is an add-on. Registering a name again replaces it. An installed
    name cannot be taken.
    """
    if name in _installed():
        owner = _origin(_installed()[name][0])
        raise PluginError(f"The name {name!r} is already provided by {owner}. Pick another name.")
    _registered[name] = Plugin(name, plugin() if isinstance(plugin, type) else plugin)


def unregister(name: str) -> None:
    """Undo `register`."""
    if _registered.pop(name, None) is None:
        raise UnknownTokenizerError(f"Nothing was registered as {name!r}.")


def exists(name: str) -> bool:
    if name not in _registered and name not in _installed():
        _installed.cache_clear()  # it may have been installed since
    return name in _registered or name in _installed()


def load(name: str) -> Plugin:
    """Import the one plugin that provides ``name``."""
    if not exists(name):
        raise unknown("plugin", name, [*addons(), *available()])
    if name in _registered:
        return _registered[name]
    entry, *others = entries = _installed()[name]
    if others:
        owners = " and ".join(sorted(map(_origin, entries)))
        raise PluginError(f"The name {name!r} is provided by both {owners}. Uninstall one.")
    if (name, entry.value) not in _loaded:
        _loaded[name, entry.value] = Plugin(name, entry, _origin(entry))
    return _loaded[name, entry.value]


def load_tokenizer(name: str) -> Plugin:
    if not exists(name):
        raise unknown("tokenizer", name, available())
    plugin = load(name)
    if plugin.is_addon and name in addons():
        raise UnknownTokenizerError(
            f"{name!r} is an add-on, not a tokenizer. Pass plugins=[{name!r}] with a tokenizer."
        )
    return plugin


def are_one_plugin(plugin: Plugin, name: str) -> bool:
    """Whether ``name`` is another name of the same installed plugin."""
    entries = [entry for n in (plugin.name, name) for entry in _installed().get(n, [])]
    return len(entries) == 2 and entries[0].value == entries[1].value


def call_everywhere(hook: str) -> tuple[list[Any], list[PluginError]]:
    """For a package that specifies a hook of its own, with no arguments: what every plugin gives
    for it, and the errors of the plugins that are broken."""
    results, errors = {}, []
    for name in [*_installed(), *_registered]:
        try:
            plugin = load(name)
            if id(plugin.target) not in results:  # one plugin may have several names
                results[id(plugin.target)] = plugin.call(hook)
        except PluginError as error:
            errors.append(error)
    return [result for result in results.values() if result is not None], errors


def unknown(what: str, name: str, names: list[str]) -> UnknownTokenizerError:
    from difflib import get_close_matches

    message = f"No {what} named {name!r}. Installed: {', '.join(names) or 'none'}."
    if near := get_close_matches(str(name).lower(), names):
        message += f" Did you mean {' or '.join(map(repr, near))}?"
    return UnknownTokenizerError(f"{message} {_WHERE}")


def _reduce(plugin: Plugin) -> tuple[Any, ...]:
    """An installed plugin pickles by name, and a registered one by value."""
    if plugin.distribution:
        return load, (plugin.name,)
    if isinstance(plugin.target, ModuleType):
        return _from_module, (plugin.name, plugin.target.__name__)
    return Plugin, (plugin.name, plugin.target)


def _from_module(name: str, module: str) -> Plugin:
    return Plugin(name, import_module(module))


copyreg.pickle(Plugin, _reduce)
