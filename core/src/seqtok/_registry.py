"""Finds plugins by name, and calls their hooks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import pluggy
from importlib_metadata import EntryPoint, entry_points

from . import _hooks
from ._errors import PluginError, SeqtokError, UnknownTokenizerError
from ._spec import Spec

_registered: dict[str, Plugin] = {}


class Plugin:
    """One plugin behind one tokenizer name. Whatever it gets wrong is reported in its name."""

    def __init__(self, name: str, target: object, distribution: str | None = None) -> None:
        self.name, self._distribution = name, distribution
        self._manager = pluggy.PluginManager("seqtok")
        self._manager.add_hookspecs(_hooks)
        try:
            self._target = target.load() if isinstance(target, EntryPoint) else target
            if self._target is not None:
                self._manager.register(self._target)
            self._manager.check_pending()
        except Exception as error:
            raise self.fault(f"failed to load: {type(error).__name__}: {error}") from error

    def fault(self, what: str) -> PluginError:
        origin = self._distribution or "seqtok.register"
        return PluginError(f"The plugin for {self.name!r} (from {origin}) {what}")

    def implements(self, hook: str) -> bool:
        return bool(getattr(self._manager.hook, hook).get_hookimpls())

    def call(self, hook: str, **arguments: Any) -> Any:
        try:
            return getattr(self._manager.hook, hook)(**arguments)
        except SeqtokError:
            raise
        except Exception as error:
            raise self.fault(f"failed in {hook}: {type(error).__name__}: {error}") from error

    def describe(self, options: Mapping[str, Any]) -> Spec:
        """The built-in `Spec` of this name."""
        spec = self.call("seqtok_spec", name=self.name, options=options)
        if not isinstance(spec, Spec):
            raise self.fault("gave no Spec. Does it have a seqtok_spec marked @seqtok.hookimpl?")
        return spec

    def __reduce__(self) -> tuple[Any, ...]:
        if self._distribution:
            return load, (self.name,)
        if isinstance(self._target, ModuleType):
            return _from_module, (self.name, self._target.__name__)
        return Plugin, (self.name, self._target)


def _from_module(name: str, module: str) -> Plugin:
    return Plugin(name, import_module(module))


@cache
def _installed() -> dict[str, list[EntryPoint]]:
    # Not pluggy's loader: that silently takes the first of two entry points with one name.
    found = defaultdict(list)
    for entry in entry_points(group="seqtok"):
        found[entry.name].append(entry)
    return dict(found)


def providers() -> dict[str, list[str]]:
    """The distributions that provide each installed name. Imports no plugin."""
    _installed.cache_clear()
    return {name: sorted(map(_origin, entries)) for name, entries in sorted(_installed().items())}


def _origin(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.value


def available() -> list[str]:
    """The sorted names that `get` takes. Imports no plugin."""
    _installed.cache_clear()
    return sorted({*_installed(), *_registered})


def register(plugin: object, name: str) -> None:
    """Provide ``name`` in this process from a module or object that holds hooks.

    Registering a name again replaces it. An installed name cannot be taken.
    """
    if name in _installed():
        owner = _origin(_installed()[name][0])
        raise PluginError(f"Tokenizer {name!r} is already provided by {owner}. Pick another name.")
    _registered[name] = Plugin(name, plugin() if isinstance(plugin, type) else plugin)


def unregister(name: str) -> None:
    """Undo `register`."""
    if _registered.pop(name, None) is None:
        raise UnknownTokenizerError(f"No tokenizer was registered as {name!r}.")


def load(name: str) -> Plugin:
    """Import the one plugin that provides ``name``."""
    if name in _registered:
        return _registered[name]
    if name not in _installed() and name not in available():  # which looks again
        raise _unknown(name)
    entry, *others = _installed()[name]
    if others:
        owners = " and ".join(providers()[name])
        raise PluginError(f"Tokenizer {name!r} is provided by both {owners}. Uninstall one.")
    return Plugin(name, entry, _origin(entry))


def _unknown(name: str) -> UnknownTokenizerError:
    from difflib import get_close_matches

    names = available()
    message = f"No tokenizer named {name!r}. Installed: {', '.join(names) or 'none'}."
    if near := get_close_matches(str(name).lower(), names):
        message += f" Did you mean {' or '.join(map(repr, near))}?"
    return UnknownTokenizerError(message)
