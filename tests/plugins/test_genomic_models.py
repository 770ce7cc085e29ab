"""Evo 2, NT v3, AgroNT, GPN and GENERator: upstream's ids, and each one's pitfalls."""

import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import forms, tokenizer

NAMES = ["evo2", "nt-v3", "agro-nt", "gpn", "generator"]
A, T, C, G, N = range(6, 11)  # in NT v3


def six_mer(bases):
    """GENERator's id, by its published rule."""
    return 32 + int(bases.translate(str.maketrans("ATCG", "0123")), 4)


@pytest.mark.parametrize("name", NAMES)
def test_golden_cases(name):
    if not (root := os.environ.get("SEQTOK_TEST_DATA")):
        pytest.skip("SEQTOK_TEST_DATA is not set")
    lines = Path(root, f"golden/models/{name}.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    texts, wanted = ([case[key] for case in cases] for key in ("text", "input_ids"))
    assert cases
    tok = tokenizer(name)
    for form in forms(tok):
        assert form(texts)["input_ids"] == wanted
        assert [form.encode(text) for text in texts] == wanted
    assert [row.ids for row in tok.backend_tokenizer.encode_batch(texts)] == wanted


@pytest.mark.parametrize(
    ("name", "options", "text", "ids"),
    [
        ("evo2", {}, "GATTACA", [71, 65, 84, 84, 65, 67, 65]),
        ("evo2", {}, "acgt", [97, 99, 103, 116]),
        ("evo2", {}, "AC\nGU\n", [65, 67, 71, 84]),
        ("evo2", {"prepend_bos": True}, "GA", [0, 71, 65]),
        ("nt-v3", {}, "GATTACA", [9, 6, 7, 7, 6, 8, 6]),
        ("nt-v3", {}, "ACGNNT", [6, 8, 9, 10, 10, 7]),
        ("nt-v3", {}, "acgnr", [6, 8, 9, 10, 0]),
        ("agro-nt", {}, "GATTACAGA", [3, 3158, 4100, 4103, 4100]),
        ("gpn", {}, "GATTACA", [5, 3, 6, 6, 3, 4, 3]),
        ("gpn", {}, "ACGNNT", [3, 4, 5, 2, 2, 6]),
        ("gpn", {}, "ac G[MASK]\nt", [3, 4, 5, 1, 6]),
        ("gpn", {"msa": True}, "GATTACA", [3, 1, 4, 4, 1, 2, 1]),
        ("gpn", {"msa": True}, "a-Nn?t", [1, 0, 0, 0, 5, 4]),
        ("generator", {}, "GATTACAGATTC", [1, 3186, 822, 2]),
        ("generator", {}, "gattacagattc", [1, 3186, 822, 2]),
        ("generator", {}, "GANTACAGATTC", [1, 0, 822, 2]),
        ("generator", {}, "<mam><+><tRNA>GATTAC<sp2>", [1, 17, 9, 13, 3186, 31, 2]),
        ("generator", {"generation": True}, "GATTAC", [1, 3186]),
        ("generator", {"trim": True}, "CCGATTAC", [1, 3186, 2]),
        ("generator", {"trim": True}, "<mam>CCGATTAC<eog>", [1, 17, 3186, 6, 2]),
        ("generator", {"trim": True, "trim_side": "right"}, "GATTACA", [1, 3186, 2]),
    ],
)
def test_examples(name, options, text, ids):
    tok = seqtok.get(name, **options)
    for form in forms(tok):
        assert form.encode(text) == ids
        assert form([text, "", text])["input_ids"][::2] == [ids, ids]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in NAMES),
        ("evo2", {"prepend_bos": True}),
        ("gpn", {"msa": True}),
        ("generator", {"generation": True, "trim": True}),
    ],
)
def test_conformance(name, options):
    seqtok.testing.check_plugin(name, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("evo2", {"prepend_bos": "no"}),
        *(("nt-v3", {"pad_to_multiple_of": value}) for value in (0, -2, 7, True, None)),
        ("nt-v3", {"pad_with": "<pad>"}),
        ("gpn", {"msa": True, "pad_with": "A"}),
        ("generator", {"trim_side": "start"}),
        ("calm", {"trim_side": "left"}),
    ],
)
def test_wrong_options(name, options):
    with pytest.raises(seqtok.OptionError, match=list(options)[-1]):
        seqtok.get(name, **options)


