"""Conversion for models whose vocabulary is too ordinary to show whose it is."""

from __future__ import annotations

import seqtok


def if_requested(source: seqtok.Source, spec: seqtok.Spec) -> seqtok.Spec | None:
    """The source as ``spec``, if the user named that tokenizer and the two agree."""
    return source.adapt(spec) if source.requested else None
