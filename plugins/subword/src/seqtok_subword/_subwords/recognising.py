"""Tells a subword vocabulary of residues from one of words, by what its tokens spell."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Any

import seqtok

_MODELS = ("BPE", "Unigram", "WordPiece")
_WORD_START = "\u2581"
_AMINO_ACIDS = set("ACDEFGHIKLMNPQRSTVWY")


def spec_of(source: seqtok.Source) -> seqtok.Spec | None:
    """The spec of a source whose tokens are all residues, and not all of one length."""
    model = source.pipeline.get("model", {})
    if model.get("type") not in _MODELS:
        return None
    plain = set(source.tokens) - set(source.special_tokens) - _added(source)
    spelt = {token: _spelling(token, model) for token in plain}
    lengths = set(map(len, spelt.values())) - {0}
    kind = _kind_of(set("".join(spelt.values())))
    are_kmers = len(lengths) == 2 and len(plain) > 4 ** max(lengths) and not model.get("merges")
    if kind is None or 1 not in lengths or len(lengths) < 2 or (are_kmers and kind != "protein"):
        return None
    letters = {text for text in spelt.values() if len(text) == 1 and text.isalpha()}
    return describe(
        source,
        name="subwords",
        kind=kind,
        spellings={token: text for token, text in spelt.items() if text != token},
        fold_case=not any(letter.swapcase() in letters for letter in letters),
    )


def describe(source: seqtok.Source, **fields: Any) -> seqtok.Spec:
    """The spec of a source that is known to be subwords."""
    assert source.backend is not None
    runs = [token for token in replacements(source.pipeline) if token in source.special_tokens]
    own_size = source.backend.get_vocab_size(with_added_tokens=False)
    later = source.tokens[own_size:]
    usual: dict[str, Any] = {
        "plugins": ["subwords"],
        "pipeline": source.backend.to_str(),
        "extra_specials": [token for token in source.special_tokens if token not in runs],
        "unsized": runs,
        "added": 0 if set(later) <= set(source.special_tokens) else len(later),
    }
    return source.describe(**usual | fields)


def normalizers(pipeline: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The steps of a pipeline's normalizer."""
    normalizer = pipeline.get("normalizer")
    return normalizer.get("normalizers", [normalizer]) if normalizer else []


def replacements(pipeline: Mapping[str, Any]) -> dict[str, str]:
    """What a pipeline writes in place of each regular expression, and that expression."""
    steps = (step for step in normalizers(pipeline) if step["type"] == "Replace")
    return {s["content"]: s["pattern"]["Regex"] for s in steps if "Regex" in s["pattern"]}


def _added(source: seqtok.Source) -> set[str]:
    return {token["content"] for token in source.pipeline.get("added_tokens", ())}


def _spelling(token: str, model: Mapping[str, Any]) -> str:
    inner = token.removeprefix(model.get("continuing_subword_prefix") or "")
    return inner.removesuffix(model.get("end_of_word_suffix") or "").removeprefix(_WORD_START)


def _kind_of(symbols: set[str]) -> str | None:
    """Words in one case have every letter too, but they have digits or punctuation as well."""
    letters = symbols - set("-.*")
    upper = set(map(str.upper, letters))
    if set("ACG") <= upper <= {*seqtok.NUCLEOTIDE_CODES, "X"}:
        return "rna" if "U" in upper and "T" not in upper else "dna"
    return "protein" if _AMINO_ACIDS <= letters <= set(string.ascii_uppercase) else None
