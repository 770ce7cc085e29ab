"""The ESM family: ESM-2 (with ESM-1b and ESM-1v), ESM-1, the MSA Transformer, ESM-C and ESM3."""

from __future__ import annotations

import seqtok

from ._convert import generate_fast_tokenizer, recognise
from ._specs import spec_of

__all__ = ["generate_fast_tokenizer"]


@seqtok.hookimpl
def seqtok_spec(name: str) -> seqtok.Spec:
    return spec_of(name)


@seqtok.hookimpl
def seqtok_convert(name: str, source: seqtok.Source) -> seqtok.Spec | None:
    if name == "esm3" and not source.requested:
        return None  # nothing in its files tells it from ESM-C
    return recognise(spec_of(name), source)
