"""MaskingCollator and length_batches."""

import copy
import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
import transformers as tf
from hypothesis import given
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import (
    AMINO_ACIDS,
    EVERY_MODEL,
    esm_ids,
    fasta,
    proteins,
    python,
    tokenizer,
    valid_input,
)

esm = tokenizer("esm2")


def restored(batch):
    return torch.where(batch.labels == -100, batch.input_ids, batch.labels)


def test_the_rates():
    seqs = proteins(3000)
    batch = st.MaskingCollator(esm, seed=0)(seqs)
    chosen = batch.labels != -100
    new, old = batch.input_ids[chosen], batch.labels[chosen]
    assert chosen.sum() / sum(map(len, seqs)) == pytest.approx(0.15, abs=0.003)
    assert (new == 32).float().mean() == pytest.approx(0.8, abs=0.006)
    assert (new == old).float().mean() == pytest.approx(0.1 + 0.1 / 20, abs=0.006)
    assert set(new[(new != old) & (new != 32)].tolist()) == set(esm_ids(AMINO_ACIDS)[1:-1])


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_every_model_masks_only_residues_or_says_why_not(name):
    tok = tokenizer(name)
    if tok.mask_token is None:
        with pytest.raises(seqtok.OptionError, match="no mask token"):
            st.MaskingCollator(tok)
        return
    seqs = [
        valid_input(name, 50 if tok.spec.aligned else n, random.Random(n)) for n in range(1, 60)
    ]
    plain = tok(seqs, padding=True, return_tensors="pt")
    batch = st.MaskingCollator(tok, 0.5, seed=0)(seqs)
    chosen = batch.labels != -100
    assert torch.equal(restored(batch), plain.input_ids)
    assert all(torch.equal(batch[key], plain[key]) for key in plain.keys() - {"input_ids"})
    assert chosen.any()
    assert not any(
        tok.get_special_tokens_mask(batch.labels[chosen], already_has_special_tokens=True)
    )
    rows = st.MaskingCollator(tok, 0.5, seed=0)(
        [{"input_ids": row} for row in tok.encode_flat(seqs)]
    )
    assert torch.equal(rows.input_ids, batch.input_ids)


def test_replacements_are_of_the_same_kind():
    batch = st.MaskingCollator(tokenizer("glm2"), 1, seed=0)(
        ["<+>" + "X" * 2000 + "<->" + "a" * 2000]
    )
    assert set(batch.input_ids[0, :2001].tolist()) == {33, 35, 24, *range(4, 24)}
    assert set(batch.input_ids[0, 2001:].tolist()) == {34, 35, 29, 30, 31, 32}


def test_overlapping_kmers_are_masked_in_whole_spans():
    tok = tokenizer("dnabert-6")
    batch = st.MaskingCollator(tok, seed=0)(
        ["".join(random.Random(n).choices("ACGT", k=500)) for n in range(300)]
    )
    assert (batch.labels != -100).float().mean() == pytest.approx(0.15, abs=0.01)
    for row in (batch.input_ids[:, 1:-1] == tok.mask_token_id).tolist():
        runs = "".join(".m"[flag] for flag in row).lstrip("m").split(".")
        assert all(len(run) >= 6 for run in runs if run)


def test_crops_keep_the_specials_and_move():
    seq = max(proteins(9), key=len)
    for items in ([seq] * 50, [esm_ids(seq)] * 50):
        crops = esm.batch_decode(restored(st.MaskingCollator(esm, seed=0, max_length=12)(items)))
        assert all(crop[:5] + crop[15:] == "<cls><eos>" and crop[5:15] in seq for crop in crops)
        assert len(set(crops)) > 30


@pytest.mark.parametrize(("workers", "start"), [(0, None), (2, "fork"), (2, "spawn")])
def test_reproducible_yet_different_across_epochs_and_workers(workers, start):
    def two_epochs():
        collator = st.MaskingCollator(esm, seed=1)
        loader = torch.utils.data.DataLoader(
            ["MKTAY" * 40] * 4,
            collate_fn=collator,
            num_workers=workers,
            multiprocessing_context=start,
        )
        return [tuple(batch["labels"][0].tolist()) for _ in range(2) for batch in loader]

    masks = two_epochs()
    assert len(set(masks)) == 8
    assert masks == two_epochs()


