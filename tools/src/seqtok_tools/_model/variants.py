"""Substitutions such as ``A40G:T41S``: their batches, and their masked-marginal scores."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import seqtok
from seqtok import InvalidInputError

from .._tokenizers import as_tokenizer
from .arrays import as_parts, is_tensor, joined, like, slices
from .logits import alike_ids, check_logits, log_sum
from .masking import masked_ids
from .wild_type import WildType, edits_between, encoded_afresh

_SUBSTITUTION = re.compile(r"([A-Za-z])(-?\d{1,10})([A-Za-z*=-])")
_BETWEEN = re.compile(r"[:;,/+\s]+")


class _Substitution(NamedTuple):
    variant: int
    old: str
    number: int
    new: str


def _parse(names: list[Any]) -> list[_Substitution]:
    found = []
    for index, name in enumerate(names):
        words = _BETWEEN.split(name.strip()) if isinstance(name, str) else [""]
        for word in words:
            if not (match := _SUBSTITUTION.fullmatch(word)):
                problem = f"{name!r} is not a substitution such as 'H24C' or 'A40G:T41S'."
                raise InvalidInputError(problem, index=index)
            old, number, new = match.groups()
            if new == "-":
                problem = f"{name!r} is a deletion, which no one token stands for."
                raise InvalidInputError(problem, index=index)
            found.append(_Substitution(index, old, int(number), old if new == "=" else new))
    return found


def _misfit(wild: WildType, every: list[_Substitution], bad: _Substitution, first: int) -> str:
    at = bad.number - first
    if 0 <= at < len(wild.letters):
        problem = f"the wild type has {wild.letters[at]} at {bad.number}, not {bad.old}."
    else:
        problem = f"the wild type runs from {first} to {first + len(wild.letters) - 1}."
    letters = np.array(wild.letters)
    fitting = bad.number - (letters == wild.plain(bad.old)).nonzero()[0]
    for old, number in {(wild.plain(s.old), s.number) for s in every}:
        fitting = fitting[(fitting <= number) & (number - fitting < len(letters))]
        fitting = fitting[letters[number - fitting] == old]
    return problem + (
        f" All the variants fit with first={fitting[0]}." if len(fitting) == 1 else ""
    )


class Variants:
    """``batch`` has a row for each variant, and ``masked_batch`` for each set of positions."""

    def __init__(
        self, tok: seqtok.Tokenizer, wild_type: Any, names: list[str], first: int, **options: Any
    ) -> None:
        if "pad_to_multiple_of" in tok.spec.options:  # scores count columns from the left
            options |= {"padding": True, "padding_side": "right"}
        self.names, self._tok, self._options = names, tok, options
        wild, substitutions = WildType(tok, wild_type), _parse(names)
        self._wild, own = wild.ids, wild.ids.tolist()
        edits: dict[tuple[int, int], int] = {}  # (variant, token) to its new id
        changed: dict[tuple[int, int], str] = {}  # (variant, residue) to its new letter
        for substitution in substitutions:
            variant, old, number, new = substitution
            at, problem = number - first, None
            if not 0 <= at < len(wild.letters) or wild.letters[at] != wild.plain(old):
                problem = _misfit(wild, substitutions, substitution, first)
            elif (variant, at) in changed:
                problem = f"position {number} is changed twice."
            else:
                changed[variant, at] = new
                for token, place in () if tok.spec.has_subwords else wild.homes[at]:
                    i = wild.rewritten(edits.get((variant, token), own[token]), place, new)
                    if i is None:
                        problem = f"{tok.spec.name} has no token with {new!r} there."
                        break
                    edits[variant, token] = i
            if problem:
                raise InvalidInputError(f"{names[variant]!r}: {problem}", index=variant)
        self._afresh, self._moved = None, list[int]()
        if tok.spec.has_subwords:
            self._afresh = encoded_afresh(tok, wild.ids, len(names), changed)
            edits, self._moved = edits_between(wild, self._afresh, changed)
        self._variant, self._token = np.array(list(edits), np.int64).reshape(-1, 2).T
        self._old, self._new = wild.ids[self._token], np.array(list(edits.values()), np.int64)

    def __len__(self) -> int:
        return len(self.names)

    def _copies(self, count: int, rows: Any, tokens: Any, ids: Any) -> Any:
        matrix = np.tile(self._wild, (count, 1))
        matrix[rows, tokens] = ids
        return self._tok.collate(matrix, **self._options)

    @cached_property
    def batch(self) -> Any:
        if self._afresh is not None:
            return self._tok.collate(self._afresh, padding=True, **self._options)
        return self._copies(len(self), self._variant, self._token, self._new)

    @cached_property
    def _masked_rows(self) -> Any:
        """For each edit, its variant's row in `masked_batch`."""
        tokens: list[list[int]] = [[] for _ in self.names]
        for variant, token in zip(self._variant.tolist(), self._token.tolist(), strict=True):
            tokens[variant].append(token)
        rows: dict[frozenset[int], int] = {}
        return np.array([rows.setdefault(frozenset(t), len(rows)) for t in tokens], int)[
            self._variant
        ]

    @cached_property
    def masked_batch(self) -> Any:
        spec, rows = self._tok.spec, self._masked_rows
        if "mask" not in spec.specials and not spec.masks:
            raise seqtok.OptionError(f"{spec.name} has no mask token. Score `batch`.")
        if self._moved:
            index = self._moved[0]
            problem = "moves a boundary between tokens, so no mask can score it. Score `batch`."
            raise InvalidInputError(f"{self.names[index]!r} {problem}", index=index)
        masks = masked_ids(spec)[self._old]
        return self._copies(rows.max(initial=-1) + 1, rows, self._token, masks)

    def masked_batches(self, size: int) -> list[Any]:
        """`masked_batch` in parts of at most ``size`` rows. `score` takes a list of logits."""
        return slices(self.masked_batch, size)

    def score(self, logits: Any) -> Any:
        """For each variant, the sum over its masks of log p(mutant) - log p(wild type)."""
        logits = joined(as_parts(logits, tuple(self.masked_batch["input_ids"].shape), "logits"))
        spec = self._tok.spec
        check_logits(spec, tuple(logits.shape))
        places = self._masked_rows, self._token + len(spec.single.head)
        alike = alike_ids(spec)
        # The softmax's denominator is the same for both, so the logits' difference is enough.
        new, old = (log_sum(logits, *places, alike[ids]) for ids in (self._new, self._old))
        gains, variant = new - old, like(np.ascontiguousarray(self._variant), logits)
        if is_tensor(gains):
            return gains.new_zeros(len(self)).index_add(0, variant, gains)
        return np.bincount(variant, gains, len(self)).astype(gains.dtype)


def variants(
    tok: seqtok.Tokenizer,
    wild_type: Any,
    variants: Iterable[str],
    first: int = 1,
    *,
    return_tensors: str = "pt",
    device: Any = None,
) -> Variants:
    """Check substitutions against a wild type whose first residue has the number ``first``."""
    if not tok.spec.is_sequence:
        raise seqtok.OptionError(f"{tok.spec.name} has no residues to substitute.")
    if tok.spec.options.get("trim") and tok.spec.options.get("trim_side") == "left":
        raise seqtok.OptionError(
            "Trimming the wild type's start would move its positions. "
            "Get the tokenizer without trim=True, or with trim_side='right'."
        )
    if return_tensors not in ("pt", "np"):
        raise seqtok.OptionError("return_tensors must be 'pt' or 'np'.")
    tok = as_tokenizer(tok)
    names = [variants] if isinstance(variants, str) else list(variants)
    return Variants(tok, wild_type, names, first, return_tensors=return_tensors, device=device)
