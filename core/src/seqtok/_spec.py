"""`Spec`: the frozen description of a tokenizer, from which everything else is compiled."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, get_args

from ._errors import OptionError
from ._template import Template

if TYPE_CHECKING:
    from ._ragged import Array

Kind = Literal["protein", "dna", "rna", "mixed", "letters", "names", "text"]
ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
BRACKETED = r"<[\w|/+-]{1,32}>|\[\w{1,32}\]"
_CHOICES = {
    "kind": get_args(Kind),
    "invalid": ("error", "unk"),
    "padding_side": ("right", "left"),
    "truncation_side": ("right", "left", "random"),
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Spec:
    """A tokenizer as data. The plugin reference in the docs explains each field."""

    name: str
    tokens: Sequence[str]
    kind: Kind = "protein"

    # The part that each token plays. Any token not named here stands for residues.
    specials: Mapping[str, str] = field(default_factory=dict)
    extra_specials: Sequence[str] = ()
    separators: Sequence[str] = ()
    markers: Sequence[str] = ()
    spare: int = 0
    added: int = 0

    # How text is read and written.
    invalid: str = "error"
    fold_case: bool = True
    aliases: Mapping[str, str] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    unknown_as: str | None = None
    k: int = 1
    overlapping: bool = False
    pipeline: str | None = None

    # What the model takes.
    template: str = "$A"
    pair_template: str | None = None
    pair_hint: str | None = None
    max_length: int | None = None
    padding_side: str = "right"
    truncation_side: str = "right"
    aligned: bool = False
    additive_mask: bool = False
    type_ids: bool = False

    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("tokens", "extra_specials", "separators", "markers"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for name in ("specials", "aliases", "spellings", "options"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))
        self._check_settings()
        self._check_tokens()

    def _check_settings(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise OptionError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        limit = self.max_length
        if limit is not None:
            if isinstance(limit, bool) or not hasattr(limit, "__index__") or limit < 1:
                raise OptionError(
                    f"model_max_length must be a positive int or None, not {limit!r}."
                )
            object.__setattr__(self, "max_length", int(limit))
        if self.invalid == "unk" and "unk" not in self.specials:
            raise OptionError(f"{self.name} has no unknown token, so invalid='unk' cannot work.")

    def _check_tokens(self) -> None:
        if len(self.vocab) != len(self.tokens):
            raise ValueError(f"the token {Counter(self.tokens).most_common(1)[0][0]!r} is repeated")
        if unknown := set(self.specials) - set(ROLES):
            raise ValueError(f"{unknown.pop()!r} is not one of the special roles {ROLES}")
        named = (*self.specials.values(), *self.extra_specials, *self.separators, *self.markers)
        for token in (*named, *self.aliases.values(), *self.spellings):
            if token not in self.vocab:
                raise ValueError(f"the token {token!r} is not in the vocabulary")
        _ = self.single, self.pair  # a bad template fails here, not at first use

    @cached_property
    def vocab(self) -> Mapping[str, int]:
        """Token to id."""
        return MappingProxyType({token: i for i, token in enumerate(self.tokens)})

    @cached_property
    def single(self) -> Template:
        """``template``, parsed."""
        return Template(self.template, self.vocab, 1)

    @cached_property
    def pair(self) -> Template | None:
        """``pair_template``, parsed."""
        return Template(self.pair_template, self.vocab, 2) if self.pair_template else None

    @cached_property
    def is_sequence(self) -> bool:
        """Whether input is a string of residues, rather than names or free text."""
        return self.kind not in ("names", "text")

    @cached_property
    def special_tokens(self) -> tuple[str, ...]:
        """Those with a role, the extra ones and, among residues, any written ``<x>`` or ``[x]``."""
        found = {*self.specials.values(), *self.extra_specials}
        found.update(self.tokens[i] for i in (*self.single.head, *self.single.tail))
        if self.is_sequence:
            bracketed = filter(re.compile(BRACKETED).fullmatch, self.tokens)
            found.update(set(bracketed) - {*self.spellings, *self.markers, *self.separators})
        return tuple(sorted(found, key=self.vocab.__getitem__))

    @cached_property
    def dtype(self) -> str:
        """The narrowest unsigned type that holds every id that text can give."""
        used = len(self.tokens) - (0 if self.added else self.spare)
        return "uint8" if used <= 1 << 8 else "uint16" if used <= 1 << 16 else "uint32"

    @cached_property
    def widths(self) -> Array:
        """How many residues each id stands for: 0 for specials, markers and separators."""
        import numpy as np

        widths = np.array([min(len(self.spell(t)), self.k) for t in self.tokens], np.uint8)
        widths[[self.vocab[t] for t in (*self.special_tokens, *self.markers, *self.separators)]] = 0
        narrowest = widths[widths > 0].min(initial=self.k)
        for role, width in (("unk", narrowest), ("mask", self.k)):
            token = self.specials.get(role)
            # Some text models use one token as both the unknown and the end or pad token.
            if token is not None and list(self.specials.values()).count(token) == 1:
                widths[self.vocab[token]] = width
        widths.flags.writeable = False
        return widths

    def id_of(self, role: str) -> int | None:
        """The id of the special token with this role, such as ``"pad"``."""
        return self.vocab[self.specials[role]] if role in self.specials else None

    def spell(self, token: str) -> str:
        """How a token is written in text."""
        return self.spellings.get(token, token)

    def replace(self, **changes: Any) -> Spec:
        """A copy with some fields changed."""
        return replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values. ``Spec(**spec.to_dict())`` equals ``spec``."""
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        return {k: dict(v) if isinstance(v, Mapping) else v for k, v in values.items()}

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the fields, the same in every process."""
        from hashlib import sha256

        return sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()[:32]

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __reduce__(self) -> tuple[Any, ...]:
        # As text, so that equal specs pickle to equal bytes: datasets hashes the pickle.
        return _from_json, (json.dumps(self.to_dict(), sort_keys=True),)

    def __repr__(self) -> str:
        return f"<Spec {self.name!r}: {len(self.tokens)} tokens, {self.template!r}>"


def _from_json(text: str) -> Spec:
    return Spec(**json.loads(text))
