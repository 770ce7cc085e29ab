import pickle

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqtok
from seqtok_glm2 import prepare_dna_sequence
from support import forms, tokenizer

glm = tokenizer("glm2")
ACGT = [33, 29, 31, 32, 30]


def test_prepare_dna_sequence():
    assert prepare_dna_sequence("ACGU") == "<+>acgt"
    assert prepare_dna_sequence("AACG", strand="-") == "<->aacg"
    assert prepare_dna_sequence(" <->ACGU") == " <->ACGU"
    assert prepare_dna_sequence("U<unk>") == "<+>t<unk>"
    with pytest.raises(ValueError, match="strand"):
        prepare_dna_sequence("<+>a", strand="x")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("ACGTN", [*ACGT, 3]),
        ("ACGT\n", ACGT),
        ("aCgU", ACGT),
        ("AC<MASK>GT", [33, 29, 31, 35, 32, 30]),
        ("AC-GT", [33, 29, 31, 3, 32, 30]),
        ("AAAAAAAAAR", [33, *[29] * 9, 3]),
        ("AAAAAAAAR", [*[5] * 8, 10]),
        ("<+>ACGT", [33, 5, 23, 6, 11]),
        ("<+>acgu", ACGT),
        ("mkt*", [20, 15, 11]),
        ("<+>MK*<->T*\n<+>a", [33, 20, 15, 34, 11, 33, 29]),
        ("<mask>", [35]),
        ("", []),
    ],
)
def test_reading_by_letters(text, ids):
    assert glm.encode(text) == glm([text] * 3).input_ids[1] == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("AAAAAAAARY", "kind="),
        ("MKTacgt", r"<\+>.*kind="),
        ("<+>mkl", "position 6"),
        ("ACG0", "position 4: '0'"),
        ("MK[MASK]", "position 3"),
    ],
)
def test_what_cannot_be_read_is_an_error(text, message):
    with pytest.raises(seqtok.InvalidInputError, match=message):
        glm.encode(text)
    with pytest.raises(seqtok.InvalidInputError, match=f"index 1.*{message}"):
        glm(["ACGT", text])


def test_kind_and_strand_switch_detection_off():
    assert seqtok.get("glm2", kind="protein").encode("cat") == [33, 23, 5, 11]
    assert seqtok.get("glm2", kind="dna", strand="-")(["ARY", "<+>A"]).input_ids == [
        [34, 29, 3, 3],
        [33, 5],
    ]
    assert seqtok.get("glm2", auto_prepare_dna=False).encode("ACgt") == [5, 23, 32, 30]
    with pytest.raises(seqtok.OptionError):
        seqtok.get("glm2", auto_prepare_dna="false")


def test_every_way_in_prepares_alike():
    for tok in (*forms(glm), pickle.loads(pickle.dumps(glm))):
        assert tok.tokenize("ACGT") == ["<+>", *"acgt"]
        assert tok.encode_flat("ACGT")[0].tolist() == tok(text_target="ACGT")["input_ids"] == ACGT
        assert tok("ACGT", "ACGT")["input_ids"] == ACGT * 2
        assert tok("MF", "<->K")["input_ids"] == [33, 20, 18, 34, 15]


def test_preparation_stays_off_after_saving(tmp_path):
    seqtok.get("glm2", auto_prepare_dna=False).save_pretrained(tmp_path)
    assert seqtok.convert(tmp_path).encode("AC") == [5, 23]


ITEMS = [
    "ACGT",
    "acgtn",
    "MFK",
    "mfk",
    "MKT",
    "CAT*",
    "A" * 30 + "F",
    "",
    "<+>MK",
    "<->ac*",
    "AC<mask>",
    "--",
    "A\u00a0C",
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(ITEMS), min_size=1, max_size=4), st.sampled_from([None, "protein"]))
def test_an_item_never_depends_on_its_neighbours(items, kind):
    tok = seqtok.get("glm2", kind=kind)
    assert (
        tok(items).input_ids
        == tok(pa.array(items)).input_ids
        == [tok.encode(item) for item in items]
    )


def test_markers_are_not_residues_and_are_decoded():
    ids = glm.encode("<+>M<mask><->an")
    assert glm.residue_mask(ids) == [False, True, True, False, True, True]
    assert glm.decode(ids, skip_special_tokens=True) == "<+>MX<->an"
    assert glm("A C", return_offsets_mapping=True).offset_mapping == [(0, 0), (0, 1), (2, 3)]


def test_a_crop_keeps_the_marker_in_force():
    text = "<+>MKT<->AY"

    def crop(size, side="left", seed=None):
        return glm.decode(glm.encode(text, max_length=size, truncation_side=side, seed=seed))

    assert [crop(size) for size in (2, 3, 4, 5, 6)] == [
        "<->Y",
        "<->AY",
        "<->AY",
        "<+>T<->AY",
        "<+>KT<->AY",
    ]
    assert {crop(3, "random", seed) for seed in range(60)} == {
        "<+>MK",
        "<+>KT",
        "<+>T<->",
        "<->A",
        "<->AY",
    }


def test_letters_are_counted_to_the_end_of_a_long_text():
    dna = "ACGT" * 150_001
    assert glm.encode_flat(dna + "R", verbose=False).ids[[0, 1, -1]].tolist() == [33, 29, 3]
    assert glm.encode_flat(dna + "F", verbose=False).ids[[0, -1]].tolist() == [5, 18]
    with pytest.raises(seqtok.InvalidInputError, match="kind="):
        glm.encode_flat(dna + "R" * 100_000)
