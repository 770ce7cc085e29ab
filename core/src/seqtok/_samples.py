"""Makes up valid inputs for any tokenizer, and compares it with its backend on them."""

from __future__ import annotations

from random import Random
from string import ascii_letters
from typing import Any

from ._spec import Spec
from ._tokenizer import Tokenizer


def sample(spec: Spec, count: int, rng: Random) -> Any:
    """An input of ``count`` tokens' worth of residues or names."""
    special = set(spec.special_tokens)
    pool = [
        spec.spell(token)
        for token, width in zip(
            spec.tokens[: len(spec.tokens) - spec.added], spec.widths.tolist(), strict=False
        )
        if width == spec.k and token not in special and spec.spell(token)[0] in ascii_letters
    ]
    pool = pool or [spec.spell(token) for token in spec.tokens if token not in special]
    words = rng.choices(pool, k=count)
    if spec.is_sequence:
        return "".join([*spec.markers[:1], *words])
    return words if spec.kind == "names" else " ".join(words)


def backend_difference(tok: Tokenizer, inputs: list[Any]) -> str | None:
    """How the backend differs from ``tok`` on the inputs, put in upstream's form, if it does."""
    backend = tok.backend_tokenizer
    for text in inputs:
        if tok.spec.is_sequence:
            text = tok.encoder.join(tok.tokenize(text))
        ours = tok.encode_flat([text], verbose=False)[0].tolist()
        try:
            theirs = backend.encode(text, is_pretokenized=tok.spec.kind == "names").ids
        except Exception as error:  # tokenizers raises nothing narrower
            return f"for {text!r} it raises {error}"
        if ours != theirs:
            return f"for {text!r} it gives {theirs}, not {ours}"
    return None
