"""`Table`: the encoder for one-letter alphabets.

NumPy is imported inside the methods, so a program that encodes single strings never loads it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ._alphabet import BAD, DROP, FIRST_FLAG, GAP, MORE, STOP, Alphabet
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
        codes = alphabet.read(alphabet.narrow(text))
        if BAD in codes:
            raise alphabet.refusal(text, codes.index(BAD))
        return alphabet.squeeze(codes)

    def __call__(self, batch: Sequence[str]) -> Ragged:
        texts = _packed(batch)
        rows = texts.translate(self.alphabet.table)
        rows.fill_room(0)
        if _all_ids(rows.data) or _all_ids((rows := self._settle_ends(texts, rows)).data):
            return rows
        del rows
        import numpy as np

        from ._ragged import Ragged

        room = texts.room or 1
        data = np.frombuffer(bytearray(self.alphabet.squeeze(self._read(texts, room))), np.uint8)
        gaps = (data == GAP).nonzero()[0][::room]
        starts = gaps[:-1] + room
        return Ragged.view(data, starts, gaps[1:] - starts, room, tight=True)

    def _settle_ends(self, texts: Texts, rows: Ragged) -> Ragged:
        """Deal with a first marker and a last ``*``, often all there is, by moving rows' ends."""
        data, starts, lengths = rows.data, rows.starts, rows.lengths
        last = starts + lengths - 1
        stopped = (data[last] == STOP) & (lengths > 0)
        data[last[stopped]] = 0
        lengths = lengths - stopped
        if self.spec.markers:
            raw = texts.as_bytes().data
            for marker in self.spec.markers:
                found = (rows.lengths >= len(marker)).nonzero()[0]
                for i, byte in enumerate(marker.encode()):
                    found = found[raw[rows.starts[found] + i] == byte]
                for i in range(len(marker)):
                    data[rows.starts[found] + i] = self.spec.vocab[marker]
                starts = starts.copy()
                starts[found] += len(marker) - 1
                lengths[found] -= len(marker) - 1
        return rows.view(data, starts, lengths, rows.room, tight=len(rows) == 1)

    def _read(self, texts: Texts, room: int) -> bytes:
        """The code of every character, with ``room`` `GAP` codes around each row."""
        import numpy as np

        from ._ragged import Ragged, lengths_of, spaced

        if texts.isascii():
            rows = texts.translate(bytes(range(256)))
            rows = rows if rows.room else Ragged.concatenate([rows], room=room)
            rows.fill_room(GAP)
            raw, starts = rows.data.tobytes(), rows.starts
        else:
            narrowed = [self.alphabet.narrow(text) for text in texts]
            raw = bytes([GAP] * room).join([b"", *narrowed, b""])
            starts = spaced(lengths_of(narrowed), room)[0]
        codes = self.alphabet.read(raw)
        if (at := codes.find(BAD)) >= 0:
            index = int(np.searchsorted(starts, at, "right")) - 1
            raise self.alphabet.refusal(texts[index], at - int(starts[index]), index)
        return codes

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        import numpy as np

        texts = _packed(batch)
        codes = np.frombuffer(self._read(texts, texts.room or 1), np.uint8)
        places = (codes != MORE).nonzero()[0]
        codes = codes[places]
        origins = np.maximum.accumulate(np.where(codes == GAP, places + 1, 0))
        kept = ((codes != GAP) & (codes != DROP)).nonzero()[0]
        return places[kept] - origins[kept], places[kept + 1] - origins[kept]


def _packed(batch: Sequence[str]) -> Texts:
    if hasattr(batch, "buffer"):
        return batch  # type: ignore[return-value]
    from ._texts import Texts

    return Texts.of(batch)


def _all_ids(codes: Array) -> bool:
    return not len(codes) or bool(codes.item(codes.argmax()) < FIRST_FLAG)
