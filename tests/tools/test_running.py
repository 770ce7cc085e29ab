"""Windows.run, Windows.batches and pool."""

import random
import tracemalloc
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import SEQUENCE_MODELS, fasta, proteins, tokenizer, valid_input

esm = tokenizer("esm2")


def own_ids(batch):
    """A stand-in model whose output for a token is its id."""
    return batch.input_ids[..., None] * 1.0


def sections_of(size):
    return mock.patch("seqtok_tools._model.sources._SECTION_TOKENS", size)


@pytest.mark.parametrize("name", [n for n in (*SEQUENCE_MODELS, "bpe") if n != "esm-msa"])
def test_run_equals_each_sequence_alone(name):
    toks = [seqtok.convert(tokenizer(name), padding_side=side) for side in ("left", "right")]

    @settings(max_examples=15)
    @given(
        hs.lists(hs.integers(0, 50), min_size=1, max_size=6),
        hs.sampled_from(toks),
        hs.sampled_from(["np", "pt"]),
        hs.integers(0, 1000),
    )
    def check(sizes, tok, tensors, seed):
        seqs = [valid_input(name, size, random.Random(seed + size)) for size in sizes]
        windows = st.windows(tok, seqs, 12, 3, return_tensors=tensors)
        with sections_of(40):
            rows, means = windows.run(own_ids), windows.run(own_ids, pool=True)
        for seq, found, mean in zip(seqs, rows, means, strict=True):
            alone = tok([seq], return_tensors="np", return_attention_mask=True)
            mask = alone.attention_mask
            (wanted,) = st.per_residue(tok, alone.input_ids, own_ids(alone), attention_mask=mask)
            np.testing.assert_allclose(np.asarray(found), wanted, 1e-5)
            assert mean.item() == pytest.approx(wanted.mean() if len(wanted) else 0, 1e-5)

    check()


def test_run_on_a_real_model(esm_model, esm_upstream):
    seqs = proteins(6, longest=60)
    rows = st.windows(esm, seqs).run(lambda batch: esm_model.esm(**batch).last_hidden_state, 128)
    for seq, found in zip(seqs, rows, strict=True):
        alone = esm_model.esm(**esm_upstream(seq, return_tensors="pt")).last_hidden_state
        assert not found.requires_grad
        assert torch.allclose(found, alone[0, 1:-1], atol=1e-4)


def batches_of(windows, max_tokens):
    seen = []
    windows.run(lambda batch: own_ids(seen.append(batch) or batch), max_tokens, pool=True)
    return seen


@pytest.mark.parametrize("max_tokens", [2048, 8192, 65536])
@pytest.mark.parametrize("real", [False, True])
def test_little_is_padding(max_tokens, real, request):
    seqs = proteins(2000, longest=1500)
    if real:
        seqs = st.read(request.getfixturevalue("sample")("protein/proteome_HG003687.faa.gz"))
    masks = [batch.attention_mask for batch in batches_of(st.windows(esm, seqs), max_tokens)]
    assert max(mask.numel() for mask in masks) <= max_tokens
    assert sum(mask.numel() for mask in masks) < 1.05 * sum(mask.sum() for mask in masks)


def test_a_model_that_would_see_padding_gets_none():
    tok = tokenizer("hyenadna")
    batches = batches_of(st.windows(tok, ["ACGT" * 20, "ACGT" * 20, "ACG" * 26], 100), 1000)
    assert [tuple(batch.input_ids.shape) for batch in batches] == [(2, 81), (1, 79)]


def test_each_part_is_padded_to_its_own_longest():
    windows = st.windows(esm, ["MKTAY", "M", "MK", "M"], return_tensors="np")
    assert [part.input_ids.shape for part in windows.batches(2)] == [(2, 7), (2, 4)]
    whole = windows.batch.input_ids
    assert [len(rows) for rows in windows.stitch([whole[:2], whole[2:]])] == [5, 1, 2, 1]
    with pytest.raises(seqtok.InvalidInputError, match="shape"):
        windows.stitch([part.input_ids for part in reversed(windows.batches(2))])


