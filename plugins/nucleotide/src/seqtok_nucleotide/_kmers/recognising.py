"""Recognises someone else's vocabulary of k-mers."""

from __future__ import annotations

from collections.abc import Mapping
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
    if _cuts(source, kmers[-3:], glue=""):
        return spec
    if not _cuts(source, kmers[-3:], glue=" "):
        return None
    overlapping = seqtok.flag(options, "overlapping", False) if "overlapping" in options else None
    return spec.replace(overlapping=bool(overlapping), options={"overlapping": overlapping})


def _cuts(source: seqtok.Source, kmers: list[str], glue: str) -> bool:
    """Whether it finds these k-mers again once they are joined."""
    assert source.backend is not None
    try:
        ids = source.backend.encode(glue.join(kmers), add_special_tokens=False).ids
    except Exception:  # it has no unknown token. tokenizers raises nothing narrower.
        return False
    return [source.tokens[i] for i in ids] == kmers
