"""Every tool takes a transformers tokenizer, too, where it takes one of ours."""

from __future__ import annotations

from typing import Protocol

import seqtok


class AnyTokenizer(Protocol):
    """One of ours, or one that `seqtok.convert` recognises."""

    def get_vocab(self) -> dict[str, int]: ...


def as_tokenizer(tok: AnyTokenizer) -> seqtok.Tokenizer:
    return tok if isinstance(tok, seqtok.Tokenizer) else seqtok.convert(tok)
