"""Every tool takes a transformers tokenizer, too, where it takes one of ours."""

from __future__ import annotations

from typing import Any

import seqtok


def as_tokenizer(tok: Any) -> seqtok.Tokenizer:
    return tok if isinstance(tok, seqtok.Tokenizer) else seqtok.convert(tok)
