"""Tells a subword vocabulary of residues from one of words, by what its tokens spell."""

from __future__ import annotations

import re
import string
from collections.abc import Mapping, Set
from typing import Any

import seqtok

_MODELS = ("BPE", "Unigram", "WordPiece")
_WORD_STARTS = "\u2581\u0120"  # as Metaspace and ByteLevel write a space
_LINE_ENDS = set("\n\r\u010a\u010d")  # likewise plain, and at byte level
_MARKS = "-.*"


def spec_of(source: seqtok.Source) -> seqtok.Spec | None:
    """The spec of a source whose tokens are residues, one or several."""
    model = source.pipeline.get("model", {})
    if model.get("type") not in _MODELS:
        return None
    plain = set(source.tokens) - set(source.special_tokens) - _added(source)
    spelt = {t: _spelling(t, model) for t in plain if not re.fullmatch(seqtok.BRACKETED, t)}
    singles = {text for text in spelt.values() if len(text) == 1} - _LINE_ENDS
    longer = [text for text in spelt.values() if len(text) > 1 and _LINE_ENDS.isdisjoint(text)]
    kind = _kind_of(longer)
    only_residues = singles <= {*string.ascii_letters, *_MARKS} or is_byte_level(singles)
    if kind is None or not singles or not only_residues:
        return None
    if not model.get("merges") and _are_all_kmers(longer):  # which the add-on kmers takes
        return None
    letters = "".join(longer)
    return describe(
        source,
        name="subwords",
        kind=kind,
        spellings={token: text for token, text in spelt.items() if text != token},
        fold_case=letters.isupper() or letters.islower(),
    )


def is_byte_level(singles: Set[str]) -> bool:
    """Whether a vocabulary has every letter and digit, whatever it was trained on."""
    return set(string.digits + string.ascii_letters) <= singles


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
    return inner.removesuffix(model.get("end_of_word_suffix") or "").lstrip(_WORD_STARTS)


def _are_all_kmers(longer: list[str]) -> bool:
    k = len(longer[0])
    return len(longer) == 4**k and all(len(text) == k for text in longer)


def _kind_of(subwords: list[str]) -> str | None:
    """Words are spelt with amino acids too, but are full of the letters that proteins lack."""
    letters = "".join(subwords).upper()
    used = set(letters) - set(_MARKS)
    if set("ACG") <= used <= {*seqtok.NUCLEOTIDE_CODES, "X"}:
        return "rna" if "U" in used and "T" not in used else "dna"
    rare = sum(map(letters.count, "BJOU"))
    is_protein = len(used) >= 12 and 50 * rare <= len(letters)
    return "protein" if is_protein and used <= set(string.ascii_uppercase) else None
