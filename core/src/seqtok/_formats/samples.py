"""Makes up valid inputs for any tokenizer, and compares it with its backend on them."""

from __future__ import annotations

from random import Random
from string import ascii_letters
from typing import TYPE_CHECKING, Any

from .._spec import Spec

if TYPE_CHECKING:
    from .._encoding.engine import Engine


def sample(spec: Spec, count: int, rng: Random) -> Any:
    """An input of ``count`` tokens' worth of residues or names."""
    own = spec.tokens[: len(spec.tokens) - spec.added]
    ordinary = [token for token in own if token not in spec.structural]
    full = [spec.spell(token) for token in ordinary if spec.widths[spec.vocab[token]] == spec.k]
    pool = [text for text in full if text[0] in ascii_letters] or list(map(spec.spell, ordinary))
    words = rng.choices(pool, k=count)
    if spec.is_sequence:
        return "".join([*spec.markers[:1], *words])
    return words if spec.kind == "names" else " ".join(words)


def backend_difference(engine: Engine, inputs: list[Any]) -> str | None:
    """How the backend differs from ours on the inputs, put in upstream's form, if it does."""
    spec, backend = engine.spec, engine.encoder.backend()
    for text in inputs:
        ids = engine.encode([text]).tolist()[0]
        if spec.is_sequence:
            text = engine.encoder.join([spec.tokens[i] for i in ids])
            ids = engine.encode([text]).tolist()[0]
        else:
            text = engine.prepare([text])[0]
        ours = [*spec.single.head, *ids, *spec.single.tail]
        try:
            theirs = backend.encode(text, is_pretokenized=spec.kind == "names").ids
        except Exception as error:  # tokenizers raises nothing narrower
            return f"for {text!r} it raises {error}"
        if ours != theirs:
            return f"for {text!r} it gives {theirs}, not {ours}"
    return None
