"""Recognises someone else's vocabulary of k-mers."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from random import Random
from typing import Any

import seqtok


def spec_of(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    """The spec of a pipeline that has every k-mer, and otherwise only letters and specials.

    One that takes its k-mers with spaces between does not show whether they overlap. That is then
    the option ``overlapping``, which is ``None`` until the user gives it.
    """
    if source.backend is None or source.pipeline["model"].get("merges"):
        return None
    added = {token["content"] for token in source.pipeline["added_tokens"]}
    kmers = [t for t in source.tokens if len(t) > 1 and not t.upper().strip("ACGTU")]
    others = set(source.tokens) - set(kmers) - added - set(source.special_tokens)
    if not kmers or any(len(token) > 1 for token in others):
        return None
    k, bases = len(kmers[0]), set("".join(kmers))
    if len(bases) != 4 or len(kmers) != 4**k or any(len(kmer) != k for kmer in kmers):
        return None
    kind = "rna" if bases & set("Uu") else "dna"
    spec = source.describe(name="kmers", kind=kind, k=k, plugins=["kmers"])
    if _tokens_of(source, "".join(kmers[-3:])) == kmers[-3:]:
        return spec if _has_our_rules(source, spec, kmers) else None
    if _tokens_of(source, " ".join(kmers[-3:])) != kmers[-3:]:
        return None
    overlapping = seqtok.flag(options, "overlapping", False) if "overlapping" in options else None
    return spec.replace(overlapping=bool(overlapping), options={"overlapping": overlapping})


def _has_our_rules(source: seqtok.Source, spec: seqtok.Spec, kmers: list[str]) -> bool:
    """Whether it treats left-over bases and an ``N`` as we do, wherever we take them."""
    ours, k = seqtok.convert(spec), spec.k
    bases, unknown = "".join(Random(0).choices(kmers, k=4)), "N" if kmers[0].isupper() else "n"
    texts = [bases[start:end] for start in range(k) for end in range(k, 4 * k)]
    texts += [bases[:at] + unknown + bases[at + 1 :] for at in range(2 * k)]
    for text in texts:
        with suppress(seqtok.InvalidInputError):
            if ours.tokenize(text) != _tokens_of(source, text):
                return False
    return True


def _tokens_of(source: seqtok.Source, text: str) -> list[str] | None:
    assert source.backend is not None
    try:
        ids = source.backend.encode(text, add_special_tokens=False).ids
    except Exception:  # it has no unknown token. tokenizers raises nothing narrower.
        return None
    return [source.tokens[i] for i in ids]
