"""`Plugin`: one loaded plugin. Whatever it gets wrong is reported in its name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pluggy
from importlib_metadata import EntryPoint

from .._errors import PluginError, SeqtokError
from .._spec import Spec
from . import hooks


class Plugin:
    def __init__(self, name: str, target: object, distribution: str | None = None) -> None:
        self.name, self.distribution = name, distribution
        self._manager = pluggy.PluginManager("seqtok")
        self._manager.add_hookspecs(hooks)
        try:
            self.target = target.load() if isinstance(target, EntryPoint) else target
            self._manager.register(self.target)
            self._refuse_misspelt_hooks()
        except Exception as error:
            raise self.fault(f"failed to load: {type(error).__name__}: {error}") from error

    def _refuse_misspelt_hooks(self) -> None:
        """Other packages specify hooks too, so only a name that is almost ours is a mistake."""
        for caller in self._manager.get_hookcallers(self.target) or ():
            if not caller.has_spec():
                from difflib import get_close_matches

                ours = [
                    name[len("seqtok_") :] for name in vars(hooks) if name.startswith("seqtok_")
                ]
                if near := get_close_matches(caller.name.removeprefix("seqtok_"), ours, 1, 0.7):
                    raise ValueError(f"{caller.name} is no hook. Did you mean seqtok_{near[0]}?")

    def fault(self, what: str) -> PluginError:
        origin = self.distribution or "seqtok.register"
        return PluginError(f"The plugin for {self.name!r} (from {origin}) {what}")

    def implements(self, hook: str) -> bool:
        caller = getattr(self._manager.hook, hook, None)
        return bool(caller and caller.get_hookimpls())

    def call(self, hook: str, **arguments: Any) -> Any:
        """What the plugin's hook returns, or ``None`` if it has no such hook."""
        if not self.implements(hook):
            return None
        try:
            results = getattr(self._manager.hook, hook)(**arguments)
        except SeqtokError:
            raise
        except Exception as error:
            raise self.fault(f"failed in {hook}: {type(error).__name__}: {error}") from error
        return results[0] if results else None

    def spec_from(self, hook: str, **arguments: Any) -> Spec | None:
        """As `call`, for a hook that returns a `Spec` or nothing."""
        spec = self.call(hook, **arguments)
        if spec is not None and not isinstance(spec, Spec):
            raise self.fault(f"gave a {type(spec).__name__} in {hook}, not a Spec.")
        return spec

    def describe(self, options: Mapping[str, Any]) -> Spec | hooks.NeedsSource:
        """The built-in `Spec` of this name."""
        spec = self.call("seqtok_spec", name=self.name, options=options)
        if not isinstance(spec, (Spec, hooks.NeedsSource)):
            raise self.fault("gave no Spec. Does it have a seqtok_spec marked @seqtok.hookimpl?")
        return spec

    @property
    def is_addon(self) -> bool:
        return not self.implements("seqtok_spec")
