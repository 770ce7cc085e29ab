"""`Table`: the encoder for one-letter alphabets.

NumPy is imported inside the methods, so a program that encodes single strings never loads it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ._alphabet import BAD, FIRST_FLAG, GAP, MORE, Alphabet
from ._encoder import Encoder

if TYPE_CHECKING:
    from ._ragged import Array, Ragged
    from ._texts import Texts


class Table(Encoder):
    """Encodes by looking up each byte. Only text that holds a flagged byte needs more."""

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(self.spec)

    def one(self, text: str) -> bytes:
        alphabet = self.alphabet
        raw = alphabet.narrow(text)
        codes = alphabet.read(raw, False)
        if BAD in codes:
            raise alphabet.refusal(text, alphabet.read(raw).index(BAD))
        return alphabet.squeeze(codes)

    def __call__(self, batch: Sequence[str]) -> Ragged:
        texts, alphabet = _packed(batch), self.alphabet
        rows = texts.translate(alphabet.table, self.one)
        if texts.filler != alphabet.filler or texts.filler == "\n":
            rows.fill_room(0)
        worst = rows.highest()
        if worst < FIRST_FLAG:
            return rows
        if worst < BAD and (trimmed := _without_last_flags(rows)):
            return trimmed
        del rows
        import numpy as np

        from ._ragged import Ragged

        room = texts.room or 1
        data = np.frombuffer(bytearray(alphabet.squeeze(self._read(texts, room, False))), np.uint8)
        gaps = (data == GAP).nonzero()[0][::room]
        starts = gaps[:-1] + room
        return Ragged.view(data, starts, gaps[1:] - starts, room, tight=True)

    def _read(self, texts: Texts, room: int, in_place: bool = True) -> bytes:
        """The code of every character, with ``room`` `GAP` codes around each row."""
        from ._ragged import Ragged, lengths_of, spaced

        if texts.isascii():
            rows = texts.translate(bytes(range(256)))
            rows = rows if rows.room else Ragged.concatenate([rows], room=room)
            rows.fill_room(GAP)
            raw, starts = rows.data.tobytes(), rows.starts
            del rows
        else:
            narrowed = [self.alphabet.narrow(text) for text in texts]
            raw = bytes([GAP] * room).join([b"", *narrowed, b""])
            starts = spaced(lengths_of(narrowed), room)[0]
        codes = self.alphabet.read(raw, in_place)
        if BAD in codes:
            at = self.alphabet.read(raw).index(BAD)
            index = int(starts.searchsorted(at, "right")) - 1
            raise self.alphabet.refusal(texts[index], at - int(starts[index]), index)
        return codes

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        import numpy as np

        texts = _packed(batch)
        codes = np.frombuffer(self._read(texts, texts.room or 1), np.uint8)
        # A token ends where the next code that is not `MORE` stands.
        places = (codes != MORE).nonzero()[0]
        codes = codes[places]
        origins = np.maximum.accumulate((codes == GAP) * places) + 1
        kept = (codes < FIRST_FLAG).nonzero()[0]
        origins = origins[kept]
        return places[kept] - origins, places[1:][kept] - origins


def _packed(batch: Sequence[str]) -> Texts:
    if hasattr(batch, "filler"):
        return batch  # type: ignore[return-value]
    from ._texts import Texts

    return Texts.of(batch)


def _without_last_flags(rows: Ragged) -> Ragged | None:
    """Rows less a last ``*`` or line end, if that was all that kept them from being ids."""
    data, last = rows.data, rows.starts + rows.lengths - 1
    flagged = (data[last] >= FIRST_FLAG) & (rows.lengths > 0)
    data[last[flagged]] = 0
    if rows.highest() >= FIRST_FLAG:
        return None
    return rows.view(data, rows.starts, rows.lengths - flagged, rows.room, tight=len(rows) == 1)
