"""`Source`: someone else's tokenizer, in one form whatever it came as. It never runs their code."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import tokenizers

from .._batching.vocabulary import Vocabulary
from .._encoding.backend import templates_of
from .._errors import SourceError
from .._spec import ROLES, Spec
from .._template import Template
from .files import read_files
from .hub import Location

_NO_LIMIT = 10**12  # transformers writes 1e30 where it knows none


class Source:
    """What a converter is shown. Whatever the original does not say is ``None`` or empty."""

    label: str
    """A name for messages."""
    requested: bool
    """Whether the caller named the plugin, as opposed to asking who recognises this."""
    object: Any = None
    """The original, if it was an object."""
    path: Path | None = None
    """The original, if it was a single file that is not a ``tokenizer.json``."""
    backend: tokenizers.Tokenizer | None = None
    """A copy of its pipeline."""
    config: dict[str, Any]
    """Its ``tokenizer_config.json``, or the same settings read from the object.

    A ``config.json`` beside it is under ``"model_config"``.
    """

    _vocab: dict[str, int]

    def __init__(self, source: Any, requested: bool = False) -> None:
        self.requested, self.config, self._vocab = requested, {}, {}
        source = Location(source) if isinstance(source, (str, PathLike)) else source
        if isinstance(source, Location):
            self.label = source.label
            self.backend, self._vocab, self.config, self.path = read_files(source)
        else:
            self.label, self.object = f"the {type(source).__name__}", source
            self._read_object(source)
        if self.backend is not None:
            self.backend.no_padding()
            self.backend.no_truncation()
            self._vocab = self.backend.get_vocab()

    def _read_object(self, source: Any) -> None:
        backend = getattr(source, "backend_tokenizer", source)
        if isinstance(backend, tokenizers.Tokenizer):
            try:
                self.backend = tokenizers.Tokenizer.from_str(backend.to_str())
            except Exception as error:
                raise SourceError(f"Cannot copy {self.label}: {error}.") from error
        if isinstance(source, Vocabulary) or hasattr(source, "special_tokens_map"):
            self._vocab = {} if self.backend else source.get_vocab()
            settings = ("model_max_length", "padding_side", "truncation_side", "model_input_names")
            names = (*settings, *(f"{role}_token" for role in ROLES))
            self.config = {name: getattr(source, name) for name in names}
            self.config["extra_special_tokens"] = source.all_special_tokens
            self.config["tokenizer_class"] = type(source).__name__
            self.config["seqtok"] = getattr(source, "init_kwargs", {}).get("seqtok")

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        """The vocabulary in id order, added tokens included. An id with no token gets a name."""
        by_id = {i: token for token, i in self._vocab.items()}
        if len(by_id) < len(self._vocab):
            raise SourceError(f"In {self.label}, two tokens have one id.")
        size = max(by_id, default=-1) + 1
        if size > 2 * len(by_id) + 1000:
            raise SourceError(f"In {self.label}, {len(by_id)} tokens have ids up to {size - 1}.")
        return tuple(by_id.get(i, f"<unused_id_{i}>") for i in range(size))

    @cached_property
    def specials(self) -> dict[str, str]:
        """Role to token: as configured or, with no configuration, by the tokens' usual names."""
        named = {role: _content(self.config.get(f"{role}_token")) for role in ROLES}
        if not any(named.values()):
            for role in ROLES:
                usual = (f"<{role}>", f"[{role.upper()}]", f"<|{role}|>")
                named[role] = next((token for token in usual if token in self._vocab), None)
            for role in ("bos", "eos", "pad"):
                i = self.config.get("model_config", {}).get(f"{role}_token_id")
                if (
                    isinstance(i, int)
                    and self.backend
                    and self.backend.get_added_tokens_decoder().get(i)
                ):
                    named[role] = named[role] or self.tokens[i]
        if self.backend:
            named["unk"] = named["unk"] or getattr(self.backend.model, "unk_token", None)
        return {role: token for role, token in named.items() if token and token in self._vocab}

    @cached_property
    def special_tokens(self) -> tuple[str, ...]:
        """Every token that it marks as special."""
        found = set(self.specials.values())
        for key in ("extra_special_tokens", "additional_special_tokens"):
            extra = self.config.get(key) or ()
            found.update(map(_content, extra.values() if isinstance(extra, Mapping) else extra))
        if self.backend:
            added = self.backend.get_added_tokens_decoder().values()
            found.update(token.content for token in added if token.special)
        return tuple(token for token in self.tokens if token in found)

    @cached_property
    def templates(self) -> tuple[str | None, str | None]:
        """The single and the pair template."""
        if self.backend:
            return templates_of(self.backend)
        if build := getattr(self.object, "build_inputs_with_special_tokens", None):
            words = (*self.tokens, "$A")
            return " ".join(words[i] for i in build([-1])), None
        return None, None

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The length limit and the sides, as `Spec` fields, where it gives them."""
        found = {key: self.config.get(key) for key in ("padding_side", "truncation_side")}
        limit = self.config.get("model_max_length", self.config.get("max_len"))
        found["max_length"] = (
            int(limit) if isinstance(limit, (int, float)) and 0 < limit < _NO_LIMIT else None
        )
        return {key: value for key, value in found.items() if value}

    def describe(self, **fields: Any) -> Spec:
        """A `Spec` of the source as it stands, with ``fields`` added or overriding."""
        single, pair = self.templates
        own = {"tokens": self.tokens, "specials": self.specials, **self.settings}
        own |= {"extra_specials": self.special_tokens, "template": single or "$A"}
        try:
            return Spec(**{**own, "pair_template": pair, **fields})
        except (ValueError, TypeError) as error:
            raise SourceError(f"Cannot use {self.label}: {error}.") from error

    def adapt(self, spec: Spec) -> Spec | None:
        """``spec`` with the source's added tokens and settings, if the source is that tokenizer."""
        extended = self.extend(spec)
        if extended is None or not self.agrees(spec):
            return None
        single = self.templates[0]
        if single and Template(single, extended.vocab, 1).parts != spec.single.parts:
            return None
        return extended

    def extend(self, spec: Spec) -> Spec | None:
        """Like `adapt`, but looks at the vocabulary alone."""
        if self.tokens[: len(spec.tokens)] != spec.tokens:
            return None
        more = self.tokens[len(spec.tokens) :]
        if self.backend:
            whole = {token.content for token in self.backend.get_added_tokens_decoder().values()}
            if not whole.issuperset(more):
                return None
        return spec.replace(
            tokens=self.tokens,
            added=spec.added + len(more) * spec.is_sequence,
            extra_specials=(*spec.extra_specials, *(t for t in more if t in self.special_tokens)),
            **self.settings,
        )

    def agrees(self, spec: Spec) -> bool:
        """Whether the source gives ``spec``'s ids for its residues, typed joined or spaced."""
        skip = {*spec.special_tokens, *spec.aliases}
        tokens = [token for token in spec.tokens if token not in skip]
        wanted = [spec.vocab[token] for token in tokens]
        for text in (glue.join(map(spec.spell, tokens)) for glue in ("", " ")):
            try:
                if self.backend:
                    ids = self.backend.encode(text, add_special_tokens=False).ids
                elif self.object is not None:
                    ids = self.object.encode(text, add_special_tokens=False, verbose=False)
                else:
                    return True  # a bare vocabulary has no behaviour to disagree
            except Exception:  # tokenizers raises nothing narrower
                continue
            if ids == wanted:
                return True
        return False

    @cached_property
    def pipeline(self) -> dict[str, Any]:
        """The content of its ``tokenizer.json``."""
        return json.loads(self.backend.to_str()) if self.backend else {}


def _content(token: Any) -> Any:
    return token.get("content") if isinstance(token, Mapping) else token and str(token)
