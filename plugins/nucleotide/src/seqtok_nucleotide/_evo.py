"""Evo, whose ids are the text's UTF-8 bytes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import stringzilla as sz

import seqtok

_SAME = bytes(range(256))
_SPACES = " \t\n\r\v\f"
_KEPT = re.compile(r"(?:\|[^|]*\||[^\s|]+|\|)+")  # a |...| tag keeps its spaces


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


def _squeeze(text: str) -> str:
    if text.isascii() and sz.find_first_of(text, _SPACES) < 0:
        return text
    return "".join(_KEPT.findall(text) if "|" in text else text.split())


class ByteEncoder(seqtok.Encoder):
    def one(self, text: str) -> bytes:
        return _squeeze(text).encode(errors="surrogatepass")

    def __call__(self, batch: Sequence[str]) -> seqtok.Ragged:
        texts = seqtok.Texts.of(batch)
        if texts.room or not texts.isascii() or sz.find_first_of(texts.buffer, _SPACES) >= 0:
            texts = seqtok.Texts.of([_squeeze(text) for text in texts])
        return texts.translate(_SAME)

    def spans(self, batch: Sequence[str]) -> tuple[Any, Any]:
        import numpy as np

        rows = []
        for text in batch:
            whole = _squeeze(text) == text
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

    def backend(self) -> Any:
        from tokenizers import Regex, Tokenizer, decoders, models, normalizers

        backend = Tokenizer(models.BPE(dict(self.spec.vocab), [], byte_fallback=True))
        backend.normalizer = normalizers.Replace(Regex(r"\G(?:\|[^|]*\||\S)*+\K\s+"), "")
        backend.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
        backend.add_special_tokens(list(self.spec.tokens[:2]))
        return backend
