"""Every way of calling, against a plain ``PreTrainedTokenizerFast``."""

from functools import partial

import datasets
import pandas as pd
import pyarrow as pa
from transformers import AutoTokenizer

import seqtok

from . import inputs, peers
from .plugins import plain
from .timing import row, same


def _keyed(a, b):
    return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)


def calls(_):
    esm = seqtok.get("esm2", model_max_length=None)
    hf, tensors = plain(esm), {"padding": True, "return_tensors": "pt"}
    for label, seqs in (
        ("one of 20 residues", inputs.proteins(1)[0][:20]),
        ("64", inputs.proteins(64)),
        ("2,000", inputs.proteins(2000)),
    ):
        for name, pair, options in (
            ("lists", None, {}),
            ("torch", None, tensors),
            ("truncation", None, {**tensors, "truncation": True, "max_length": 256}),
            ("left padding", None, {**tensors, "padding_side": "left"}),
            ("pairs", seqs[::-1], tensors),
            ("offsets", None, {**tensors, "return_offsets_mapping": True}),
        ):
            ours, theirs = (partial(tok, seqs, pair, **options) for tok in (esm, hf))
            row(f"Call, {name}, {label}", ours, {"hf": theirs}, agree=_keyed)
        rows = dict(esm(seqs))
        ours, theirs = (
            lambda tok=tok, rows=rows: tok.pad(dict(rows), return_tensors="pt") for tok in (esm, hf)
        )
        row(f"pad, {label}", ours, {"hf": theirs}, agree=None if isinstance(seqs, str) else _keyed)
        ours, theirs = (partial(tok.decode, rows["input_ids"], True) for tok in (esm, hf))
        row(f"Decode lists, {label}", ours, {"hf": theirs})
    seqs = inputs.proteins(10_000)
    for name, column in (("Arrow", pa.array(seqs)), ("pandas", pd.Series(seqs))):
        row(f"Flat 10,000, {name} column", partial(esm.encode_flat, column), peers.flat(seqs))


def bridge(_):
    esm, seqs = seqtok.get("esm2"), inputs.proteins(64)
    hf, slow = esm.to_hf(), AutoTokenizer.from_pretrained("facebook/esm2_t6_8M_UR50D")
    datasets.disable_progress_bars()
    table = datasets.Dataset.from_dict({"seq": inputs.proteins(2000)})

    def mapped(tok):
        options = {"input_columns": "seq", "batched": True, "new_fingerprint": "bench"}
        return table.map(
            tok, **options, fn_kwargs={"padding": True, "return_tensors": "np"}
        ).data.table

    for name, rival in (("plain fast", plain(esm)), ("EsmTokenizer", slow)):
        ours, theirs = (
            partial(tok, seqs, padding=True, return_tensors="pt") for tok in (hf, rival)
        )
        row(f"to_hf, padded 64, against {name}", ours, {name: theirs}, agree=_keyed)
        row(
            f"to_hf in datasets.map, against {name}",
            partial(mapped, hf),
            {name: partial(mapped, rival)},
            agree=lambda a, b: a.equals(b),
        )
    row(
        "to_hf, one protein",
        partial(hf, seqs[0]),
        {"hf": partial(plain(esm), seqs[0])},
        agree=_keyed,
    )

    text = seqtok.get("text", source="google-bert/bert-base-uncased")
    words = [token for token in text.spec.tokens if token.isalpha() and token.isascii()]
    lines = [" ".join(deck[:40]) for deck in inputs.decks(2000, words)]
    hf = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    row("Text, encode one", partial(text.encode, lines[0]), {"hf": partial(hf.encode, lines[0])})
    for label, batch in (("one", lines[0]), ("64", lines[:64]), ("2,000", lines)):
        for name, options in (
            ("lists", {}),
            ("torch", {"padding": True, "return_tensors": "pt"}),
            ("offsets", {"return_offsets_mapping": True}),
        ):
            ours, theirs = (partial(tok, batch, **options) for tok in (text, hf))
            row(f"Text, {name}, {label}", ours, {"hf": theirs}, agree=_keyed)