def test_ids_and_corpora_give_what_their_texts_do(write, tmp_path):
    seqs = proteins(30, longest=80)
    corpus = st.encode_corpus(esm, write(fasta(seqs)), tmp_path / "corpus")
    wanted = [esm.encode(seq)[1:-1] for seq in seqs]
    flat = (esm.encode_flat(seqs, add_special_tokens=specials) for specials in (True, False))
    for given_ in (corpus, list(corpus), corpus.chunks(100), *flat):
        windows = st.windows(esm, given_, 32)
        with sections_of(100):
            assert [rows.tolist() for rows in windows.run(lambda b: b.input_ids)] == wanted
        assert [rows.tolist() for rows in windows.stitch(windows.batch.input_ids)] == wanted
    with pytest.raises(seqtok.InvalidInputError, match="ids of esm2"):
        st.windows(tokenizer("amplify"), corpus)


def test_pooling_a_corpus_holds_neither_its_rows_nor_its_ids(write, tmp_path):
    def peak(count):
        path = write(fasta(["MKTAYIAKQR" * 400] * count))
        corpus = st.encode_corpus(esm, path, tmp_path / str(count))
        tracemalloc.start()
        with sections_of(1 << 19):
            st.windows(esm, corpus, return_tensors="np").run(own_ids, pool=True)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(3000) < 1.5 * peak(750)


def test_what_run_refuses():
    windows = st.windows(esm, ["MKTAY"])
    with pytest.raises(seqtok.OptionError, match="7 tokens"):
        windows.run(own_ids, max_tokens=6)
    for wrong in (lambda batch: {"hidden": own_ids(batch)}, lambda batch: own_ids(batch)[:, 0]):
        with pytest.raises(seqtok.InvalidInputError, match="last_hidden_state"):
            windows.run(wrong)


@pytest.mark.parametrize("wrap", [np.asarray, torch.as_tensor])
def test_pool(wrap):
    rows = wrap(np.array([[1, 60000], [3, 60000], [8, 0]], np.float16))
    means = st.pool(rows, [slice(0, 2), slice(1, None), slice(2, 2)])
    assert (means.dtype, means.tolist()) == (rows.dtype, [[2, 60000], [5.5, 30000], [0, 0]])
    assert st.pool(rows, []).shape == (0, 2)
    with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*not a slice of 3 rows"):
        st.pool(rows, [slice(0, 3), slice(1, 4)])


def test_positions_are_refused_where_a_start_may_be_trimmed():
    windows = st.windows(seqtok.get("generator", trim=True), ["CC" + "AAAAAA"])
    assert windows.run(own_ids, pool=True).tolist() == [[32]]
    for use in (lambda: windows.residues, lambda: windows.run(own_ids), lambda: windows.stitch([])):
        with pytest.raises(seqtok.OptionError, match="positions"):
            use()


def test_an_alignment_is_run_whole():
    msa = tokenizer("esm-msa")
    batches = batches_of(st.windows(msa, ["MKTAYI", "MK-AYV", "MRTAYI"], 5, 0), 5)
    assert [msa.batch_decode(batch.input_ids, True) for batch in batches] == [
        ["MKTA", "MK-A", "MRTA"],
        ["TAYI", "-AYV", "TAYI"],
    ]


def test_the_model_is_given_no_batch_without_columns():
    windows = st.windows(tokenizer("nt-v3"), ["", "ACGT"], 128)
    assert [batch.input_ids.shape[1] for batch in batches_of(windows, 128)] == [128, 128]
    assert [len(rows) for rows in windows.run(own_ids)] == [0, 4]


def test_pieces_that_end_at_a_line_end_are_the_tokenizers_own(sample, write, tmp_path):
    tok = seqtok.get("protgpt2", source=sample("vocab/protgpt2/LICENSE").parent)
    chunks = st.encode_corpus(tok, write(fasta(["MKLE" * 16])), tmp_path / "corpus").chunks(3)
    assert st.CausalCollator(tok)(list(chunks)).input_ids[:, 1].tolist().count(199) == 1
    assert sum(map(len, st.windows(tok, chunks).run(own_ids))) == 64
