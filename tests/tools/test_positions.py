"""per_residue, mean_pool and windows."""

import random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import EVERY_MODEL, proteins, tokenizer, valid_input

esm = tokenizer("esm2")


def columns(ids):
    """A stand-in model whose output for a token is its column."""
    return np.tile(np.arange(ids.shape[1], dtype=np.float32), (len(ids), 1))[..., None]


@pytest.mark.parametrize("wrap", [np.asarray, torch.as_tensor])
@pytest.mark.parametrize(
    ("name", "texts", "wanted"),
    [
        ("esm2", ["M<mask>J", "", "K"], [[1, 2, 3], [], [1]]),
        ("esmc", ["MK|T", "K"], [[1, 2, 4], [1]]),
        ("glm2", ["<+>MK<->a", "MF"], [[1, 2, 4], [0, 1]]),
        ("hyenadna", ["ACG", "T"], [[0, 1, 2], [2]]),
        ("nt-v2", ["ACGTACGN"], [[1] * 6 + [2, 3]]),
        ("calm", ["AUGNNN"], [[1, 1, 1, 2, 2, 2]]),
        ("dnabert-6", ["ACGTACGT", ""], [[1, 1.5, 2, 2, 2, 2, 2.5, 3], []]),
        ("saprot", ["MaKv"], [[1, 2]]),
    ],
)
def test_rows_for_residues_only(name, texts, wanted, wrap):
    tok = tokenizer(name)
    ids, mask = tok(texts, padding=True, return_tensors="np", return_attention_mask=True).values()
    hidden = wrap(np.where(mask[..., None], columns(ids), np.float32("nan")))
    assert [rows[:, 0].tolist() for rows in st.per_residue(tok, wrap(ids), hidden)] == wanted
    pooled = st.mean_pool(tok, wrap(ids), hidden)
    assert (type(pooled), pooled.dtype) == (type(hidden), hidden.dtype)
    assert pooled[:, 0].tolist() == pytest.approx([np.mean(row or 0) for row in wanted])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_pooling_is_differentiable_and_does_not_overflow(dtype):
    ids = esm(["MK", "T" * 999], padding=True, return_tensors="pt").input_ids
    hidden = torch.full((*ids.shape, 2, 1), 256.0, dtype=dtype, requires_grad=True)
    pooled = st.mean_pool(esm, ids, hidden)
    pooled.sum().backward()
    assert (pooled.dtype, pooled.tolist()) == (dtype, [[[256], [256]]] * 2)
    assert hidden.grad[0, :5, 0, 0].tolist() == [0, 0.5, 0.5, 0, 0]


def test_mismatched_shapes_are_errors():
    ids = esm(["MK"], return_tensors="np").input_ids
    with pytest.raises(seqtok.InvalidInputError, match="shape"):
        st.per_residue(esm, ids, np.zeros((1, 2, 8)))
    with pytest.raises(seqtok.InvalidInputError, match="shape"):
        st.windows(esm, ["MK" * 9], 6, 1).stitch(torch.zeros(2, 6))
    with pytest.raises(seqtok.OptionError, match="overlap"):
        st.windows(esm, ["MK"], 6, 4)


@torch.no_grad()
def test_pooling_a_padded_batch_equals_each_protein_alone(esm_model, esm_upstream):
    seqs = proteins(4, longest=90)
    batch = esm(seqs, padding=True, return_tensors="pt")
    pooled = st.mean_pool(esm, batch.input_ids, esm_model.esm(**batch).last_hidden_state)
    for seq, found in zip(seqs, pooled, strict=True):
        alone = esm_model.esm(**esm_upstream(seq, return_tensors="pt")).last_hidden_state
        assert torch.allclose(found, alone[0, 1:-1].mean(0), atol=1e-5)


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_stitching_the_windows_own_ids_gives_the_whole(name):
    toks = [seqtok.convert(tokenizer(name), padding_side=side) for side in ("left", "right")]

    @settings(max_examples=40)
    @given(
        hs.lists(hs.integers(0, 60), min_size=1, max_size=3),
        hs.integers(4, 20),
        hs.integers(0, 17),
        hs.sampled_from(toks),
        hs.randoms(),
    )
    def check(sizes, size, overlap, tok, rng):
        sizes = sizes[:1] * len(sizes) if tok.spec.aligned else sizes
        seqs = [valid_input(name, n, random.Random(rng.random())) for n in sizes]
        overlap %= size - 3
        size += 2 * (name == "progen3")  # whose template has four tokens
        windows = st.windows(tok, seqs, size, overlap, return_tensors="np")
        padded = tok(seqs, padding=True, return_tensors="np", return_attention_mask=True)
        whole, mask = padded.input_ids, padded.attention_mask
        ids = windows.batch.input_ids
        stitched = windows.stitch([part.input_ids for part in windows.batches(2)])
        assert [rows.tolist() for rows in stitched] == [
            rows.tolist() for rows in st.per_residue(tok, whole, whole, attention_mask=mask)
        ]
        assert ids.shape[1] <= max(size, tok.spec.pad_multiple)
        assert whole.shape[1] > size or ids.tolist() == whole.tolist()

    check()


def test_each_residue_comes_from_where_it_has_most_context():
    windows = st.windows(esm, ["ACDEFGHIKLMN"], size=8, overlap=2, return_tensors="np")
    assert esm.batch_decode(windows.batch.input_ids) == [
        f"<cls>{s}<eos>" for s in ("ACDEFG", "FGHIKL", "HIKLMN")
    ]
    assert windows.stitch(columns(windows.batch.input_ids))[0][:, 0].tolist() == [
        1,
        2,
        3,
        4,
        5,
        2,
        3,
        4,
        3,
        4,
        5,
        6,
    ]


def test_windows_keep_the_marker_in_force():
    glm = tokenizer("glm2")
    windows = st.windows(glm, "<+>MK<->TAYIA", size=4, overlap=0)
    assert glm.batch_decode(windows.batch.input_ids) == ["<+>MK<->", "<->TAY", "<->YIA"]


@torch.no_grad()
def test_long_real_proteins_stitch_to_a_row_a_residue(sample, esm_model):
    seqs = [record.sequence for record in st.read(sample("protein/PKSI.faa"))]
    windows = st.windows(esm, seqs)
    rows = windows.stitch([esm_model.esm(**part).last_hidden_state for part in windows.batches(2)])
    assert [tuple(row.shape) for row in rows] == [(len(seq), 320) for seq in seqs]
    assert len(seqs) == 10
