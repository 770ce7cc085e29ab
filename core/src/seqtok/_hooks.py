"""The hooks that a plugin may implement. Each runs once, when a tokenizer is built."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    from ._encoder import Encoder
    from ._ragged import Ragged
    from ._source import Source
    from ._spec import Spec

hookimpl = pluggy.HookimplMarker("seqtok")
_hookspec = pluggy.HookspecMarker("seqtok")(firstresult=True)

Preprocessor: TypeAlias = Callable[[Sequence[str]], Sequence[str]]
Reader: TypeAlias = Callable[["Path"], Iterable[tuple[str, Any]] | None]


@_hookspec
def seqtok_spec(name: str, options: Mapping[str, Any]) -> Spec | None:
    """Describe the tokenizer called ``name``, given the options that are not the core's."""


@_hookspec
def seqtok_convert(name: str, source: Source, options: Mapping[str, Any]) -> Spec | None:
    """Describe someone else's tokenizer, or return ``None`` if it is not one of this plugin's."""


@_hookspec
def seqtok_preprocessor(spec: Spec) -> Preprocessor | None:
    """Return a function that rewrites a batch of texts before they are encoded."""


@_hookspec
def seqtok_encoder(spec: Spec, encode: Encoder) -> Callable[[Any], Ragged] | None:
    """Wrap or replace ``encode``, which turns a batch into ids without the template's tokens."""


@_hookspec
def seqtok_methods(spec: Spec) -> type | None:
    """Return a mixin for the tokenizer's class, and for the class that ``to_hf`` gives."""


@_hookspec
def seqtok_reader(spec: Spec) -> Reader | None:
    """Return a function from a path to ``(id, input)`` records, or to ``None`` for other files."""