@pytest.mark.parametrize(("name", "unasked"), [("agro-nt", "nt-v1"), ("nt-v3", "letters")])
def test_a_shared_vocabulary_converts_to_its_first_owner(name, unasked):
    assert seqtok.convert(tokenizer(name).backend_tokenizer).name == unasked


@pytest.mark.parametrize("name", NAMES)
def test_a_source_is_taken_by_name_and_a_saved_folder_unasked(name, tmp_path):
    tok = tokenizer(name)
    tok.save_pretrained(tmp_path)
    assert seqtok.convert(tmp_path).spec == tok.spec
    if name != "evo2":  # like Evo's, its bare pipeline is not recognised
        assert seqtok.get(name, source=tok.backend_tokenizer).spec == tok.spec
    with pytest.raises(seqtok.SourceError):
        seqtok.get(name, source=tokenizer("hyenadna").backend_tokenizer)


def test_limits():
    limits = [tokenizer(name).model_max_length for name in ("agro-nt", "nt-v1", "generator")]
    assert limits == [1024, 1000, 16384]


def test_evo2_pads_with_one_and_writes_tags():
    tok = tokenizer("evo2")
    assert tok(["AC", "A"], padding=True).input_ids == [[65, 67], [65, 1]]
    tag = tok.species_tag("Bacteria", *"pcofg", "Escherichia coli")
    assert tag == "|D__BACTERIA;P__P;C__C;O__O;F__F;G__G;S__ESCHERICHIA COLI|"
    assert bytes(tok.encode(tag + "ac")) == tag.encode() + b"ac"
    with pytest.raises(seqtok.InvalidInputError, match="seven names"):
        tok.species_tag("Bacteria")
    with pytest.raises(seqtok.InvalidInputError, match="position 5"):
        tok.encode("<BOS>ACGT")


def test_gpn_complements_and_alignment_padding():
    assert list(tokenizer("gpn").complement_map.values()) == [0, 1, 2, 6, 5, 4, 3]
    msa = seqtok.get("gpn", msa=True)
    ids, mask = msa(["A-?-", "C"], padding=True, return_tensors="np").values()
    assert ids.tolist() == [[1, 0, 5, 0], [2, 0, 0, 0]]
    assert [len(rows) for rows in st.per_residue(msa, ids, ids, attention_mask=mask)] == [4, 1]


@pytest.mark.parametrize("tensors", [None, "np", "pt"])
def test_nt_v3_pads_with_n_to_its_multiple(tensors):
    tok, texts = tokenizer("nt-v3"), ["ACN", "G" * 129]
    for form in forms(tok):
        for batch in (
            form(texts, padding=True, return_tensors=tensors),
            form(texts, padding=True, pad_to_multiple_of=8, return_tensors=tensors),
            form(texts, padding="max_length", max_length=200, return_tensors=tensors),
            form.pad([form(text) for text in texts], return_tensors=tensors),
            form.collate(form.encode_flat(texts), padding=True, return_tensors=tensors),
        ):
            ids, mask = (np.asarray(batch[key]).tolist() for key in ("input_ids", "attention_mask"))
            assert ids == [[A, C] + [N] * 254, [G] * 129 + [N] * 127]
            assert mask == [[1] * 3 + [0] * 253, [1] * 129 + [0] * 127]


def test_nt_v3_takes_another_multiple_and_never_pads_with_its_pad_token(tmp_path):
    from transformers import AutoTokenizer

    seqtok.get("nt-v3", pad_to_multiple_of=4).save_pretrained(tmp_path)
    assert seqtok.convert(tmp_path).encode("T", padding=True) == [T, N, N, N]
    with pytest.raises(ValueError, match="padding token"):
        AutoTokenizer.from_pretrained(tmp_path)(["A", "AC"], padding=True)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("tensors", ["np", "pt"])
