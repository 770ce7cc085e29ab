"""Compiles a `Spec` to a ``tokenizers.Tokenizer``, and reads templates back out of one."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)

from .._spec import Spec
from .._template import Template
from ..compat import load_pipeline
from .alphabet import drops_stop, letter_ids


def compile_backend(spec: Spec) -> Tokenizer:
    if spec.pipeline:
        return dress(load_pipeline(spec.pipeline), spec)
    vocab, unk = dict(spec.vocab), spec.specials.get("unk")
    # An alias is rewritten after whole words are matched, so the model must read its token.
    plain = (set(spec.tokens) - _whole_words(spec)) | set(spec.aliases.values())
    if spec.is_sequence and unk and all(len(token) == 1 for token in plain):
        backend = Tokenizer(models.BPE(vocab, [], unk_token=unk, fuse_unk=False))
    else:
        # With no unknown token this model raises, where BPE would delete the symbol.
        backend = Tokenizer(models.WordLevel(vocab, unk_token=unk or "<no unknown token>"))
        if spec.is_sequence:
            longer = sorted(
                (token for token in plain if len(token) > 1), key=lambda t: (-len(t), t)
            )
            spelled = map(re.escape, longer)
            backend.pre_tokenizer = pre_tokenizers.Split(
                Regex("|".join([*spelled, "."])), "isolated"
            )
    if spec.is_sequence:
        backend.normalizer = _normalizer(spec)
        spellings = (decoders.Replace(token, text) for token, text in spec.spellings.items())
        backend.decoder = decoders.Sequence([*spellings, decoders.Fuse()])
    return dress(backend, spec)


def _whole_words(spec: Spec) -> set[str]:
    """The tokens to be matched before anything is normalized."""
    return {*spec.special_tokens, *(token for token in spec.dividers if len(token) > 1)}


def _normalizer(spec: Spec) -> Any:
    rules = {r"\s+": ""}
    if drops_stop(spec):
        ends = "|".join([*map(re.escape, spec.separators), r"\z"])
        rules[rf"\*(?={ends})"] = ""
    others = defaultdict(list)
    for letter, i in letter_ids(spec).items():
        if letter != (own := spec.spell(spec.tokens[i])):
            others[own].append(re.escape(letter))
    rules |= {"|".join(letters): own for own, letters in others.items()}
    rules |= {re.escape(text): token for token, text in spec.spellings.items()}
    return normalizers.Sequence([normalizers.Replace(Regex(a), b) for a, b in rules.items()])


def dress(backend: Tokenizer, spec: Spec) -> Tokenizer:
    """Give a backend those of the spec's whole-word tokens and templates that it lacks."""
    have = {token.content for token in backend.get_added_tokens_decoder().values()}
    specials = set(spec.special_tokens)
    whole = {*_whole_words(spec), *spec.tokens[len(spec.tokens) - spec.added :]}
    for token in sorted(whole - have, key=spec.vocab.__getitem__):
        backend.add_tokens([AddedToken(token, normalized=False, special=token in specials)])
    single, pair = templates_of(backend)
    same_pair = spec.pair is None or Template(pair, spec.vocab, 2).parts == spec.pair.parts
    if not same_pair or Template(single, spec.vocab, 1).parts != spec.single.parts:
        parts = (*spec.single.parts, *(spec.pair.parts if spec.pair else ()))
        used = sorted({(spec.tokens[p.id], p.id) for p in parts if p.sequence is None})
        backend.post_processor = processors.TemplateProcessing(
            spec.template, spec.pair_template, special_tokens=used
        )
    return backend


def templates_of(backend: Tokenizer) -> tuple[str, str]:
    """A backend's single and pair templates, found by running its post-processor."""
    slots = {1 << 30: "$A", (1 << 30) + 1: "$B"}
    probe = Tokenizer(models.WordLevel({slot: i for i, slot in slots.items()}, unk_token="$A"))
    if backend.post_processor is not None:
        probe.post_processor = backend.post_processor

    def template(pair: str | None) -> str:
        encoding = probe.encode("$A", pair)
        words = (slots.get(i) or backend.id_to_token(i) or f"<id {i}>" for i in encoding.ids)
        return " ".join(
            f"{w}:{t}" if t else w for w, t in zip(words, encoding.type_ids, strict=True)
        )

    return template(None), template("$B")
