"""Packed batches, CausalCollator, and draws that can be had again."""

import random

import numpy as np
import pytest
import torch
import transformers as tf
from hypothesis import given
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import SEQUENCE_MODELS, needs_packing, proteins, tiny_model, tokenizer, valid_input

esm = tokenizer("esm2")
PACKABLE = [name for name in (*SEQUENCE_MODELS, "bpe") if name not in ("nt-v3", "esm-msa")]


def some(name, sizes=(9, 0, 30, 17)):
    return [valid_input(name, size, random.Random(size)) for size in sizes]


def as_lists(batch):
    return {key: (getattr(v, "dtype", int), np.asarray(v).tolist()) for key, v in batch.items()}


@pytest.mark.parametrize("name", PACKABLE)
@needs_packing
def test_a_packed_batch_is_that_of_transformers(name):
    tok, seqs = tokenizer(name), some(name)
    rows = [{"input_ids": tok.encode(seq)} for seq in seqs]
    flatten = tf.DataCollatorWithFlattening(
        return_flash_attn_kwargs=True, position_ids_start=tok.spec.position_start
    )
    for items in (seqs, rows):
        found = st.CausalCollator(tok, packed=True)(items)
        if name == "progen3":
            assert found.pop("sequence_ids").tolist() == (found.input_ids * 0).tolist()
        assert as_lists(found) == as_lists(flatten(rows))


@pytest.mark.parametrize("name", ["hyenadna", "progen2", "evo", "nt-v2", "bpe"])
@torch.no_grad()
@needs_packing
def test_a_causal_loss_is_the_same_packed_padded_and_alone(name):
    tok, seqs = tokenizer(name), some(name, (9, 30, 17))
    model = tiny_model(tok, causal=True)
    each = [torch.tensor([tok.encode(seq)]) for seq in seqs]
    total = sum(model(ids, labels=ids).loss * (ids.numel() - 1) for ids in each)
    wanted = total / sum(ids.numel() - 1 for ids in each)
    for packed in (False, True):
        loss = model(**st.CausalCollator(tok, packed=packed)(seqs)).loss
        assert loss.item() == pytest.approx(wanted.item(), 1e-5)


@pytest.mark.parametrize("positions", ["absolute", "rotary"])
@torch.no_grad()
@needs_packing
def test_a_masked_loss_is_the_same_packed_and_padded(positions):
    model, seqs = tiny_model(esm, position_embedding_type=positions), proteins(5, longest=60)
    padded, packed = (st.MaskingCollator(esm, seed=0, packed=p)(seqs) for p in (False, True))
    assert (packed.input_ids.shape[0], "attention_mask" in packed) == (1, False)
    assert model(**packed).loss.item() == pytest.approx(model(**padded).loss.item(), 1e-5)


def test_padding_has_no_label_even_where_it_is_also_the_end():
    tok = tokenizer("hyenadna")
    tok = tok.with_spec(tok.spec.replace(specials={**tok.spec.specials, "pad": "[SEP]"}))
    batch = st.CausalCollator(tok)(["ACG", "T"])
    assert batch.input_ids.tolist() == [[7, 8, 9, 1], [10, 1, 1, 1]]
    assert batch.labels.tolist() == [[7, 8, 9, 1], [10, 1, -100, -100]]


def test_packed_pairs_keep_their_types_and_crops():
    bert = tokenizer("text")
    collator = st.MaskingCollator(bert, 0, packed=True, max_length=6, position_start=5)
    batch = collator([("a b", "c"), ("d", "e f g h")])
    assert batch.token_type_ids.tolist() == [[0, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 1]]
    assert batch.position_ids.tolist() == [[5, 6, 7, 8, 9, 10] * 2]


def test_overlapping_masks_stay_in_their_sequence():
    tok = tokenizer("dnabert-6")
    seqs = ["ACGTAC" * 3] * 300
    batch = st.MaskingCollator(tok, 0.1, seed=0, packed=True)(seqs)
    chosen = (batch.labels != -100).reshape(300, -1)[:, 1:-1]
    alone_at_the_end = chosen[:, -1] & ~chosen[:, -6:].all(1)
    assert chosen[:, -1].any()
    assert not alone_at_the_end.any()


def test_what_cannot_be_packed():
    with pytest.raises(seqtok.OptionError, match="multiple"):
        st.MaskingCollator(tokenizer("nt-v3"), packed=True)
    with pytest.raises(seqtok.OptionError, match="needs packed"):
        st.CausalCollator(esm, position_start=2)
    with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*300 is not an id"):
        st.CausalCollator(esm, packed=True)([[0, 5, 2], [0, 300, 2]])


def test_fixed_masks_depend_on_the_sequence_alone():
    seqs = proteins(6, longest=200)
    collator = st.MaskingCollator(esm, fixed=True, max_length=100)
    together = collator(seqs)
    collator.set_epoch(3)
    assert (together.labels != -100).sum() > 20
    for seq, ids, labels in zip(seqs, together.input_ids, together.labels, strict=True):
        alone = collator([{"input_ids": esm.encode(seq)}])
        width = alone.input_ids.shape[1]
        assert alone.input_ids[0].tolist() == ids[:width].tolist()
        assert alone.labels[0].tolist() == labels[:width].tolist()
    other = st.MaskingCollator(esm, seed=1, fixed=True, max_length=100)(seqs)
    assert not torch.equal(other.labels, together.labels)


@pytest.mark.parametrize("kind", [st.MaskingCollator, st.CausalCollator])
def test_a_resumed_run_draws_what_the_unbroken_one_did(kind):
    seqs = proteins(40)

    def batches(epoch, skip, workers):
        sampler = st.length_batches([min(len(s) + 2, 64) for s in seqs], 256, packed=True)
        collator = kind(esm, seed=0, max_length=64, packed=True, resumable=True)
        sampler.set_epoch(epoch, skip)
        collator.set_epoch(epoch)
        loader = torch.utils.data.DataLoader(
            seqs, batch_sampler=sampler, collate_fn=collator, num_workers=workers
        )
        return [batch.input_ids.tolist() for batch in loader]

    unbroken = batches(1, 0, 0)
    assert batches(1, 3, 2) == unbroken[3:] != []
    assert not any(batch in unbroken for batch in batches(2, 0, 0))


@given(hs.lists(hs.integers(0, 50), max_size=700), hs.integers(50, 400), hs.integers(0, 3))
def test_packed_batches_hold_each_item_once_within_the_budget(lengths, budget, epoch):
    sampler = st.length_batches(lengths, budget, packed=True)
    count = len(sampler)
    sampler.set_epoch(epoch)
    batches = list(sampler)
    assert len(batches) == count
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert all(sum(lengths[i] for i in batch) <= budget for batch in batches)


def test_packed_batches_are_full_and_shared_among_ranks():
    lengths = np.array([len(seq) for seq in proteins(5000, longest=1000)])
    assert len(st.length_batches(lengths, 4096, packed=True)) < 1.02 * lengths.sum() / 4096
    ranks = [
        list(st.length_batches(lengths, 4096, packed=True, rank=r, world_size=3)) for r in range(3)
    ]
    assert len({len(batches) for batches in ranks}) == 1
    assert sorted(i for batches in ranks for batch in batches for i in batch) == list(range(5000))
