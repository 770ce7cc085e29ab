"""The hooks that the tools add to the core's. They apply once a plugin is installed."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

import seqtok

if TYPE_CHECKING:
    import click


class Format(NamedTuple):
    """A file format, for every tokenizer and for `read`."""

    name: str
    suffixes: Sequence[str]
    read: Callable[[TextIO], Iterable[tuple[str, str]]]
    """From the decompressed text to ``(id, text)`` records."""
    aligned: bool = False
    """Whether ``-`` is a gap, and lower case and ``.`` mark insertions."""


@seqtok.hookspec
def seqtok_formats() -> Iterable[Format] | None:
    """Return file formats."""


@seqtok.hookspec
def seqtok_commands() -> Iterable[click.Command] | None:
    """Return commands for ``seqtok``."""


def collect(hook: Callable[[], Any]) -> list[Any]:
    """All that the plugins give for one of these hooks. A broken plugin is only a warning."""
    results, errors = seqtok.call_everywhere(hook.__name__)
    for error in errors:
        warnings.warn(str(error), RuntimeWarning, stacklevel=1)
    return [item for result in results for item in result]
