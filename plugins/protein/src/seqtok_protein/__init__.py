"""ProtBert, ProtT5, ProstT5, SaProt, ProGen2, ProGen3, AntiBERTy and AbLang2."""

from ._structure import interleave

__all__ = ["interleave"]
