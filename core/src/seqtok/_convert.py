"""Decides which plugin a source belongs to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._alphabet import NUCLEOTIDE_CODES, Alphabet
from ._errors import OptionError, SeqtokError, SourceError
from ._registry import Plugin, available, load
from ._saving import saved_spec
from ._source import Source
from ._spec import Spec
from ._tokenizer import Tokenizer, build

_LETTERS = "letters"  # the name of a one-letter alphabet that no plugin knows


def convert_as(plugin: Plugin, given: Any, options: Mapping[str, Any]) -> Spec:
    """Read a source as the tokenizer that the caller named."""
    own, source = _own(given, requested=True)
    if own and own.name == _own_name(plugin):
        return _with_options(plugin, own, options)
    source = source or Source(given, requested=True)
    spec = _claim(plugin, source, options)
    if spec is None:
        raise SourceError(
            f"{source.label} is not a tokenizer that {plugin.name!r} can read: its vocabulary, "
            "template or splitting is another's. seqtok.convert finds the plugin that fits."
        )
    return spec


def recognise(given: Any, options: Mapping[str, Any]) -> tuple[Spec, Plugin]:
    """Ask every plugin. A free-text pipeline is taken only when nothing else is."""
    own, source = _own(given, requested=False)
    if own:
        plugin = Plugin(_LETTERS, None) if own.name == _LETTERS else load(own.name)
        return _with_options(plugin, own, options), plugin
    assert source is not None
    claims: dict[Spec, Plugin] = {}
    failures = []
    for name in available():
        try:
            plugin = load(name)
            if spec := _claim(plugin, source, options):
                claims[spec] = claims.get(spec, plugin) if name != spec.name else plugin
        except SeqtokError as error:
            failures.append(str(error))
    chosen = {spec: plugin for spec, plugin in claims.items() if spec.kind != "text"}
    if not chosen and (spec := _letters(source)):
        return spec, Plugin(_LETTERS, None)
    chosen = chosen or claims
    if len(chosen) > 1:
        names = sorted(plugin.name for plugin in chosen.values())
        raise SourceError(
            f"{source.label} fits {' and '.join(map(repr, names))}. "
            f"Choose one, as in seqtok.get({names[0]!r}, source=...)."
        )
    if not chosen:
        hint = " Any other pipeline needs the plugin seqtok-text." * bool(source.backend)
        causes = "".join(f" {failure}" for failure in dict.fromkeys(failures))
        raise SourceError(f"No installed plugin recognises {source.label}.{hint}{causes}")
    return chosen.popitem()


def _own(given: Any, requested: bool) -> tuple[Spec | None, Source | None]:
    """The spec of a source that seqtok made, and the source if it had to be read."""
    if isinstance(given, (Spec, Tokenizer)):
        return (given if isinstance(given, Spec) else given.spec), None
    source = Source(given, requested)
    return saved_spec(source), source


def _own_name(plugin: Plugin) -> str:
    """The name that a plugin's specs carry, which is not the one asked for if that is an alias."""
    try:
        return plugin.describe({}).name
    except OptionError:  # it has no built-in vocabulary
        return plugin.name


def _with_options(plugin: Plugin, spec: Spec, options: Mapping[str, Any]) -> Spec:
    """``spec`` with those fields changed that the plugin's options decide."""
    if not options:
        return spec
    merged = {**spec.options, **options}
    try:
        old = plugin.describe(spec.options)
    except OptionError:  # it has no built-in vocabulary
        source = Source(build(spec, plugin), requested=True)
        return (_claim(plugin, source, merged) or spec).replace(invalid=spec.invalid)
    before, after = old.to_dict(), plugin.describe(merged).to_dict()
    return spec.replace(**{key: value for key, value in after.items() if value != before[key]})


def _claim(plugin: Plugin, source: Source, options: Mapping[str, Any]) -> Spec | None:
    if not plugin.implements("seqtok_convert"):
        return source.adapt(plugin.describe(options))
    spec = plugin.call("seqtok_convert", name=plugin.name, source=source, options=options)
    if spec is not None and not isinstance(spec, Spec):
        raise plugin.fault(f"gave a {type(spec).__name__} in seqtok_convert, not a Spec.")
    return spec


def _letters(source: Source) -> Spec | None:
    """The spec of a one-letter alphabet, if that is what the source is."""
    plain = set(source.tokens) - set(source.special_tokens)
    letters = {token for token in plain if len(token) == 1 and token.isalpha()}
    if not letters or source.templates[0] is None or len(source.tokens) > 256:
        return None
    kind = "letters"
    if set("ACG") <= letters <= {*NUCLEOTIDE_CODES, "I", "X"}:
        kind = "dna" if "T" in letters else "rna"
    elif set("ACDEFGHIKLMNPQRSTVWY") <= letters and "".join(letters).isupper():
        kind = "protein"
    separators = ["|"] if kind == "protein" and "|" in plain else []
    spec = source.describe(name=_LETTERS, kind=kind, separators=separators)
    try:
        Alphabet(spec)
    except ValueError:
        return None
    one_letter = all(len(token) == 1 for token in plain - set(spec.special_tokens))
    return spec if one_letter and source.agrees(spec) else None
