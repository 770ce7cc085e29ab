"""What the checks share. A check's docstring is its rule, and then what to change."""

from __future__ import annotations

from typing import Any

from .._errors import InvalidInputError
from .._tokenizer import Tokenizer


def same(found: Any, wanted: Any, text: Any) -> None:
    if found != wanted:
        raise AssertionError(f"for {text!r:.200}, found {found!r:.200} and not {wanted!r:.200}")


def same_rows(found: Any, wanted: Any, inputs: list[Any], path: str = "") -> None:
    for row, wanted_row, text in zip(found, wanted, inputs, strict=True):
        same(row, wanted_row, f"{text} {path}" if path else text)


def ids_of(tok: Tokenizer, text: Any, **options: Any) -> list[int]:
    """The core's ``encode``, whatever defaults a mixin gives it."""
    return Tokenizer.encode(tok, text, verbose=False, **options)  # type: ignore[no-any-return]


def body_of(tok: Tokenizer, text: Any) -> list[int] | None:
    """The ids without the template, or ``None`` if the text is refused."""
    try:
        return ids_of(tok, text, add_special_tokens=False)
    except InvalidInputError:
        return None
