"""ProGen3, which reads a protein from either end: 1 marks the N terminus, and 2 the C terminus."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import seqtok

_PAD = 0
_SPECIALS = ("<pad>", "<bos>", "<eos>", "<bos_glm>", "<eos_span>", "<mask>")
_TOKEN_OR_TERMINAL = re.compile(r"<\w+>|([12])")


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    backwards = seqtok.flag(options, "already_reversed", False)
    spans = (f"<span_{number}>" for number in range(100))
    return seqtok.Spec(
        name="progen3",
        tokens=(*_SPECIALS, "1", "2", *string.ascii_uppercase, *spans),
        specials={role: f"<{role}>" for role in ("pad", "bos", "eos", "mask")},
        template="<bos> 2 $A 1 <eos>" if backwards else "<bos> 1 $A 2 <eos>",
        max_length=65536,
        attention_mask=False,
        options={"already_reversed": backwards},
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "already_reversed": "The text runs from the C terminus, so 2 comes first.",
    }


@seqtok.hookimpl
def seqtok_preprocessor() -> seqtok.Preprocessor:
    return _refuse_terminals


@seqtok.hookimpl
def seqtok_outputs() -> Callable[[seqtok.Batch], seqtok.Batch]:
    return _add_positions


def _refuse_terminals(texts: Sequence[str]) -> Sequence[str]:
    for index, text in enumerate(texts):
        if "1" not in text and "2" not in text:
            continue
        for found in _TOKEN_OR_TERMINAL.finditer(text):
            if found[1]:
                raise seqtok.InvalidInputError(
                    "progen3 adds the digits 1 and 2, and this text has its own. Remove them. "
                    "If it runs from 2 to 1, also pass already_reversed=True.",
                    index=index,
                    position=found.start() + 1,
                    symbol=found[1],
                )
    return texts


def _add_positions(batch: seqtok.Batch) -> seqtok.Batch:
    """Each row is one sequence, numbered from 0. Padding is 0 in both fields."""
    ids = batch["input_ids"]
    if isinstance(ids, list):
        batch["position_ids"] = list(map(_positions, ids))
        batch["sequence_ids"] = [[0] * len(row) for row in ids]
    else:
        is_token = ids != _PAD
        batch["position_ids"] = (is_token.cumsum(1) - 1) * is_token
        batch["sequence_ids"] = ids * 0
    return batch


def _positions(row: list[int]) -> list[int]:
    if _PAD not in row:
        return list(range(len(row)))
    numbers = iter(range(len(row)))
    return [0 if i == _PAD else next(numbers) for i in row]
