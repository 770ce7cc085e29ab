"""Reads a model's merges, and numbers its tokens in the order in which they are made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

NOTHING, BREAK, UNKNOWN, FIRST_LETTER = range(4)
"""No token; the end of a row; a letter outside the vocabulary. Letters follow, then merges."""

MOST_TOKENS = 5120  # The table of pairs takes two bytes a pair: 50 MiB at this size.
LONGEST_TOKEN = 256  # Every lane reads this far beyond its end.
_UNCOVERED_OPTIONS = (
    "dropout",
    "continuing_subword_prefix",
    "end_of_word_suffix",
    "fuse_unk",
    "byte_fallback",
    "ignore_merges",
)


@dataclass(frozen=True)
class Merges:
    """Tokens by our own numbers. A merged token's number is also the time of its merge.

    Texts and spellings are in *codes*: one byte a letter, the number of that letter's token.
    """

    codes: bytes
    """The code of each of the 256 bytes."""
    spellings: list[bytes]
    parts: dict[int, tuple[int, int]]
    """The left and right part of each merged token, in order."""
    ids: list[int]
    """The model's id for each token."""


def read_merges(model: Mapping[str, Any]) -> Merges | None:
    """None unless the model is plain BPE, small, and makes each token once and before its use."""
    if not _is_small_plain_bpe(model):
        return None
    vocab, unknown = model["vocab"], model["unk_token"]
    letters = [token for token in vocab if len(token) == 1 and token.isascii()]
    numbers = {letter: number for number, letter in enumerate(letters, FIRST_LETTER)}
    codes = bytes(numbers.get(chr(byte), UNKNOWN) for byte in range(256))
    spellings = [b"", *(bytes([code]) for code in range(BREAK, FIRST_LETTER + len(letters)))]
    parts = {}
    for merge in model["merges"]:
        pair = merge.split(" ") if isinstance(merge, str) else merge
        if len(pair) != 2 or unknown in pair:
            return None
        left, right = pair
        token = left + right
        in_order = left in numbers and right in numbers and token not in numbers
        if not in_order or token not in vocab or len(token) > LONGEST_TOKEN:
            return None
        numbers[token] = len(spellings)
        parts[numbers[token]] = numbers[left], numbers[right]
        spellings.append(spellings[numbers[left]] + spellings[numbers[right]])
    ids = [vocab[unknown]] * FIRST_LETTER + [vocab[token] for token in numbers]
    return Merges(codes, spellings, parts, ids)


def _is_small_plain_bpe(model: Mapping[str, Any]) -> bool:
    if model.get("type", "BPE") != "BPE" or "merges" not in model:
        return False
    vocab = model["vocab"]
    return (
        not any(map(model.get, _UNCOVERED_OPTIONS))
        and len(vocab) <= MOST_TOKENS
        and model.get("unk_token") in vocab
        and len(set(vocab.values())) == len(vocab)
        and max(vocab.values()) < 1 << 16
    )
