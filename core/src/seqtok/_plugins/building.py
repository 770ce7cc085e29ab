"""Runs the hooks of a spec's plugins, and puts what they give together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .._encoding.encoder import Encoder, FunctionEncoder, Preprocessor
from .._encoding.table import Table
from .._errors import PluginError, UnknownTokenizerError
from .._spec import Spec
from .._tokenizer import Parts, Reader, Tokenizer, with_mixins
from .plugin import Plugin
from .registry import exists, load

if TYPE_CHECKING:
    from pathlib import Path


class Stack:
    """The plugins that a spec lists, loaded and in order."""

    def __init__(self, spec: Spec, loaded: Iterable[Plugin] = ()) -> None:
        known = {plugin.name: plugin for plugin in loaded}
        self.plugins = tuple(known.get(name) or _needed(name, spec) for name in spec.plugins)

    def build(self, spec: Spec) -> Tokenizer:
        stack = Stack(spec, self.plugins)  # the spec may list others by now
        mixins = tuple(dict.fromkeys(stack._results("seqtok_methods", spec)[::-1]))
        outputs = stack._results("seqtok_outputs", spec)
        parts = Parts(spec, *stack._encoding(spec), outputs, mixins, stack)
        tokenizer: Tokenizer = with_mixins(Tokenizer, mixins)(parts)
        return tokenizer

    def _results(self, hook: str, spec: Spec) -> list[Any]:
        results = (plugin.call(hook, spec=spec) for plugin in self.plugins)
        return [result for result in results if result is not None]

    def _encoding(self, spec: Spec) -> tuple[Sequence[Preprocessor], Encoder]:
        if spec.added:
            from .._encoding.added import AddedTokens, without_added
            from .._encoding.engine import Engine

            base = without_added(spec)
            added = AddedTokens(spec, Engine(base, *self._encoding(base)))
            return [added.preprocess], added
        return self._results("seqtok_preprocessor", spec)[::-1], self._encoder(spec)

    def _encoder(self, spec: Spec) -> Encoder:
        table = Table(spec)
        encoder: Encoder = table
        for plugin in self.plugins:
            given = plugin.call("seqtok_encoder", spec=spec, encode=encoder)
            if given is not None:
                encoder = given if isinstance(given, Encoder) else FunctionEncoder(given, encoder)
        if encoder is table:
            try:
                _ = table.alphabet
            except ValueError as error:
                problem = f"gave a Spec that needs more: {error}."
                fault = self.plugins[-1].fault if self.plugins else PluginError
                raise fault(problem) from error
        return encoder

    def option_help(self, spec: Spec) -> dict[str, str]:
        lines = dict.fromkeys(spec.options, "")
        for own in self._results("seqtok_help", spec):
            lines |= own
        return lines

    def reader(self, spec: Spec) -> Reader | None:
        readers = self._results("seqtok_reader", spec)[::-1]
        return partial(_first_records, readers) if readers else None

    def for_kind(self, spec: Spec, kind: str | None) -> Spec | None:
        answers = (p.spec_from("seqtok_for_kind", spec=spec, kind=kind) for p in self.plugins[::-1])
        return next(filter(None, answers), None)


def _first_records(readers: Sequence[Reader], path: Path) -> Iterable[tuple[str, Any]] | None:
    found = (read(path) for read in readers)
    return next((records for records in found if records is not None), None)


def _needed(name: str, spec: Spec) -> Plugin:
    if not exists(name):
        raise UnknownTokenizerError(
            f"The tokenizer {spec.name!r} needs the plugin {name!r}, which is not installed. "
            "Without it the ids could differ, so install the package that provides it."
        )
    return load(name)
