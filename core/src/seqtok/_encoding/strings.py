"""Takes the many things that stand for one input, and gives the input."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Any

from .._errors import InvalidInputError

USE_A_READER = "To encode a file, use seqtok_tools.encode_file."


def unwrapped(value: Any) -> Any:
    """The input that a record, a deck or an Arrow scalar holds. Anything else as it is."""
    if hasattr(value, "__seqtok_input__"):
        return value.__seqtok_input__()
    return value.as_py() if hasattr(value, "as_py") else value


def is_text(value: object) -> bool:
    """Whether this is one string: ``str``, ``bytes``, like Biopython's ``Seq``, or in a record."""
    value = value if isinstance(value, str) else unwrapped(value)
    return isinstance(value, (str, bytearray, PathLike)) or hasattr(type(value), "__bytes__")


def as_text(value: Any, index: int | None = None) -> str:
    value = unwrapped(value)
    if isinstance(value, str):
        return value
    if isinstance(value, PathLike):
        raise InvalidInputError(f"{value!r} is a path, not text. {USE_A_READER}", index=index)
    if is_text(value):
        try:
            return bytes(value).decode(errors="replace")
        except ValueError as error:  # Biopython's, for a record that has only a length or a name
            raise InvalidInputError(f"its sequence is missing ({error}).", index=index) from error
    shown = f"a {type(value).__name__}" if hasattr(value, "__len__") else repr(value)
    problem = f"{shown} is not text. If it is missing, remove the item or fill it in."
    raise InvalidInputError(problem, index=index)


def as_texts(batch: Sequence[Any]) -> list[str]:
    if type(batch) is list and {*map(type, batch)} == {str}:
        return batch
    return [item if type(item) is str else as_text(item, i) for i, item in enumerate(batch)]
