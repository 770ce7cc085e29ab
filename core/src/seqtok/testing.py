"""The conformance suite: what every tokenizer must do, whoever wrote its plugin."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from random import Random
from typing import Any

from ._encoder import FunctionEncoder
from ._errors import InvalidInputError
from ._lookup import get
from ._samples import backend_difference, sample
from ._tokenizer import Tokenizer

__all__ = ["check_plugin"]


def check_plugin(name: str, examples: Sequence[Any] | None = None, **options: Any) -> None:
    """Raise ``AssertionError`` if ``seqtok.get(name, **options)`` breaks one of seqtok's rules.

    The inputs are made up from the vocabulary, the same each time. A plugin that takes only some
    such inputs passes its own ``examples``, of different lengths.
    """
    tok = get(name, **options)
    rng = Random(0)
    counts = (1, 2, 7, 30, 61, *rng.choices(range(1, 60), k=120))
    inputs = list(examples or (sample(tok.spec, count, rng) for count in counts))
    checks = [_batches, _round_trips, _padding, _truncation, _pickling, _backend]
    if tok.spec.is_sequence:
        checks[:0] = [_nothing_lost] if examples else [_positions, _nothing_lost]
    for check in checks:
        try:
            # The rows of an alignment must be equally long, so each input makes its own.
            for batch in [[text, text] for text in inputs] if tok.spec.aligned else [inputs]:
                check(tok, batch)
        except Exception as error:
            raise AssertionError(f"{name} fails '{check.__doc__}': {error}") from error


def _same(found: Any, wanted: Any, text: Any) -> None:
    if found != wanted:
        raise AssertionError(f"for {text!r:.200}, found {found!r:.200} and not {wanted!r:.200}")


def _ids(tok: Tokenizer, text: Any, **options: Any) -> list[int]:
    return Tokenizer.encode(tok, text, **options)  # type: ignore[no-any-return]


def _positions(tok: Tokenizer, inputs: list[Any]) -> None:
    """one position per residue"""
    spec = tok.spec
    for count in (1, 2, 7, 30, 61):
        text, residues = sample(spec, count, Random(count)), count * spec.k
        widths = spec.widths[_ids(tok, text, verbose=False)]
        covered = (widths > 0).sum() + spec.k - 1 if spec.overlapping else widths.sum()
        _same(int(covered), residues, text)
        _same(_ids(tok, f" {text}\n", verbose=False), _ids(tok, text, verbose=False), f" {text}\n")


def _nothing_lost(tok: Tokenizer, inputs: list[Any]) -> None:
    """no symbol is dropped or fused"""
    for symbol in "JN0é":
        texts = [inputs[0] + symbol * tok.spec.k * count + inputs[0] for count in (1, 2, 3)]
        try:
            lengths = [len(_ids(tok, text, verbose=False)) for text in texts]
        except InvalidInputError:
            continue
        _same(lengths[0] < lengths[1] < lengths[2], True, texts[2])


def _batches(tok: Tokenizer, inputs: list[Any]) -> None:
    """a batch equals its items"""
    singles = [_ids(tok, text) for text in inputs]
    for found in (
        tok(inputs)["input_ids"],
        tok(inputs[::-1])["input_ids"][::-1],
        tok.encode_flat(inputs).tolist(),
    ):
        for row, single, text in zip(found, singles, inputs, strict=True):
            _same(row, single, text)


def _round_trips(tok: Tokenizer, inputs: list[Any]) -> None:
    """decoding gives text with the same ids"""
    if tok.spec.kind == "text":
        return  # a normalizer may lose what it likes
    rows = tok(inputs)["input_ids"]
    for row, decoded, text in zip(rows, tok.batch_decode(rows, True), inputs, strict=True):
        _same(_ids(tok, decoded), row, text)
        _same(tok.decode(row, skip_special_tokens=True), decoded, text)


def _padding(tok: Tokenizer, inputs: list[Any]) -> None:
    """padding adds only pads"""
    if tok.pad_token is None:
        return
    rows = tok(inputs)["input_ids"]
    width = max(map(len, rows))
    for side in ("left", "right"):
        padded = tok(inputs, padding=True, padding_side=side, return_tensors="np")["input_ids"]
        for found, row, text in zip(padded.tolist(), rows, inputs, strict=True):
            pads = [tok.pad_token_id] * (width - len(row))
            _same(found, pads + row if side == "left" else row + pads, text)


def _truncation(tok: Tokenizer, inputs: list[Any]) -> None:
    """truncation keeps the start and the special tokens"""
    single = tok.spec.single
    bodies = tok(inputs, add_special_tokens=False)["input_ids"]
    cut = tok(inputs, truncation=True, truncation_side="right", max_length=single.size + 4)
    for found, body, text in zip(cut["input_ids"], bodies, inputs, strict=True):
        _same(found, [*single.head, *body[:4], *single.tail], text)


def _pickling(tok: Tokenizer, inputs: list[Any]) -> None:
    """a pickled copy behaves alike"""
    copy = pickle.loads(pickle.dumps(tok))
    _same(copy.spec, tok.spec, "its spec")
    _same(copy(inputs), tok(inputs), inputs)


def _backend(tok: Tokenizer, inputs: list[Any]) -> None:
    """backend_tokenizer gives the same ids"""
    if not isinstance(tok.encoder, FunctionEncoder):  # which has no way to describe a backend
        _same(backend_difference(tok, inputs), None, "backend_tokenizer")
