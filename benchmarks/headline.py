"""The main workloads, against the fastest peers."""

import json
import os
import re
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from Bio import SeqIO
from isal import igzip
from pyarrow import parquet

import seqtok
import seqtok_tools as st

from . import inputs, peers
from .timing import row, same

esm = seqtok.get("esm2")


def _without_hf(rivals, large):
    """At ten times the size, tokenizers needs many gigabytes."""
    return {name: call for name, call in rivals.items() if not (large and name == "hf")}


def _flat(tok, texts):
    rows = tok.encode_flat(texts)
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


def real(_):
    """A real proteome, if SEQTOK_TEST_DATA has one. Peers are given it without its stars."""
    if root := os.environ.get("SEQTOK_TEST_DATA"):
        path = Path(root, "files/protein/proteome_HG003687.faa.gz")
        seqs = [record.sequence for record in st.read(path)]
        clean = [seq.removesuffix("*") for seq in seqs]
        ours = partial(esm.encode_flat, seqs, verbose=False)
        row("Flat, a real proteome", ours, peers.flat(clean))


def genomes(_):
    glm = seqtok.get("glm2", model_max_length=None)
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
        tok = seqtok.get(name, model_max_length=None)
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


def tables(scratch):
    seqs = inputs.proteins(100_000)
    ids = [f"P{i:06d}" for i in range(len(seqs))]
    rows = (f"{name},{seq},{len(seq) / 7:.3f}\n" for name, seq in zip(ids, seqs, strict=True))
    (scratch / "table.csv").write_text("id,sequence,score\n" + "".join(rows))
    parquet.write_table(pa.table({"id": ids, "sequence": seqs}), scratch / "table.parquet")
    for label, path in (("CSV", scratch / "table.csv"), ("Parquet", scratch / "table.parquet")):
        row(f"{label}, 100,000", partial(st.encode_file, esm, path), peers.table(path))


def genbank(scratch):
    path, glm = scratch / "genome.gb", seqtok.get("glm2")
    inputs.write_genbank(path, records=10, length=150_000)

    def proteins_of(records):
        genes = (f for record in records for f in record.features if f.type == "CDS")
        return [gene.qualifiers["translation"][0] for gene in genes]

    def agree(rows, records):
        return re.findall("[A-Z]+", "".join(glm.batch_decode(rows))) == proteins_of(records)

    rivals = {"Biopython, parsing only": lambda: list(SeqIO.parse(path, "genbank"))}
    row("GenBank, 1.5 Mb", partial(st.encode_file, glm, path), rivals, agree=agree)
