"""The attention mask's two forms: 1 and 0, or the 0 and -inf that some models add to scores."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._arrays.runs import Array, steps
from .._errors import InvalidInputError
from .._spec import Spec


class MaskForm(NamedTuple):
    """The values for a position that the model attends to, and for one that it ignores."""

    attend: float
    ignore: float
    dtype: str
    narrow: str
    """The smallest type that holds both."""

    def edges(self, lengths: Array, width: int, left: bool) -> tuple[Array, float, float]:
        """The column at which each padded row's mask changes, and its values before and after."""
        if left:
            return width - lengths, self.ignore, self.attend
        return lengths, self.attend, self.ignore

    def matrix(self, lengths: Array, width: int, left: bool, narrow: bool = False) -> Array:
        edges, before, after = self.edges(lengths, width, left)
        return steps(edges, width, before, after, self.narrow if narrow else self.dtype)

    def convert(self, mask: Any) -> Any:
        """A 1/0 array or tensor in this form. Lists are always 1/0."""
        if self is PLAIN or isinstance(mask, list):
            return mask
        if isinstance(mask, np.ndarray):
            return np.where(mask, self.attend, self.ignore).astype(self.dtype)
        return mask.float().log()


PLAIN = MaskForm(1, 0, "int64", "uint8")
ADDITIVE = MaskForm(0, -np.inf, "float32", "float32")


def form_of(spec: Spec) -> MaskForm:
    return ADDITIVE if spec.additive_mask else PLAIN


def attended(values: Array) -> Array:
    """Where a caller's mask attends. Its values tell its form, whatever form the model takes."""
    positive, negative = (values > 0).any(), (values < 0).any()
    if positive and negative:
        raise InvalidInputError("attention_mask mixes two forms: 1 and 0, and 0 and -inf.")
    is_additive = negative or (values.dtype.kind == "f" and not positive)
    return values == 0 if is_additive else values != 0  # type: ignore[no-any-return]
