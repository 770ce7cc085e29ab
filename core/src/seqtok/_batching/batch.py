"""`Batch`: what a call returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias

from .._errors import OptionError

if TYPE_CHECKING:
    from typing_extensions import TypeVar  # for its default, which type checkers alone need

    from .._arrays.ragged import Ragged

    Field = TypeVar("Field", default=Any)
else:
    from typing import TypeVar

    Field = TypeVar("Field")

IGNORED = -100
"""The label of a position that no loss is computed for."""


class Batch(dict[str, Any], Generic[Field]):
    """A dict of model inputs, whose keys are also attributes."""

    input_ids: Field
    attention_mask: Field
    labels: Field

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """As ``Tensor.to``, in place. Only floating fields change type: ids would be rounded."""
        for key, value in self.items():
            if hasattr(value, "detach"):
                target = value.new_empty(0).float().to(*args, **kwargs)
                if not target.is_floating_point():
                    raise OptionError(f"Only a batch's floats change type, not to {target.dtype}.")
                if value.is_floating_point():
                    self[key] = value.to(*args, **kwargs)
                else:
                    self[key] = value.to(
                        target.device, non_blocking=bool(kwargs.get("non_blocking"))
                    )
        return self


Outputs: TypeAlias = Callable[[Batch], Batch]
Labeller: TypeAlias = Callable[["Ragged", int], Any]
"""From rows of ids with no template, and which half of a pair they are, to one label an id."""
