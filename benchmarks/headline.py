"""The main workloads, against the fastest peers."""

import json
from functools import partial

import numpy as np
from isal import igzip

import seqtok
import seqtok_tools as st

from . import inputs, peers
from .timing import row, same

esm = seqtok.get("esm2")


def _without_hf(rivals, large):
    """At ten times the size, tokenizers needs many gigabytes."""
    return {name: call for name, call in rivals.items() if not (large and name == "hf")}


def _flat(tok, texts):
    rows = tok.encode_flat(texts, verbose=False)
    return rows.ids, rows.offsets


def _filling(shape, dtype):
    return lambda: np.empty(shape, dtype).fill(1)


def proteins(_):
    text = "".join(inputs.proteins(3000))
    seq, raw, encoders = text[:350], bytes(352), peers.one()
    rivals = {name: partial(encode, seq) for name, encode in encoders.items()}
    row("One protein, repeated", partial(esm.encode, seq), rivals, floor=lambda: [*raw])

    unseen, rng = [], np.random.default_rng(inputs.SEED)

    def renew():
        unseen[:] = [text[at : at + 350] for at in rng.integers(len(text) - 350, size=300).tolist()]

    def each(encode):
        return lambda: [encode(seq)[-2] for seq in unseen]

    renew()
    rivals = {name: each(encode) for name, encode in encoders.items()}
    row("One protein, unseen", each(esm.encode), rivals, per=300, prepare=renew)

    for count in (64, 10_000, 100_000):
        seqs, large = inputs.proteins(count), count > 10_000
        ours = partial(esm, seqs, padding=True, return_tensors="np")
        floor = _filling((2, count, max(map(len, seqs)) + 2), np.int64)
        row(f"Padded, {count:,}", ours, _without_hf(peers.padded(seqs), large), floor=floor)
        rivals, floor = (
            _without_hf(peers.flat(seqs), large),
            _filling(sum(map(len, seqs)), np.uint8),
        )
        size = (lambda result: sum(array.nbytes for array in result)) if count > 64 else None
        row(f"Flat, {count:,}", partial(_flat, esm, seqs), rivals, floor=floor, output=size)

    seqs = inputs.proteins(64)
    ids = esm(seqs, padding=True, return_tensors="np").input_ids
    row("Decode, 64", partial(esm.batch_decode, ids, True), peers.decode(ids), floor=ids.max)

    def restored(batch):
        masked, attention, labels = map(
            np.asarray, batch.values() if hasattr(batch, "keys") else batch
        )
        return (
            np.where(labels == -100, masked, labels),
            attention,
            abs((labels != -100).sum() / attention.sum() - 0.15) < 0.02,
        )

    ours = partial(st.MaskingCollator(esm, seed=0), seqs)
    row(
        "Masking, 64",
        ours,
        peers.mlm(seqs),
        agree=lambda a, b: same(restored(a), restored(b)),
        floor=_filling((3, *ids.shape), np.int64),
    )


def genomes(_):
    glm = seqtok.get("glm2")
    for size in (10, 100):
        seq = inputs.dna(size * 10**6)
        rivals = _without_hf(peers.genome(seq), size > 10)
        ours, floor = partial(_flat, glm, seq), _filling(len(seq), np.uint8)
        row(
            f"Genome, {size} Mb",
            ours,
            rivals,
            agree=lambda a, b: same(a[0][1:], b),
            floor=floor,
            output=lambda a: len(a[0]),
        )
    seq = inputs.dna(1_000_002)
    for label, name, step in (("6-mers", "nt-v2", 6), ("Overlapping 6-mers", "dnabert-6", 1)):
        tok = seqtok.get(name)
        first = tok.spec.vocab["AAAAAA"]
        row(
            f"{label}, 1 Mb",
            partial(_flat, tok, seq),
            peers.kmers(seq, step),
            agree=lambda a, b, first=first: same(a[0][a[0] >= first] - first, b),
            floor=_filling(len(seq) // step, np.uint16),
        )


def decks(_):
    names = inputs.card_names(33_012)
    tok, decks = seqtok.get("magicbert", source=names), inputs.decks(1000, names)
    stored = json.dumps(decks)

    def ours():
        options = {"padding": True, "add_special_tokens": False, "return_tensors": "np"}
        return tok.encode(decks, **options)

    def parse():
        decks[:] = json.loads(stored)

    for label, prepare in (("Decks, 1,000", None), ("Decks, freshly parsed", parse)):
        row(
            label,
            ours,
            peers.deck_batch(decks, names),
            agree=lambda a, b: same(a, np.where(b, b + 3, 0)),
            floor=lambda: "".join(map("".join, decks)),
            prepare=prepare,
        )


def _read_all(path):
    with (igzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        while file.read(1 << 18):
            pass


def fasta(scratch):
    for count in (10_000, 100_000):
        for suffix in ("", ".gz"):
            path = scratch / f"{count}.fasta{suffix}"
            inputs.write_fasta(path, inputs.proteins(count), gzip=bool(suffix))
            rivals = _without_hf(peers.fasta(path), count > 10_000)
            row(
                f"FASTA{suffix}, {count:,}",
                partial(st.encode_file, esm, path),
                rivals,
                floor=partial(_read_all, path),
            )
