"""Evo, whose ids are the text's UTF-8 bytes."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import stringzilla as sz

import seqtok

_SAME = bytes(range(256))
_U_AS_T = bytes.maketrans(b"Uu", b"Tt")
_REFUSED = string.digits + ">"
_UNUSUAL = string.whitespace + _REFUSED + "|"
_IS_KEPT = bytes(chr(byte) not in string.whitespace for byte in range(256))
_TAG = re.compile(r"(\|[^|]*\|)")  # which is kept exactly as it is
_SPACE = re.compile(r"[^\S\x1c-\x1f]+")
_KEPT = re.compile(r"(?:\|[^|]*\||[^\s|]+|[\x1c-\x1f|])+")
_REFUSED_OUTSIDE_TAGS = re.compile(rf"\|[^|]*\||([{_REFUSED}])")


@seqtok.hookimpl
def seqtok_spec() -> seqtok.Spec:
    names = [chr(byte) if 32 <= byte < 127 else f"<0x{byte:02X}>" for byte in range(256)]
    letters = _SAME.decode("latin-1")
    return seqtok.Spec(
        name="evo",
        kind="dna",
        tokens=(*names, *(f"<unused_{i}>" for i in range(256, 512))),
        spare=256,
        specials={"bos": names[0], "eos": names[0], "pad": names[1]},
        spellings={n: letter for n, letter in zip(names, letters, strict=True) if n != letter},
        fold_case=False,
    )


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    return ByteEncoder(spec)


def _is_plain(text: Any) -> bool:
    return bool(sz.find_first_of(text, _UNUSUAL) < 0)


def _bytes_of(text: str) -> bytes:
    if text.isascii() and _is_plain(text):
        return text.encode().translate(_U_AS_T)
    if refused := next((m for m in _REFUSED_OUTSIDE_TAGS.finditer(text) if m[1]), None):
        raise seqtok.InvalidInputError(
            f"{refused[1]!r} is not a nucleotide code, and stands outside any |...| tag. "
            "Pass the sequence without its numbering or its FASTA header.",
            position=refused.end(),
            symbol=refused[1],
        )
    seqtok.sequences.check_bases([text])
    parts = _TAG.split(text)
    parts[::2] = [_SPACE.sub("", part).translate(_U_AS_T) for part in parts[::2]]
    return "".join(parts).encode(errors="surrogatepass")


class ByteEncoder(seqtok.Encoder):
    def one(self, text: str) -> bytes:
        return _bytes_of(text)

    def __call__(self, batch: Sequence[str]) -> seqtok.Ragged:
        import numpy as np

        texts = seqtok.Texts.of(batch)
        if texts.isascii() and _is_plain(texts.buffer):
            return texts.translate(_U_AS_T)
        if texts.isascii() and sz.find_first_of(texts.buffer, _REFUSED + "|") < 0:
            seqtok.sequences.check_bases(texts)
            spaced = texts.translate(_U_AS_T)
            is_kept = spaced.with_ids(np.frombuffer(sz.translate(spaced.ids.data, _IS_KEPT), bool))
            kept = bytearray(spaced.ids.data).translate(None, string.whitespace.encode())
            return seqtok.Ragged.from_lengths(np.frombuffer(kept, np.uint8), is_kept.sums())
        rows: list[bytes] = []
        try:
            for text in texts:
                rows.append(_bytes_of(text))
        except seqtok.InvalidInputError as error:
            error.index = len(rows)
            raise
        ids = np.frombuffer(bytearray().join(rows), np.uint8)
        return seqtok.Ragged.from_lengths(ids, np.array([*map(len, rows)], np.int64))

    def spans(self, batch: Sequence[str]) -> tuple[Any, Any]:
        import numpy as np

        rows = []
        for text in batch:
            whole = text.isascii() and _is_plain(text)
            runs = [(0, len(text))] if whole else (match.span() for match in _KEPT.finditer(text))
            for start, end in runs:
                raw = np.frombuffer(text[start:end].encode(errors="surrogatepass"), np.uint8)
                rows.append(start - 1 + (raw >> 6 != 2).cumsum())  # 10xxxxxx continues a character
        starts = np.concatenate([np.empty(0, np.int64), *rows])
        return starts, starts + 1

    def decode(self, rows: seqtok.Ragged, skip_special_tokens: bool) -> list[str]:
        raw = rows.ids.clip(max=255).astype("u1").tobytes()  # a spare id becomes no character
        drop, places = b"\0\1" * skip_special_tokens, pairwise(rows.offsets.tolist())
        return [raw[a:b].translate(None, drop).decode("utf-8", "replace") for a, b in places]

    def decode_one(self, ids: list[Any], skip_special_tokens: bool) -> str | None:
        if {*map(type, ids)} != {int} or min(ids) < 0 or max(ids) > 255:
            return None
        return bytes(ids).translate(None, b"\0\1" * skip_special_tokens).decode("utf-8", "replace")

    def backend(self) -> Any:
        from tokenizers import Regex, Tokenizer, decoders, models, normalizers, processors

        backend = Tokenizer(models.BPE(dict(self.spec.vocab), [], byte_fallback=True))
        outside_tags = r"\G(?:\|[^|]*\||[^{0}])*+\K[{0}]".format
        changes = {r"\s": "", "U": "T", "u": "t"}
        backend.normalizer = normalizers.Sequence(
            [normalizers.Replace(Regex(outside_tags(old)), new) for old, new in changes.items()]
        )
        backend.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
        backend.add_special_tokens(list(self.spec.tokens[:2]))
        if self.spec.single.size:
            used = [(self.spec.tokens[i], i) for i in (0, 1)]
            backend.post_processor = processors.TemplateProcessing(
                self.spec.template, special_tokens=used
            )
        return backend
