"""`Spec`: the frozen description of a tokenizer, from which everything else is compiled."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from stringzilla import translate

from ._errors import InvalidInputError, OptionError
from ._kinds import KINDS, Kind, Residues
from ._template import Template

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
BRACKETED = r"<[\w|/+-]{1,32}>|\[\w{1,32}\]"
_CHOICES = {
    "kind": tuple(KINDS),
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
    plugins: Sequence[str] = ()

    # The part that each token plays. Any token not named here stands for residues.
    specials: Mapping[str, str] = field(default_factory=dict)
    extra_specials: Sequence[str] = ()
    separators: Sequence[str] = ()
    markers: Sequence[str] = ()
    bracketed_specials: bool = True
    masks: Mapping[str, str] = field(default_factory=dict)
    unsized: Sequence[str] = ()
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
    pad_with: str | None = None
    pad_multiple: int = 1
    padding_side: str = "right"
    truncation_side: str = "right"
    position_start: int = 0
    aligned: bool = False
    attention_mask: bool = True
    additive_mask: bool = False
    type_ids: bool = False

    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.plugins, str):
            raise OptionError(f"plugins must be a list of names, such as [{self.plugins!r}].")
        object.__setattr__(self, "plugins", tuple(dict.fromkeys(self.plugins)))
        for name in ("tokens", "extra_specials", "separators", "markers", "unsized"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for name in ("specials", "masks", "aliases", "spellings", "options"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))
        self._check_settings()
        self._check_tokens()
        if self.pipeline and self.k == 1 and self.residues:
            object.__setattr__(self, "k", self._longest_subword())

    def _longest_subword(self) -> int:
        """The most residues that a token spells with letters that are tokens themselves."""
        spelt = [self.spell(token) for token in self.tokens if token not in self.structural]
        letters = "".join(text for text in spelt if len(text) == 1 and self.family_of(text))
        return max((len(text) for text in spelt if not text.strip(letters)), default=1) or 1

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
        named = [*self.specials.values(), *self.extra_specials, *self.dividers, *self.unsized]
        named += [*self.spellings, *self.aliases.values(), *self.masks, *self.masks.values()]
        for token in (*named, *filter(None, [self.pad_with])):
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
    def has_subwords(self) -> bool:
        """Whether a pipeline cuts its residues into tokens, whose lengths depend on the text."""
        return bool(self.pipeline and self.residues) and self.k > 1 and not self.overlapping

    @cached_property
    def residues(self) -> tuple[Residues, ...]:
        """The families of residues that its kind is written in."""
        return KINDS[self.kind]

    @cached_property
    def folds_case(self) -> bool:
        """Whether a letter's two cases read the same. Not where they are two families."""
        return self.fold_case and len(self.residues) < 2

    def family_of(self, letter: str) -> Residues | None:
        """The family of residues that a letter belongs to."""
        forms = {letter, letter.upper()} if len(self.residues) == 1 else {letter}
        return next((family for family in self.residues if forms & {*family.legal}), None)

    @cached_property
    def dividers(self) -> tuple[str, ...]:
        """Markers and separators: tokens that are part of the text, but are not residues."""
        return (*self.markers, *self.separators)

    @cached_property
    def special_tokens(self) -> tuple[str, ...]:
        """Those with a role, the extra ones and, among residues, any written ``<x>`` or ``[x]``."""
        found = {*self.specials.values(), *self.extra_specials}
        found.update(self.tokens[i] for i in (*self.single.head, *self.single.tail))
        if self.is_sequence and self.bracketed_specials:
            bracketed = filter(re.compile(BRACKETED).fullmatch, self.tokens)
            found.update(set(bracketed) - {*self.spellings, *self.dividers})
        return tuple(sorted(found, key=self.vocab.__getitem__))

    @cached_property
    def structural(self) -> frozenset[str]:
        """Every token that is not an ordinary residue, name or word piece."""
        return frozenset((*self.special_tokens, *self.dividers))

    @cached_property
    def dtype(self) -> str:
        """The narrowest unsigned type that holds every id that text can give."""
        used = len(self.tokens) - (0 if self.added else self.spare)
        return "uint8" if used <= 1 << 8 else "uint16" if used <= 1 << 16 else "uint32"

    @cached_property
    def widths(self) -> NDArray[Any]:
        """How many residues each id stands for: 0 for specials, markers and separators."""
        import numpy as np

        lengths = [min(len(self.spell(token)), self.k) for token in self.tokens]
        if self.k > 1 and not self.overlapping:  # an added motif may be longer than any token
            for i in range(len(self.tokens) - self.added, len(self.tokens)):
                if all(map(self.family_of, self.tokens[i])):
                    lengths[i] = len(self.tokens[i])
        widths = np.array(lengths, np.min_scalar_type(max(self.k, *lengths)))
        widths[[self.vocab[t] for t in self.structural]] = 0
        narrowest = widths[widths > 0].min(initial=self.k)
        for role, width in (("unk", narrowest), ("mask", 1 if self.has_subwords else self.k)):
            if self.has_own(role):
                widths[self.vocab[self.specials[role]]] = width
        widths.flags.writeable = False
        return widths

    def widths_of(self, ids: NDArray[Any]) -> NDArray[Any]:
        """`widths` for these ids. An error for a token whose id does not tell its width."""
        masks = [self.specials["mask"]] if self.has_subwords and self.has_own("mask") else []
        for token in (*self.unsized, *masks):
            if len(places := (ids == self.vocab[token]).nonzero()[0]):
                raise InvalidInputError(
                    f"{token!r} stands for a number of residues that its id does not tell. "
                    "Give its text to seqtok_tools.windows, or pass return_offsets_mapping=True.",
                    index=int(places[0]) if ids.ndim > 1 else None,
                    position=int(places[0]) + 1 if ids.ndim == 1 else None,
                )
        if ids.dtype == self.widths.dtype == "uint8" and ids.flags.c_contiguous and ids.size:
            widths = ids.copy()
            translate(widths.data.cast("B"), self._width_of_byte, inplace=True)
            return widths
        return self.widths.take(ids)

    @cached_property
    def _width_of_byte(self) -> bytes:
        return self.widths[:256].tobytes().ljust(256, b"\0")

    def has_own(self, role: str) -> bool:
        """Whether a token has this role and no other. Some text models share one among several."""
        return list(self.specials.values()).count(self.specials.get(role, "")) == 1

    def mask_of(self, token: str) -> str | None:
        """What a masked model is shown in place of a token."""
        return self.masks.get(token, self.specials.get("mask"))

    def id_of(self, role: str) -> int | None:
        """The id of the special token with this role, such as ``"pad"``."""
        return self.vocab[self.specials[role]] if role in self.specials else None

    @cached_property
    def padding_id(self) -> int | None:
        """The id that batches are padded with, if they can be."""
        return self.vocab[self.pad_with] if self.pad_with else self.id_of("pad")

    def spell(self, token: str) -> str:
        """How a token is written in text."""
        return self.spellings.get(token, token)

    def replace(self, **changes: Any) -> Spec:
        """A copy with some fields changed. ``options`` are merged into those that it has."""
        changes["options"] = {**self.options, **changes.get("options", {})}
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
