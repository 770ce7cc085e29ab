"""The hooks that a plugin may implement. Each runs once, when a tokenizer is built.

A tokenizer's plugins are those that its `Spec` lists, in order. Each docstring says how several
plugins' results are combined.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

if TYPE_CHECKING:
    from .._arrays.ragged import Ragged
    from .._batching.batch import Outputs
    from .._encoding.encoder import Encoder, Preprocessor
    from .._formats.source import Source
    from .._spec import Spec
    from .._tokenizer import Reader

hookimpl = pluggy.HookimplMarker("seqtok")
hookspec = pluggy.HookspecMarker("seqtok")


class NeedsSource(NamedTuple):
    """What `seqtok_spec` gives if there is no built-in vocabulary."""

    takes: str
    """What ``source=`` may be, to end the sentence "Pass source= ..."."""
    default: str | None = None
    """The source to use if the user gives none, such as a hub id."""


@hookspec
def seqtok_spec(name: str, options: Mapping[str, Any]) -> Spec | NeedsSource | None:
    """Describe the tokenizer called ``name``. A plugin without this hook is an add-on."""


@hookspec
def seqtok_options(spec: Spec, options: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """For an add-on: return those of the user's options that it takes, with their defaults."""


@hookspec
def seqtok_help(spec: Spec) -> Mapping[str, str] | None:
    """Return a line on each of the plugin's options, by name. All are shown."""


@hookspec
def seqtok_convert(name: str, source: Source, options: Mapping[str, Any]) -> Spec | None:
    """Describe someone else's tokenizer, or return ``None``. Every installed plugin is asked."""


@hookspec
def seqtok_preprocessor(spec: Spec) -> Preprocessor | None:
    """Return a function that rewrites a batch of texts. All run, the last plugin's first."""


@hookspec
def seqtok_encoder(spec: Spec, encode: Encoder) -> Callable[[Any], Ragged] | None:
    """Wrap or replace ``encode``, which is the table or what the plugins before this one gave."""


@hookspec
def seqtok_outputs(spec: Spec) -> Outputs | None:
    """Return a function from a finished `Batch` to a `Batch`. All run, in order."""


@hookspec
def seqtok_methods(spec: Spec) -> type | None:
    """Return a mixin for the tokenizer and for its ``to_hf``. All are mixed in."""


@hookspec
def seqtok_reader(spec: Spec) -> Reader | None:
    """Return a function from a path to ``(id, input)`` records. The last plugin is asked first."""


@hookspec
def seqtok_for_kind(spec: Spec, kind: str | None) -> Spec | None:
    """Return the `Spec` for a file of ``"protein"``, ``"dna"`` or either. The last answer wins."""
