"""`Collator`: from sequences or a corpus's rows to a padded or a packed batch with labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

import seqtok
from seqtok import IGNORED, InvalidInputError, OptionError, Ragged

from .._tokenizers import AnyTokenizer, as_tokenizer
from .arrays import Array
from .randomness import Stream
from .rows import has_whole_template, ids_of, without_template


class Collator:
    """The base of the collators. `_targets` is what tells them apart."""

    def __init__(
        self,
        tok: AnyTokenizer,
        stream: Stream,
        *,
        max_length: int | None,
        pad_to_multiple_of: int | None,
        padding_side: str | None,
        packed: bool,
        position_start: int | None,
    ) -> None:
        seqtok.require("torch", type(self).__name__)
        self._tok = as_tokenizer(tok)
        spec = self._tok.spec
        if packed and (pad_to_multiple_of or spec.pad_multiple > 1):
            raise OptionError("A packed batch has no padding, so it has no multiple to pad to.")
        if position_start is not None and not packed:
            raise OptionError("position_start needs packed=True.")
        self._stream, self._packed = stream, packed
        self._max_length = max_length and max_length - max_length % spec.pad_multiple
        self._position_start = spec.position_start if position_start is None else position_start
        self._padding: dict[str, Any] = {
            "padding": True,
            "pad_to_multiple_of": pad_to_multiple_of,
            "padding_side": "right" if packed else padding_side or spec.padding_side,
            "return_tensors": "np",
        }
        self._crop_side = "random"
        self._has_more_fields = packed and _gives_more_than_ids(self._tok)

    def set_epoch(self, epoch: int) -> None:
        """Restart the draws from this epoch's own seed, as a resumed run needs."""
        self._stream.restart(epoch)

    def _targets(self, rows: Ragged, rng: np.random.Generator) -> tuple[Ragged, Array]:
        """The rows that the model is shown, and a label for each of their tokens."""
        raise NotImplementedError

    def __call__(self, items: Iterable[Any]) -> seqtok.Batch:
        import torch

        items = [items] if isinstance(items, str) else list(items)
        given = ids_of(self._tok.spec, items)
        rng = self._stream.generator(lambda: self._digest(items, given))
        crop = self._crop(rng)
        rows, labels = self._targets(self._rows(items, given, crop), rng)
        fields: dict[str, Any] = {}
        if not self._packed or self._has_more_fields:
            fields = self._tok.pad({"input_ids": rows}, **self._padding)
            if self._tok.spec.type_ids:
                fields["token_type_ids"] = self._type_ids(items, given, crop)
        batch = (self._as_packed if self._packed else self._as_padded)(fields, rows, labels)
        return seqtok.Batch(
            {k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in batch.items()}
        )

    def _digest(self, items: Sequence[Any], given: Ragged | None) -> int:
        rows = self._tok.encode_flat(items, verbose=False) if given is None else given
        return digest_of(rows.ids)

    def _crop(self, rng: np.random.Generator) -> dict[str, Any]:
        if self._max_length is None:
            return {}
        seed = int(rng.integers(1 << 63)) if self._crop_side == "random" else None
        crop = {"max_length": self._max_length, "truncation_side": self._crop_side, "seed": seed}
        return {"truncation": True, **crop}

    def _rows(self, items: Sequence[Any], given: Ragged | None, crop: dict[str, Any]) -> Ragged:
        """Each item's ids with the template."""
        spec = self._tok.spec
        if given is None:
            return self._tok.encode_flat(items, **crop)
        limit = self._max_length or spec.max_length or given.longest
        if given.longest <= limit and not spec.aligned and has_whole_template(spec, given):
            return given
        return self._tok.collate_flat(without_template(spec, given), **crop)

    def _type_ids(self, items: Sequence[Any], given: Ragged | None, crop: dict[str, Any]) -> Any:
        options = {**self._padding, **crop, "verbose": False}
        if given is None:
            return self._tok(items, **options).token_type_ids
        return self._tok.collate(without_template(self._tok.spec, given), **options).token_type_ids

    def _as_padded(self, fields: dict[str, Any], rows: Ragged, labels: Array) -> dict[str, Any]:
        width, left = fields["input_ids"].shape[1], self._padding["padding_side"] == "left"
        return {
            **fields,
            "labels": rows.with_ids(labels).pad(width, IGNORED, left).astype(np.int64),
        }

    def _as_packed(self, padded: dict[str, Any], rows: Ragged, labels: Array) -> dict[str, Any]:
        if not len(rows.ids):
            raise InvalidInputError("A packed batch needs at least one token.")
        counting = np.arange(rows.longest) + self._position_start
        positions = Ragged.gather(counting, rows.starts * 0, rows.lengths).ids
        edges = np.append(0, rows.offsets[1:][rows.lengths > 0]).astype(np.int32)
        return {
            "input_ids": rows.ids.astype(np.int64)[None],
            **_unpadded(padded, rows),
            "labels": labels.astype(np.int64)[None],
            "position_ids": positions[None],
            "cu_seq_lens_q": edges,
            "cu_seq_lens_k": edges,
            "max_length_q": rows.longest,
            "max_length_k": rows.longest,
        }


def as_labels(ids: Array) -> Array:
    """Ids in a type that holds `IGNORED` too."""
    return ids.astype(np.result_type(ids.dtype, np.int8))


def digest_of(ids: Array) -> int:
    """The same for the same ids, whatever type holds them."""
    return xxh3_64_intdigest(ids.astype(np.uint32).data)


def _gives_more_than_ids(tok: seqtok.Tokenizer) -> bool:
    """Whether its batches have fields besides the ids and the mask."""
    return bool(tok.collate([[]], return_tensors="np").keys() - {"input_ids", "attention_mask"})


def _unpadded(padded: dict[str, Any], rows: Ragged) -> dict[str, Any]:
    """The fields of a batch that is padded on the right, as one row."""
    fields = {key: value for key, value in padded.items() if key != "attention_mask"}
    for key, value in fields.items():
        if np.shape(value)[:2] != padded["input_ids"].shape:
            raise OptionError(f"The field {key!r} is not one value a token, so cannot be packed.")
        fields[key] = value[np.arange(value.shape[1]) < rows.lengths[:, None]][None]
    return fields
