"""Checks that an input has one result, whichever way it goes through a tokenizer."""

from __future__ import annotations

import pickle
from contextlib import suppress
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

from .._encoding.encoder import FunctionEncoder
from .._errors import MissingExtraError
from .._formats.samples import backend_difference
from .._plugins.lookup import convert
from .._tokenizer import Tokenizer
from ._comparing import body_of, ids_of, same, same_rows

_ADDED = "<added>"


def _with_empty_rows(tok: Tokenizer, inputs: list[Any]) -> list[Any]:
    empty = inputs[0][:0]
    if tok.spec.aligned or body_of(tok, empty) is None:
        return inputs
    return [inputs[0], empty, *inputs[1:], empty]


def _agrees(other: Any, tok: Tokenizer, inputs: list[Any]) -> None:
    """Another form of the tokenizer gives every field alike, with and without overflow."""
    inputs = _with_empty_rows(tok, inputs)
    cutting: dict[str, Any] = {
        "max_length": tok.spec.single.size + 4,
        "return_overflowing_tokens": True,
    }
    cutting |= {"truncation_side": "right"} if tok.truncation_side == "random" else {}
    for options in ({}, {"truncation": True, **cutting}):
        found, wanted = (dict(t(inputs, verbose=False, **options)) for t in (other, tok))
        same(sorted(found), sorted(wanted), "the keys")
        same(found, wanted, inputs)


def batches(tok: Tokenizer, inputs: list[Any]) -> None:
    """a batch equals its items. No item's result may depend on its neighbours, and Encoder.one
    must agree with a batch."""
    inputs = _with_empty_rows(tok, inputs)
    singles = [ids_of(tok, text) for text in inputs]
    same_rows(tok(inputs, verbose=False)["input_ids"], singles, inputs)
    same_rows(tok(inputs[::-1], verbose=False)["input_ids"][::-1], singles, inputs)
    same_rows(tok.encode_flat(inputs, verbose=False).tolist(), singles, inputs, "(flat)")
    if tok.spec.kind != "names" and find_spec("pyarrow"):
        import pyarrow

        column = pyarrow.array(inputs)
        same_rows(tok.encode_flat(column, verbose=False).tolist(), singles, inputs, "(Arrow)")


def round_trips(tok: Tokenizer, inputs: list[Any]) -> None:
    """decoding gives text with the same ids. Give the Spec spellings, or override
    Encoder.decode."""
    if tok.spec.kind == "text":
        return  # a normalizer may lose what it likes
    rows = tok(inputs, verbose=False)["input_ids"]
    for row, decoded, text in zip(rows, tok.batch_decode(rows, True), inputs, strict=True):
        same(ids_of(tok, decoded), row, text)
        same(tok.decode(row, skip_special_tokens=True), decoded, text)


def padding(tok: Tokenizer, inputs: list[Any]) -> None:
    """padding adds only pads. An outputs function must leave input_ids alone, and take lists and
    arrays alike."""
    if tok.pad_token is None:
        return
    inputs = _with_empty_rows(tok, inputs)
    for specials in (True, False):
        options: dict[str, Any] = {"add_special_tokens": specials, "verbose": False}
        rows = tok(inputs, **options)["input_ids"]
        pads = [[tok.pad_token_id] * (max(map(len, rows)) - len(row)) for row in rows]
        for side, halves in (("left", (pads, rows)), ("right", (rows, pads))):
            options["padding_side"] = side
            padded = tok(inputs, padding=True, return_tensors="np", **options)
            wanted = [a + b for a, b in zip(*halves, strict=True)]
            same_rows(padded["input_ids"].tolist(), wanted, inputs)


def truncation(tok: Tokenizer, inputs: list[Any]) -> None:
    """truncation keeps the start, and overflow every residue once. Leave the template's tokens to
    the core."""
    head, tail, size = tok.spec.single.frame
    options: dict[str, Any] = {
        "truncation": True,
        "truncation_side": "right",
        "max_length": size + 4,
    }
    bodies = tok(inputs, add_special_tokens=False, verbose=False)["input_ids"]
    wanted = [[*head, *body[:4], *tail] for body in bodies]
    same_rows(tok(inputs, **options)["input_ids"], wanted, inputs)

    windows = tok(inputs, **options, return_overflowing_tokens=True)["input_ids"]
    covered = [i for row in windows for i in row[len(head) : len(row) - len(tail)]]
    whole = [i for body in bodies for i in body]
    is_residue = (tok.spec.widths > 0).tolist()
    same(*([i for i in ids if is_residue[i]] for ids in (covered, whole)), inputs)  # type: ignore[call-arg]


def added_tokens(tok: Tokenizer, inputs: list[Any]) -> None:
    """an added token changes only the rows that hold it. Keep special tokens as they are in a
    preprocessor, and give each one id."""
    spec = tok.spec
    if not spec.is_sequence or not spec.special_tokens or spec.aligned:
        return
    more = tok.with_spec(spec.replace(tokens=[*spec.tokens, _ADDED], added=spec.added + 1))
    plain = inputs[:8]
    rows = more([*plain, plain[-1] + _ADDED], verbose=False)["input_ids"]
    same(rows[-1].count(len(spec.tokens)), 1, plain[-1] + _ADDED)
    same_rows(rows[:-1], tok(plain, verbose=False)["input_ids"], plain)
    for skip in (True, False):
        same_rows(more.batch_decode(rows, skip)[:-1], tok.batch_decode(rows[:-1], skip), plain)


def pickling(tok: Tokenizer, inputs: list[Any]) -> None:
    """a pickled copy behaves alike. A plugin that is registered, and not installed, must itself
    pickle: define it and what it holds at module level."""
    copy = pickle.loads(pickle.dumps(tok))
    same(copy.spec, tok.spec, "its spec")
    _agrees(copy, tok, inputs)


def backend(tok: Tokenizer, inputs: list[Any]) -> None:
    """backend_tokenizer gives the same ids. Override Encoder.backend, or Encoder.join."""
    if not isinstance(tok.encoder, FunctionEncoder):  # which has no way to describe a backend
        same(backend_difference(tok._pipeline.engine, inputs), None, "backend_tokenizer")


def saving(tok: Tokenizer, inputs: list[Any]) -> None:
    """a saved copy behaves alike. Hooks may depend only on the Spec, so keep every option in its
    options, as JSON values."""
    if isinstance(tok.encoder, FunctionEncoder):  # saving may rightly be refused
        _agrees(convert(pickle.loads(pickle.dumps(tok.spec))), tok, inputs)
        return
    with TemporaryDirectory() as folder:
        tok.save_pretrained(folder)
        _agrees(convert(folder), tok, inputs)


def bridge(tok: Tokenizer, inputs: list[Any]) -> None:
    """to_hf() behaves alike. A mixin must work on both classes, and may rely only on self.spec and
    the methods that transformers has."""
    with suppress(MissingExtraError):
        _agrees(tok.to_hf(), tok, inputs)


CHECKS = (
    batches,
    round_trips,
    padding,
    truncation,
    added_tokens,
    pickling,
    backend,
    saving,
    bridge,
)
