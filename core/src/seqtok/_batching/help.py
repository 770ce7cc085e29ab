"""What ``help(tok)`` shows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class OwnHelp:
    """A class's ``__doc__`` that, for a tokenizer, also tells of its model's options."""

    def __init__(self, general: str | None) -> None:
        self._general = general

    def __get__(self, tok: Any, owner: type | None = None) -> str | None:
        from inspect import cleandoc

        if tok is None:
            return self._general
        own = _option_lines(tok.option_help, tok.spec.options) or "It has none of its own."
        methods = [name for name in dir(type(tok)) if _is_method(type(tok), name)]
        call = next(c.__call__.__doc__ for c in type(tok).__mro__ if c.__call__.__doc__)
        return "\n\n".join(
            [
                f"Options of {tok.name}, for seqtok.get (see help(seqtok.get) for the rest):",
                own,
                f"tok(text, ...): {cleandoc(call)}",
                f"Methods: {', '.join(methods)}.",
            ]
        )


def _option_lines(lines: Mapping[str, str], values: Mapping[str, Any]) -> str:
    shown = {name: f"{name}={values[name]!r:.40}" if name in values else name for name in lines}
    return "\n".join(f"{shown[name]}: {line}".removesuffix(": ") for name, line in lines.items())


def _is_method(owner: type, name: str) -> bool:
    return not name.startswith("_") and callable(getattr(owner, name))
