"""The protein and nucleotide plugins: each upstream pitfall, and k-mers against a plain loop."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqtok
from support import forms, tokenizer


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("protbert", "MKTAY", "M K T A Y"),
        ("protbert", "m k t", "M K T"),
        ("protbert", "M K *", "M K"),
        ("prott5", "mJ", "\u2581M <unk>"),
        ("progen2", "1mkT*2", "1 M K T 2"),
        ("saprot", "MKTAY", "M# K# T# A# Y#"),
        ("saprot", "MaXdUvTv", "Ma <unk> <unk> Tv"),
        ("saprot", "M<mask>X*", "M# <mask> <unk>"),
        ("saprot", "Ma <mask>#v", "Ma <mask> #v"),
        *((name, "ACgtN", "A C G T N") for name in ("hyenadna", "caduceus")),
        *((name, "ACRYU", "A C [UNK] [UNK] T") for name in ("hyenadna", "caduceus")),
        *((name, "AC GT", "A C G T") for name in ("hyenadna", "caduceus", "evo")),
        ("rnafm", "ACGT", "A C G U"),
        ("rnafm", "acgu", "A C G U"),
        ("rnafm", "AC<mask>U", "A C <mask> U"),
        ("rinalmo", "AC<mask>U", "A C <mask> T"),
        *((name, "acgtac", "ACGTAC") for name in ("nt-v1", "nt-v2")),
        *((name, "ACGRAC", "A C G <unk> A C") for name in ("nt-v1", "nt-v2")),
        ("dnabert-6", "acgtacg", "ACGTAC CGTACG"),
        ("dnabert-6", "ACGTAC CGTACG [MASK] TACGTA", "ACGTAC CGTACG [MASK] TACGTA"),
        ("dnabert-6", "ACGTAC GT", "ACGTAC CGTACG GTACGT"),
        ("calm", "ATGNNNTAA", "AUG <unk> UAA"),
        ("calm", "atggct", "AUG GCU"),
    ],
)
def test_upstream_pitfalls(name, text, tokens):
    tok = tokenizer(name)
    assert tok.tokenize(text) == tokens.split()
    assert tok([text, "", text]).input_ids[2] == tok.encode(text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("progen2", "1MKJT*2", "position 4: 'J' has no token"),
        ("calm", "ATG GC", "position 5: 2 left-over bases.*trim=True"),
        ("calm", "AT<mask>ATG", "position 1"),
        ("dnabert-6", "ACGTA", "5 left-over bases"),
        ("nt-v2", "ACGE", "position 4"),
        ("saprot", "MaKTv", "position 3: 'KT'"),
        ("saprot", "MaK", "position 3: 'K'"),
        ("saprot", "mkt", "position 1"),
    ],
)
def test_what_would_shift_positions_is_refused(name, text, message):
    with pytest.raises(seqtok.InvalidInputError, match=f"index 1.*{message}"):
        tokenizer(name)(["", text, "ACGTAC"])


def test_options():
    assert seqtok.get("calm", trim=True).tokenize("ATGGC") == ["AUG"]
    assert seqtok.get("dnabert-6", trim=True).encode("ACGTA") == [2, 3]
    assert seqtok.get("protbert", replace_rare=True).tokenize("UZoBM") == [*"XXXXM"]
    assert seqtok.get("prott5", replace_rare=True).encode("U") == [23, 1]
    assert seqtok.get("progen2", terminals=True).encode("MKTAY") == [3, 16, 14, 23, 5, 28, 4]
    with pytest.raises(seqtok.InvalidInputError, match="its own"):
        seqtok.get("progen2", terminals=True).encode("1MK2")
    with pytest.raises(seqtok.OptionError, match="no unknown token"):
        seqtok.get("progen2", invalid="unk")
    assert tokenizer("prott5").convert_tokens_to_ids(["<extra_id_99>", "<extra_id_0>"]) == [28, 127]


def test_saprot_takes_a_structure():
    for tok in forms(tokenizer("saprot")):
        assert tok.encode("m#T#", structure="ADV#") == [0, 230, 433, 351, 445, 2]
        assert tok(["MT"], structure=["av"])["input_ids"] == [[0, 230, 351, 2]]
        with pytest.raises(seqtok.InvalidInputError, match="2 residues"):
            tok(["MT"], structure=["a"])
    assert tok("Ma <mask>K#", return_offsets_mapping=True)["offset_mapping"][1:-1] == [
        (0, 2),
        (3, 9),
        (9, 11),
    ]


def test_caduceus_complements():
    assert list(tokenizer("caduceus").complement_map.values()) == [
        0,
        1,
        2,
        3,
        4,
        5,
        6,
        10,
        9,
        8,
        7,
        11,
    ]


def test_evo_keeps_its_bytes():
    evo, text = tokenizer("evo"), "|E coli|a é\n"
    batch = evo([text], return_offsets_mapping=True)
    assert bytes(batch.input_ids[0]) == "|E coli|aé".encode()
    assert batch.offset_mapping[0][-3:] == [(8, 9), (10, 11), (10, 11)]
    assert evo.decode([0, *batch.input_ids[0], 1], skip_special_tokens=True) == "|E coli|aé"


batches = st.lists(st.text("ACGT" * 6 + "acgtNRU", max_size=40), min_size=1, max_size=4)


def check_kmers(name, seqs, cut):
    tok = seqtok.get(name, **({} if "nt" in name else {"trim": True}))
    for copies in (1, 60):
        batch = tok(seqs * copies, add_special_tokens=False, return_offsets_mapping=True)
        for seq, ids, offsets in zip(
            seqs * copies, batch.input_ids, batch.offset_mapping, strict=True
        ):
            plain = seq.upper().replace(*("TU" if name == "calm" else "UT"))
            assert offsets == cut(plain)
            assert ids == [tok.spec.vocab.get(plain[a:b], tok.unk_token_id) for a, b in offsets]
    assert tok.encode(seqs[-1], add_special_tokens=False) == ids


@settings(max_examples=40)
@given(batches)
def test_kmers_match_a_plain_loop(seqs):
    check_kmers("nt-v1", seqs, lambda s: [m.span() for m in re.finditer("[ACGT]{6}|.", s)])
    check_kmers("calm", seqs, lambda s: [(i, i + 3) for i in range(0, len(s) - 2, 3)])
    check_kmers("dnabert-6", seqs, lambda s: [(i, i + 6) for i in range(len(s) - 5)])


@pytest.mark.parametrize(
    ("name", "text", "decoded"),
    [
        ("nt-v2", "ACGTACGRN", "ACGTACGNN"),
        ("calm", "AUGNAA<mask>", "AUGNNNNNN"),
        ("dnabert-6", "ACGTACNNACGTACG", "ACGTACNNACGTACG"),
        ("dnabert-6", "ACGTAC [MASK] GTACGT", "ACGTACGT"),
        ("dnabert-6", "NACGTACN", "NACGTACN"),
        ("dnabert-6", "ACNTAC", "NNNNNN"),
        ("prott5", "MJK", "MXK"),
        ("saprot", "MaXd", "MaX#"),
    ],
)
def test_decoding_keeps_positions(name, text, decoded):
    assert tokenizer(name).decode(tokenizer(name).encode(text), skip_special_tokens=True) == decoded


@pytest.mark.parametrize(("name", "step"), [("nt-v2", 6), ("dnabert-6", 1)])
def test_a_long_sequence(name, step):
    tok, dna = tokenizer(name), "".join(random.Random(0).choices("ACGT", k=900_000))
    wanted = [tok.spec.vocab[dna[at : at + 6]] for at in range(0, len(dna) - 5, step)]
    assert tok.encode_flat(dna, add_special_tokens=False, verbose=False).ids.tolist() == wanted
