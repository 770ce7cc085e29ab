"""A made-up proteome, with stops and a long tail of lengths, from its file to a model."""

import gzip
import json
import random

import pandas as pd
import pytest
import torch
from Bio.SeqIO.FastaIO import SimpleFastaParser

import seqtok_tools as st
from support import AMINO_ACIDS, esm_ids, fasta, run, tiny_model, tokenizer

esm, rng = tokenizer("esm2"), random.Random(0)
LENGTHS = [20 + int(rng.lognormvariate(5.5, 0.65)) for _ in range(2000)] + [1022, 1023, 3000]
PROTEOME = ["".join(rng.choices(AMINO_ACIDS, k=length)) for length in LENGTHS]


def test_there_and_back_on_the_command_line(write, tmp_path):
    source = write(gzip.compress(fasta([seq + "*" for seq in PROTEOME]).encode()), "all.faa.gz")
    counts = json.loads(run("encode", "esm2", source, "-o", tmp_path / "out", "--json").stdout)
    wanted = {"records": len(LENGTHS), "residues": sum(LENGTHS), "unknown": 0}
    wanted["over_limit"] = sum(length > 1022 for length in LENGTHS)
    assert {key: counts[key] for key in wanted} == wanted
    decoded = SimpleFastaParser(iter(run("decode", tmp_path / "out").stdout.splitlines()))
    assert list(decoded) == [(f"p{i}", seq) for i, seq in enumerate(PROTEOME)]


@pytest.mark.parametrize("budget", [8192, 16384, 65536])
def test_length_batches_are_little_padding(budget):
    batches = [[LENGTHS[i] for i in batch] for batch in st.length_batches(LENGTHS, budget)]
    assert sum(LENGTHS) <= sum(len(batch) * max(batch) for batch in batches) < 1.05 * sum(LENGTHS)


def test_windows_take_a_files_records_as_they_are_read(write):
    seqs = PROTEOME[-30:]
    rows = st.windows(esm, st.read(write(fasta(seqs)))).run(
        lambda batch: batch.input_ids[..., None]
    )
    assert [row[:, 0].tolist() for row in rows] == [esm_ids(seq)[1:-1] for seq in seqs]


@torch.no_grad()
def test_long_proteins_stitch_from_batches_to_a_row_a_residue():
    model, seqs = tiny_model(esm, max_position_embeddings=1026), PROTEOME[-4:]
    windows = st.windows(esm, seqs)
    rows = windows.stitch([model.esm(**part).last_hidden_state for part in windows.batches(2)])
    assert [tuple(row.shape) for row in rows] == [(len(seq), 16) for seq in seqs]
    first_window = model.esm(torch.tensor([esm_ids(seqs[-1][:1022])])).last_hidden_state
    assert torch.allclose(rows[-1][:100], first_window[0, 1:101], atol=1e-4)


@torch.no_grad()
def test_a_whole_scan_from_a_table_equals_a_plain_computation():
    model, wild = tiny_model(esm), PROTEOME[0][:20]
    changes = [(at, old, new) for at, old in enumerate(wild) for new in AMINO_ACIDS if new != old]
    names = pd.Series([f"{old}{at + 24}{new}" for at, old, new in changes])
    found = st.variants(esm, wild, names, first=24)
    assert (len(found.batch.input_ids), len(found.masked_batch.input_ids)) == (380, 20)

    masked = torch.tensor([esm_ids(wild)] * len(wild))
    masked[:, 1:-1].fill_diagonal_(32)
    log_p = model(masked).logits[:, 1:-1].log_softmax(-1)
    plain = [
        log_p[at, at, esm_ids(new)[1]] - log_p[at, at, esm_ids(old)[1]] for at, old, new in changes
    ]
    scores = found.run(lambda batch: model(**batch).logits, max_tokens=100)
    assert torch.allclose(scores, torch.stack(plain), atol=1e-4)
