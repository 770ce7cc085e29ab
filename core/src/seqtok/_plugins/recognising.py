"""Decides which plugin a source belongs to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._encoding.alphabet import Alphabet
from .._errors import SeqtokError, SourceError
from .._formats.saving import saved_spec
from .._formats.source import Source
from .._kinds import AMINO_ACIDS, NUCLEOTIDE_CODES
from .._spec import Spec
from .._tokenizer import Tokenizer
from .configuring import owned
from .migrating import LETTERS, migrated
from .plugin import Plugin
from .registry import addons, available, load


class Found(NamedTuple):
    spec: Spec
    claimant: Plugin | None = None
    """The plugin that has just made the spec, and seen the options. ``None`` if it was stored."""


def convert_as(plugin: Plugin, given: Any, options: Mapping[str, Any]) -> Found:
    """Read a source as the tokenizer that the caller named."""
    stored, source = _stored(given, requested=True)
    if stored and _own_name(plugin) in (stored.plugins or [stored.name]):
        return Found(migrated(stored))
    if source is None:
        source = Source(given, requested=True)
    spec = _claim(plugin, source, options)
    if spec is None:
        raise SourceError(
            f"{source.label} is not a tokenizer that {plugin.name!r} can read: its vocabulary, "
            "template or splitting is another's. seqtok.convert finds the plugin that fits."
        )
    return Found(owned(spec, plugin), plugin)


def recognise(given: Any, options: Mapping[str, Any]) -> Found:
    """Ask every plugin. A free-text pipeline is taken only when nothing else is."""
    stored, source = _stored(given, requested=False)
    if stored:
        return Found(migrated(stored))
    assert source is not None
    claims, failures = _claims(source, options)
    chosen = [claim for claim in claims if claim.spec.kind != "text"]
    if not chosen and (spec := _letters(source)):
        return Found(spec)
    chosen = _most_particular(chosen or claims)
    if len(chosen) > 1:
        names = sorted(claim.spec.plugins[-1] for claim in chosen)
        raise SourceError(
            f"{source.label} fits {' and '.join(map(repr, names))}. "
            f"Choose one, as in seqtok.get({names[0]!r}, source=...)."
        )
    if not chosen:
        hint = " Any other pipeline needs the plugin seqtok-text." * bool(source.backend)
        causes = "".join(f" {failure}" for failure in dict.fromkeys(failures))
        raise SourceError(f"No installed plugin recognises {source.label}.{hint}{causes}")
    return chosen[0]


def _most_particular(claims: list[Found]) -> list[Found]:
    """Without an add-on's claim, where a tokenizer that is built on it has made one too."""
    stacks = [set(claim.spec.plugins) for claim in claims]
    return [claim for claim in claims if not any({*claim.spec.plugins} < s for s in stacks)]


def _claims(source: Source, options: Mapping[str, Any]) -> tuple[list[Found], list[str]]:
    """The different specs that plugins give for a source, and what went wrong in any."""
    tokenizers = available()
    claims: dict[Spec, Found] = {}
    failures = []
    for name in (*tokenizers, *addons()):
        try:
            plugin = load(name)
            spec = _claim(plugin, source, options)
        except SeqtokError as error:
            failures.append(str(error))
            continue
        # A variant would claim whatever the tokenizer that it derives from does.
        if spec and not any(other in tokenizers and other != name for other in spec.plugins):
            spec = owned(spec, plugin)
            if spec not in claims or name in spec.plugins:
                claims[spec] = Found(spec, plugin)
    return list(claims.values()), failures


def _stored(given: Any, requested: bool) -> tuple[Spec | None, Source | None]:
    """The spec of a source that seqtok made, and the source if it had to be read."""
    if isinstance(given, (Spec, Tokenizer)):
        return (given if isinstance(given, Spec) else given.spec), None
    source = Source(given, requested)
    return saved_spec(source), source


def _own_name(plugin: Plugin) -> str:
    """The name under which specs list a plugin. It is not the one asked for if that is an alias."""
    if plugin.is_addon or (plugin.implements("seqtok_convert") and not plugin.distribution):
        return plugin.name
    built_in = plugin.describe({})
    return owned(built_in, plugin).plugins[-1] if isinstance(built_in, Spec) else plugin.name


def _claim(plugin: Plugin, source: Source, options: Mapping[str, Any]) -> Spec | None:
    if plugin.implements("seqtok_convert") or plugin.is_addon:
        return plugin.spec_from("seqtok_convert", name=plugin.name, source=source, options=options)
    built_in = plugin.describe(options)
    return source.adapt(built_in) if isinstance(built_in, Spec) else None


def _letters(source: Source) -> Spec | None:
    """The spec of a one-letter alphabet, if that is what the source is."""
    plain = set(source.tokens) - set(source.special_tokens)
    letters = {token for token in plain if len(token) == 1 and token.isalpha()}
    template = source.templates[0] or _template_of_vocab_txt(source)
    if not letters or template is None or len(source.tokens) > 256:
        return None
    kind = "letters"
    if set("ACG") <= letters <= {*NUCLEOTIDE_CODES, "I", "X"}:
        kind = "dna" if "T" in letters else "rna"
    elif set(AMINO_ACIDS.standard) <= letters and "".join(letters).isupper():
        kind = "protein"
    separators = ["|"] if kind == "protein" and "|" in plain else []
    spec = source.describe(name=LETTERS, kind=kind, separators=separators, template=template)
    try:
        Alphabet(spec)
    except ValueError:
        return None
    one_letter = all(len(token) == 1 for token in plain - set(spec.special_tokens))
    return spec if one_letter and source.agrees(spec) else None


def _template_of_vocab_txt(source: Source) -> str | None:
    """A ``vocab.txt`` leaves the template to its class. Those that come with transformers put
    ``cls`` first, and last whichever of ``sep`` and ``eos`` they have."""
    roles, config = source.specials, source.config
    closing = {roles[role] for role in ("sep", "eos") if role in roles}
    is_stock = config.get("tokenizer_class") and not config.get("auto_map")
    return (
        f"{roles['cls']} $A {closing.pop()}"
        if is_stock and "cls" in roles and len(closing) == 1
        else None
    )
