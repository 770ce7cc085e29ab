"""ProtBert, ProtT5, SaProt and ProGen2."""

from ._structure import interleave

__all__ = ["interleave"]
