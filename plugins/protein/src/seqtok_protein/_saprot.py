"""SaProt, whose token for a residue is its amino acid and its Foldseek 3Di state."""

from __future__ import annotations

import string
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import seqtok

from ._structure import StructureMethods

_AMINO_ACIDS, _STATES = "ACDEFGHIKLMNPQRSTVWY#", "pynwrqhgdlvtmfsaeikc#"
_SPECIALS = {role: f"<{role}>" for role in ("cls", "pad", "eos", "unk", "mask")}

# Text is first read a character at a time. The codes are ordered so that a range is a class.
_OTHER = "\uffff"  # a residue that SaProt lacks. It is written as no text is.
_LETTERS = (*_AMINO_ACIDS[:-1], _OTHER, "#", *string.ascii_lowercase, *_SPECIALS.values())
_HASH, _FIRST_SPECIAL = _LETTERS.index("#"), len(_LETTERS) - len(_SPECIALS)
_ALONE = len(_LETTERS)  # stands in for the second half of a character that has none
_NOT_HALVES = bytes([*range(_HASH), *range(_FIRST_SPECIAL, _ALONE)])
_INVALID = 0xFFFF


@seqtok.hookimpl
def seqtok_spec() -> seqtok.Spec:
    pairs = [amino_acid + state for amino_acid in _AMINO_ACIDS for state in _STATES]
    return seqtok.Spec(
        name="saprot",
        tokens=(*_SPECIALS.values(), *pairs),
        specials=_SPECIALS,
        masks={pair: "#" + pair[1] for pair in pairs} | {"<unk>": "##"},  # the state stays
        fold_case=False,
        unknown_as="X#",
        template="<cls> $A <eos>",
        pair_hint="To give a protein its 3Di string, pass structure=.",
        max_length=1024,
    )


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    return PairEncoder(spec)


@seqtok.hookimpl
def seqtok_methods() -> type:
    return StructureMethods


class PairEncoder(seqtok.Encoder):
    """Reads a text with no ``#`` and no lower case as a plain protein, and any other in pairs."""

    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        specials = {"unk": _OTHER, "mask": "<mask>"}
        self._letters = seqtok.Table(
            seqtok.Spec(
                name=spec.name,
                tokens=_LETTERS,
                specials=specials,
                spellings={"<unk>": "<unk>"},  # it is a residue, so a * before it is no stop
                fold_case=False,
                invalid=spec.invalid,
            )
        )

    @cached_property
    def _ids(self) -> Any:
        """The id for ``[second code, first code]``: the order of two bytes read as one number."""
        import numpy as np

        vocab = self.spec.vocab
        ids = np.full((256, 256), _INVALID, np.uint16)
        for i, first in enumerate(_LETTERS[: _HASH + 1]):
            for j in range(_HASH, _FIRST_SPECIAL):
                ids[j, i] = vocab.get(first + _LETTERS[j], vocab["<unk>"])
        ids[_ALONE] = ids[_HASH]
        ids[_ALONE, _FIRST_SPECIAL:_ALONE] = [vocab[token] for token in _SPECIALS.values()]
        return ids

    def _alone(self, letters: seqtok.Ragged) -> Any:
        """For each character, whether it is a token by itself."""
        codes = letters.ids
        special = codes >= _FIRST_SPECIAL
        paired = seqtok.Ragged.from_lengths((codes >= _HASH) ^ special, letters.lengths).sums() > 0
        return special if paired.all() else special | (~paired).repeat(letters.lengths)

    @cached_property
    def _id_lists(self) -> tuple[list[int], dict[tuple[int, int], int]]:
        """`_ids` for one short text: of a code by itself, and of each pair that has an id."""
        seconds, firsts = (self._ids[:_ALONE] != _INVALID).nonzero()
        pairs = zip(firsts.tolist(), seconds.tolist(), strict=True)
        return self._ids[_ALONE].tolist(), dict(
            zip(pairs, self._ids[seconds, firsts].tolist(), strict=True)
        )

    def one(self, text: str) -> list[int] | None:
        codes, (alone, paired) = self._letters.one(text), self._id_lists
        if not codes.translate(None, _NOT_HALVES):
            return [alone[code] for code in codes]
        ids = [*map(paired.get, zip(codes[::2], codes[1::2], strict=False))]
        return None if len(codes) % 2 or None in ids else ids  # type: ignore[return-value]

    def __call__(self, batch: Sequence[str]) -> seqtok.Ragged:
        import numpy as np

        letters = self._letters(batch)
        if letters.highest() < _HASH - 1:  # plain, standard residues: evenly spaced ids
            ids = np.multiply(letters.ids, len(_STATES), dtype=np.uint16)
            ids += self.spec.vocab["A#"]
            return letters.with_ids(ids)
        codes, lengths, alone = letters.ids, letters.lengths, self._alone(letters)
        if alone.any():
            codes = np.insert(codes, alone.nonzero()[0] + 1, _ALONE)
            lengths = lengths + seqtok.Ragged.from_lengths(alone, lengths).sums()
        odd = (lengths & 1).nonzero()[0]
        even = lengths[: odd[0] + 1].sum() - 1 if len(odd) else len(codes)
        ids = self._ids.take(codes[:even].view("<u2"))
        if len(odd) or ids.max(initial=0) == _INVALID:
            at = 2 * int(np.append(ids == _INVALID, True).argmax())
            raise self._unpaired(batch, letters, at - int((codes[:at] == _ALONE).sum()))
        return seqtok.Ragged.from_lengths(ids, lengths // 2)

    def _unpaired(self, batch: Sequence[str], letters: seqtok.Ragged, at: int) -> Exception:
        index = int(letters.row_of(at))
        start = int(self._letters.spans(batch)[0][at])
        symbol = batch[index][start : start + 2]
        return seqtok.InvalidInputError(
            f"{symbol!r} is not an upper-case amino acid and then a lower-case 3Di state or '#'. "
            "Write a plain protein in upper case, or give every residue both halves.",
            index=index,
            position=start + 1,
            symbol=symbol,
        )

    def spans(self, batch: Sequence[str]) -> tuple[Any, Any]:
        starts, ends = self._letters.spans(batch)
        alone = self._alone(self._letters(batch))
        first_half = ~alone & ((~alone).cumsum() % 2 == 1)
        return starts[alone | first_half], ends[~first_half]

    def backend(self) -> Any:
        from tokenizers import Regex, pre_tokenizers

        backend = super().backend()
        backend.pre_tokenizer = pre_tokenizers.Split(Regex("[A-Z#][a-z#]|."), "isolated")
        return backend