def test_it_is_trainers_collator(esm_model, tmp_path):
    (tmp_path / "in").write_text(fasta(proteins(8)))
    corpus = st.encode_corpus(esm, tmp_path / "in", tmp_path / "corpus")
    arguments = tf.TrainingArguments(
        tmp_path, max_steps=2, save_strategy="no", report_to=[], use_cpu=True
    )
    trainer = tf.Trainer(
        copy.deepcopy(esm_model), arguments, st.MaskingCollator(esm, seed=0, max_length=40), corpus
    )
    assert 0 < trainer.train().training_loss < 10


@given(
    hs.lists(hs.integers(0, 100), min_size=12, max_size=80), hs.integers(1, 4), hs.integers(0, 3)
)
def test_every_item_once_within_the_budget_and_ranks_even(lengths, world_size, epoch):
    lengths = [*lengths, *[1] * 8]
    samplers = [
        st.length_batches(lengths, 200, rank=rank, world_size=world_size)
        for rank in range(world_size)
    ]
    for sampler in samplers:
        sampler.set_epoch(epoch)
    batches = [batch for sampler in samplers for batch in sampler]
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[i] for i in batch) <= 200 for batch in batches)
    assert {len(list(sampler)) for sampler in samplers} == {len(samplers[0])}


def test_epochs_differ_and_an_item_must_fit():
    sampler = st.length_batches(np.arange(200) % 50, 100, seed=3)
    first = list(sampler)
    assert first == list(sampler)
    sampler.set_epoch(1)
    assert first != list(sampler)
    with pytest.raises(seqtok.InvalidInputError, match="index 1"):
        st.length_batches([5, 500], 100)


@pytest.mark.parametrize("budget", [8192, 16384, 65536])
def test_padding_on_a_real_proteome(sample, budget):
    lengths = st.encode_file(esm, sample("protein/proteome_HG003687.faa.gz")).lengths
    padded = sum(len(batch) * lengths[batch].max() for batch in st.length_batches(lengths, budget))
    assert padded - lengths.sum() < 0.05 * lengths.sum()


def test_pairs_keep_their_structure_or_are_refused():
    bert, collate = tokenizer("text"), st.MaskingCollator(tokenizer("text"))
    assert collate([("a b", "c")]).token_type_ids.tolist() == [[0, 0, 0, 0, 1, 1]]
    with pytest.raises(seqtok.InvalidInputError, match="tuples"):
        collate([bert("a b", "c")])


@pytest.mark.parametrize(
    ("made_by", "given_to"),
    [
        *((name, "esm2") for name in ("amplify", "protbert", "esm1", "prott5", "hyenadna")),
        *(("esm2", name) for name in ("amplify", "protbert", "esm1", "glm2", "nt-v2")),
    ],
)
def test_rows_of_another_tokenizer_are_refused(made_by, given_to):
    rows = tokenizer(made_by).encode_flat(["ACGA", "GGA"])
    with pytest.raises(seqtok.InvalidInputError, match="another tokenizer"):
        st.MaskingCollator(tokenizer(given_to))([{"input_ids": row} for row in rows])


def test_own_rows_may_be_padded_cut_bare_or_start_with_an_unknown():
    rows = [[0, 20, 2, 1, 1], [0, 20], [20], [0, 3, 32, 2]]
    assert st.MaskingCollator(esm, 0)(rows).input_ids.tolist() == [[0, 20, 2, 1]] * 3 + rows[3:]


def test_ranks_differ_even_under_spawned_workers(tmp_path):
    code = """
import json, sys, torch, seqtok, seqtok_tools as st
collator = st.MaskingCollator(seqtok.get("esm2"), seed=0)
torch.distributed.init_process_group("gloo", {store!r}, rank={rank}, world_size=2)
sampler = st.length_batches([202] * 8, 404)
loader = torch.utils.data.DataLoader(
    ["MKTAY" * 40] * 8, batch_sampler=sampler, collate_fn=collator, num_workers=1,
    multiprocessing_context="spawn",
)
print(json.dumps([sum(sampler, []), [batch["labels"].tolist() for batch in loader]]))
"""
    codes = [code.format(store=(tmp_path / "store").as_uri(), rank=rank) for rank in (0, 1)]
    on_loopback = partial(python, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    with ThreadPoolExecutor(2) as pool:
        first, second = (json.loads(out.splitlines()[-1]) for out in pool.map(on_loopback, codes))
    assert sorted(first[0] + second[0]) == list(range(8))
    assert first[1][0] != second[1][0]
