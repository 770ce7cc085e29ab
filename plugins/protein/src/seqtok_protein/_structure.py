"""Gives SaProt a protein and its 3Di string apart."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import seqtok

_RESIDUE = re.compile(r"<\w+>|\S")
_Tokenizer = seqtok.Tokenizer if TYPE_CHECKING else object


def interleave(protein: str, structure: str) -> str:
    """SaProt's text for a protein and its 3Di string: ``"MK"`` and ``"dv"`` give ``"MdKv"``.

    A ``<mask>`` hides the amino acid alone, as in training: it becomes ``#`` and the state.
    """
    seqtok.sequences.check_proteins([protein])
    residues = _RESIDUE.findall(protein.rstrip().removesuffix("*").upper())
    states = "".join(structure.split()).lower()
    if len(residues) != len(states):
        raise seqtok.InvalidInputError(
            f"the protein has {len(residues)} residues and its structure has {len(states)} states."
        )
    halves = zip(("#" if r == "<MASK>" else r for r in residues), states, strict=True)
    return "".join(r + state if len(r) == 1 else r.lower() for r, state in halves)


def _with_structure(text: Any, options: dict[str, Any]) -> Any:
    structure = options.pop("structure", None)
    if structure is None:
        return text
    if options.get("return_offsets_mapping"):
        raise seqtok.OptionError("For offsets, pass the text that seqtok_protein.interleave gives.")
    if isinstance(text, str) and isinstance(structure, str):
        return interleave(text, structure)
    texts, structures, joined = list(text), list(structure), []
    if isinstance(text, str) or isinstance(structure, str) or len(texts) != len(structures):
        raise seqtok.InvalidInputError("Pass one structure for each protein.")
    for index, both in enumerate(zip(texts, structures, strict=True)):
        try:
            if not all(isinstance(half, str) for half in both):
                raise seqtok.InvalidInputError("a protein and its structure must both be str.")
            joined.append(interleave(*both))
        except seqtok.InvalidInputError as error:
            error.index = index
            raise
    return joined


class StructureMethods(_Tokenizer):  # type: ignore[misc,valid-type]
    """Adds ``structure=``, a 3Di string for each protein, to every way of encoding."""

    def __call__(self, text: Any = None, *args: Any, **options: Any) -> Any:
        return super().__call__(_with_structure(text, options), *args, **options)

    def encode(self, text: Any, *args: Any, **options: Any) -> Any:
        return super().encode(_with_structure(text, options), *args, **options)

    def encode_flat(self, text: Any, *args: Any, **options: Any) -> Any:
        return super().encode_flat(_with_structure(text, options), *args, **options)

    def tokenize(self, text: Any, *args: Any, **options: Any) -> Any:
        return super().tokenize(_with_structure(text, options), *args, **options)
