"""`Batch`: what a call returns."""

from __future__ import annotations

from typing import Any


class Batch(dict[str, Any]):
    """A dict of model inputs, whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name)

    def to(self, device: Any, *, non_blocking: bool = False) -> Batch:
        """Move the torch tensors to ``device``, in place."""
        for key, value in self.items():
            if hasattr(value, "detach"):
                self[key] = value.to(device, non_blocking=non_blocking)
        return self
