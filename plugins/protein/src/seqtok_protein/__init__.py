"""ProtBert, ProtT5, SaProt and ProGen2."""

from ._saprot import interleave

__all__ = ["interleave"]