def test_nt_v3_rows_for_residues_need_the_mask(tensors, side):
    tok, texts = tokenizer("nt-v3"), ["A" * 128, "NACN", ""]
    ids, mask = tok(texts, padding=True, padding_side=side, return_tensors=tensors).values()
    hidden = ids[..., None] * 1.0
    rows = st.per_residue(tok, ids, hidden, attention_mask=mask)
    assert [row[:, 0].tolist() for row in rows] == [[A] * 128, [N, A, C, N], []]
    assert st.mean_pool(tok, ids, hidden, attention_mask=mask).tolist() == [[6], [8.5], [0]]
    for function in (st.per_residue, st.mean_pool):
        assert len(function(tok, ids[:1], hidden[:1])) == 1
        with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*attention_mask="):
            function(tok, ids, hidden)
        with pytest.raises(seqtok.InvalidInputError, match="shape of input_ids"):
            function(tok, ids, hidden, attention_mask=mask[:1])


@pytest.mark.parametrize("name", ["esm2", "amplify"])
def test_any_model_takes_its_own_mask(name):
    tok = tokenizer(name)
    for texts in (["MKT", "M"], ["MKT"]):
        batch = tok(texts, padding=True, return_tensors="pt")
        ids = batch.input_ids
        rows = st.per_residue(tok, ids, ids, attention_mask=batch.attention_mask)
        assert list(map(len, rows)) == list(map(len, texts))


@pytest.mark.parametrize("side", ["left", "right"])
def test_nt_v3_windows_and_variants_fit_the_model(side):
    tok = seqtok.get("nt-v3", padding_side=side)
    seqs = ["".join(random.Random(0).choices("ACGTN", k=300)) + "N", "NAN"]
    windows = st.windows(tok, seqs, size=128)
    assert windows.batch.input_ids.shape[1] == 128
    stitched = [rows.tolist() for rows in windows.stitch(windows.batch.input_ids)]
    assert stitched == [[6 + "ATCGN".index(base) for base in seq] for seq in seqs]

    scan = st.variants(tok, "GATT", ["A2C"])
    before = [N] * 124 * (side == "left")
    assert scan.batch.input_ids.tolist() == [(before + [G, C, T, T] + [N] * 124)[:128]]
    logits = torch.zeros(1, 128, 11)
    logits[0, len(before) + 1, C] = 3
    assert scan.score(logits).tolist() == [3]


def test_nt_v3_padding_is_never_masked():
    tok, seqs = tokenizer("nt-v3"), ["ACGTN", "AC"]
    padded = [tok(seq, padding=True) for seq in seqs]
    for items in (seqs, padded):
        batch = st.MaskingCollator(tok, 1, seed=0)(items)
        assert batch.labels.tolist() == [[A, C, G, T, N] + [-100] * 123, [A, C] + [-100] * 126]
        assert (batch.input_ids[batch.labels == -100] == N).all()


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        ({}, "GATTACA", "position 7: 1 left-over base.*its start"),
        ({"trim": True}, "GATTAC<mask>GATTACA", "position 19: 1 left-over base"),
    ],
)
def test_generator_refuses_left_over_bases(options, text, message):
    with pytest.raises(seqtok.InvalidInputError, match=message):
        seqtok.get("generator", **options).encode(text)


def test_generator_prompts():
    tok = seqtok.get("generator", generation=True, trim=True)
    ids = tok(["GATTACAGATTC", "TGATTAC"], padding=True).input_ids
    assert ids == [[1, 3186, 822], [3, 1, 3186]]
    source = tokenizer("generator").backend_tokenizer
    assert seqtok.get("generator", source=source, generation=True, trim=True).spec == tok.spec
    with pytest.raises(seqtok.OptionError, match="positions"):
        st.variants(tok, "AAAAAAA", ["A2C"])


def test_generator_trims_as_a_plain_loop_does():
    tok = seqtok.get("generator", trim=True)

    @given(hs.lists(hs.text("ACGT" * 6 + "N", max_size=30), min_size=1, max_size=5))
    def check(seqs):
        batch = tok(seqs, add_special_tokens=False, return_offsets_mapping=True)
        for seq, ids, offsets in zip(seqs, batch.input_ids, batch.offset_mapping, strict=True):
            assert offsets == [(i, i + 6) for i in range(len(seq) % 6, len(seq), 6)]
            assert ids == [0 if "N" in seq[a:b] else six_mer(seq[a:b]) for a, b in offsets]
            assert tok.encode(seq, add_special_tokens=False) == ids

    check()
