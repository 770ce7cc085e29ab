"""Trains a vocabulary on free text or on sequences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import seqtok

from ._material import material_of

RECIPES = ("bert", "bpe", "unigram")


def train(
    files_or_texts: Any, recipe: str | None = None, vocab_size: int = 30522
) -> seqtok.Tokenizer:
    """A tokenizer trained on a path, several paths, or any iterable of strings.

    Free text gives a ``text`` tokenizer, by default with the recipe ``bert``. Sequences give one
    of ``subwords``, by default with ``bpe``.
    """
    from ._recipes import SPECIALS

    if recipe not in (None, *RECIPES):
        raise seqtok.OptionError(f"recipe must be one of {RECIPES}, not {recipe!r}.")
    if type(vocab_size) is not int or not len(SPECIALS) < vocab_size <= 1 << 24:
        raise seqtok.OptionError(f"vocab_size must be from 6 to {1 << 24}, not {vocab_size!r}.")
    texts, are_sequences = material_of(files_or_texts)
    if not are_sequences:
        return seqtok.get("text", source=_trained(texts, recipe or "bert", "", vocab_size))
    if "subwords" not in seqtok.addons():
        raise seqtok.SeqtokError("To train on sequences, install seqtok-subword.")
    from ._sequences import sample_of, spec_of

    sample = sample_of(texts)
    backend = _trained(sample.pieces, recipe or "bpe", sample.alphabet, vocab_size)
    return seqtok.convert(spec_of(backend, sample.kind))


def _trained(texts: Iterable[Any], recipe: str, alphabet: str, vocab_size: int) -> Any:
    """``alphabet`` is the residues that must be tokens, and is empty for free text."""
    from ._recipes import add_template, untrained

    backend, trainer = untrained(recipe, alphabet, vocab_size)
    failures: list[Exception] = []

    def guarded() -> Iterator[str]:  # an error raised inside the trainer would lose its type
        try:
            for index, text in enumerate(texts):
                if not isinstance(text, str):
                    raise seqtok.InvalidInputError(f"{text!r:.60} is not text.", index=index)
                yield text
        except Exception as error:
            failures.append(error)

    try:
        backend.train_from_iterator(guarded(), trainer)
    except Exception as error:  # tokenizers raises nothing narrower
        failures.append(seqtok.InvalidInputError(f"Training failed: {error}"))
    if failures:
        raise failures[0]
    return add_template(backend)
