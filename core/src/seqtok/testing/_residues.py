"""Checks that a sequence model keeps every residue, in its place."""

from __future__ import annotations

from random import Random
from typing import Any

from .._errors import SeqtokError
from .._formats.samples import sample
from .._plugins.lookup import get
from .._plugins.registry import available, load
from .._spec import ROLES, Spec
from .._tokenizer import Tokenizer
from ._comparing import body_of, ids_of, same


def widths(tok: Tokenizer, inputs: list[Any]) -> None:
    """a token counts as many residues as it has. Set the Spec's k to the number of residues in
    its longest token."""
    spec = tok.spec
    if not spec.residues and not spec.fold_case:  # as in SMILES, where Cl is one atom
        return
    letters = {spec.spell(token) for token in spec.tokens if len(spec.spell(token)) == 1}
    for token in spec.tokens[: len(spec.tokens) - spec.added]:
        text = spec.spell(token)
        is_residues = set(text) <= letters and text.isalpha() and token not in spec.structural
        if is_residues:
            same(int(spec.widths[spec.vocab[token]]), len(text), token)


def positions(tok: Tokenizer, inputs: list[Any]) -> None:
    """one position per residue. Give an id for every residue, and none for whitespace. Set the
    Spec's k if tokens have several."""
    spec = tok.spec
    for count in (1, 2, 7, 30, 61):
        text = sample(spec, count, Random(count))
        found = spec.widths[ids_of(tok, text)]
        covered = (found > 0).sum() + spec.k - 1 if spec.overlapping else found.sum()
        same(int(covered), count * spec.k, text)
        same(ids_of(tok, f" {text}\n"), ids_of(tok, text), f" {text}\n")


def nothing_lost(tok: Tokenizer, inputs: list[Any]) -> None:
    """no symbol is dropped or fused. Give each unknown symbol an id of its own, or raise
    InvalidInputError."""
    runs = {tok.spec.vocab[token] for token in tok.spec.unsized}  # which fuse, and say so
    for symbol in "JN0é":
        texts = [inputs[0] + symbol * tok.spec.k * count + inputs[0] for count in (1, 2, 3)]
        rows = [body_of(tok, text) for text in texts]
        lengths = [len(row) for row in rows if row is not None and runs.isdisjoint(row)]
        same(lengths, sorted(set(lengths)), texts[2])


def brackets(tok: Tokenizer, inputs: list[Any]) -> None:
    """a token in brackets is special only if that is meant. Pass bracketed_specials=False if such
    tokens are ordinary ones, or list it in extra_specials."""
    spec = tok.spec
    template = {spec.tokens[i] for i in (*spec.single.head, *spec.single.tail)}
    named = {*spec.specials.values(), *spec.extra_specials, *template}
    for token in spec.special_tokens if not spec.residues else ():
        if token[0] == "[" and token not in named and token[1:-1].lower() not in ROLES:
            raise AssertionError(f"{token!r} is taken for a special token, so decoding drops it")


def case(tok: Tokenizer, inputs: list[Any]) -> None:
    """without fold_case, a token is read only in its own case. Do not change case in a
    preprocessor or encoder, or pass fold_case=True."""
    spec = tok.spec
    longer = [token for token in spec.tokens if len(token) > 1 and token not in spec.structural]
    for token in longer[:200] if not spec.fold_case else ():
        for other in {token.lower(), token.upper()} - {token}:
            if token not in spec.spellings and body_of(tok, other) == [spec.vocab[token]]:
                raise AssertionError(f"{other!r} is read as {token!r}")


def preparation(tok: Tokenizer, inputs: list[Any]) -> None:
    """a variant prepares text as its original does. Start from the original's spec, or list that
    tokenizer in the Spec's plugins."""
    if tok._parts.preprocessors:
        return
    for name in set(available()) - set(tok.spec.plugins):
        try:
            if not isinstance(load(name).describe({}), Spec):  # it needs a source
                continue
            original = get(name)
        except SeqtokError:  # it is broken
            continue
        if original.spec.tokens == tok.spec.tokens and original._parts.preprocessors:
            for text in ("ACGT", "acgt", "MKLE", *inputs[:5]):
                same(body_of(tok, text), body_of(original, text), f"{text} under {name}")


CHECKS = (brackets, case, widths, positions, nothing_lost, preparation)
