"""Cuts words, which are stretches of clean residues, into a pipeline's subwords."""

from __future__ import annotations

import json
import re
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from tokenizers import Encoding, Tokenizer

import seqtok
from seqtok import Ragged
from seqtok.compat import encode_batch_fast, load_pipeline

from .recognising import normalizers, replacements

if TYPE_CHECKING:
    from .._bpe import Bpe

_SPLITS_NO_LETTERS = (None, "Whitespace", "WhitespaceSplit")


class Words:
    """``letters`` are those that a word may hold, apart from one that is unknown."""

    def __init__(self, spec: seqtok.Spec, letters: str) -> None:
        if not spec.pipeline:
            raise seqtok.PluginError(f"subwords needs a pipeline in the Spec of {spec.name}.")
        self._spec, self._unk = spec, spec.id_of("unk")
        self._line_length = spec.options.get("line_length")
        self._settings = json.loads(spec.pipeline)
        self._is_plain = not self._line_length and _leaves_alone(self._settings, letters)
        self.loses_words = self._settings["model"]["type"] == "WordPiece"
        """Whether one unknown letter makes a whole word unknown."""
        self._fuses = self._settings["model"].get("fuse_unk", True)
        writes_bytes = self._settings["model"].get("byte_fallback")
        self.is_exact = self._is_plain and not (self._fuses or writes_bytes)
        """Whether its tokens are sure to cover every letter once."""

    @cached_property
    def _library(self) -> Tokenizer:
        unneeded = ["truncation", "padding", "post_processor"]
        unneeded += ["normalizer", "pre_tokenizer"] * self._is_plain
        return load_pipeline(json.dumps(self._settings | dict.fromkeys(unneeded)))

    @cached_property
    def _bpe(self) -> Bpe | None:
        from .._bpe import Bpe

        return Bpe.of(self._settings["model"]) if self._is_plain else None

    @cached_property
    def runs(self) -> re.Pattern[bytes] | None:
        """Matches whatever gives one of the spec's unsized tokens."""
        found = replacements(self._settings)
        forms = [f"{found[token]}|{re.escape(token)}" for token in self._spec.unsized]
        return re.compile("|".join(forms).encode()) if forms else None

    def __call__(self, words: Ragged) -> Ragged:
        """The ids of rows of ASCII."""
        rows = self._bpe.encode(words) if self._bpe else None
        if rows is not None:
            return rows
        text, edges = words.ids.tobytes().decode(), words.offsets.tolist()
        texts = [self._in_lines(text[start:end]) for start, end in pairwise(edges)]
        lists = [found.ids for found in encode_batch_fast(self._library)(texts, False, False)]
        if self._fuses:
            lists = list(map(self._unfused, texts, lists))
        ids = np.fromiter(chain.from_iterable(lists), self._spec.dtype)
        return Ragged.from_lengths(ids, np.fromiter(map(len, lists), np.int64))

    def one(self, word: str) -> list[int]:
        """The ids of a word with no unknown letter."""
        ids: list[int] = self._library.encode(self._in_lines(word), add_special_tokens=False).ids
        return ids

    def _in_lines(self, word: str) -> str:
        if not (size := self._line_length):
            return word
        return "\n".join([word[at : at + size] for at in range(0, len(word), size)])

    def _unfused(self, text: str, ids: list[int]) -> list[int]:
        """``ids``, with an unknown token for each letter where the pipeline gives one for a run."""
        if self._unk not in ids or self.loses_words:
            return ids
        found: Encoding = self._library.encode(text, add_special_tokens=False)
        sizes = (end - start for start, end in found.offsets)
        repeats = [size if i == self._unk else 1 for i, size in zip(found.ids, sizes, strict=True)]
        return np.repeat(found.ids, repeats).tolist()  # type: ignore[no-any-return]


def _leaves_alone(settings: dict[str, Any], letters: str) -> bool:
    """Whether a word of these letters reaches the pipeline's model whole, and as it is."""

    def replaces_others(step: dict[str, Any]) -> bool:
        pattern = step.get("pattern", {})
        other = pattern.get("String")
        return pattern.get("Regex") == r"\s+" or bool(other and other.islower() != is_lower)

    is_lower, splitter = letters.islower(), (settings.get("pre_tokenizer") or {}).get("type")
    in_one_case = letters.isalpha() and (is_lower or letters.isupper())
    is_whole = splitter in _SPLITS_NO_LETTERS
    return in_one_case and is_whole and all(map(replaces_others, normalizers(settings)))
