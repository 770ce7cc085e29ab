"""align_labels, and the labels of windows."""

import random
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as hs

import seqtok
import seqtok_tools as st
from support import SEQUENCE_MODELS, forms, tokenizer, valid_input

esm = tokenizer("esm2")
MODELS = [name for name in (*SEQUENCE_MODELS, "bpe") if name != "esm-msa"]
REDUCERS = {
    "majority": lambda labels: Counter(labels).most_common(1)[0][0],
    "first": lambda labels: labels[0],
    "mean": np.mean,
}


def residue_places(text, name):
    """Where each residue's letter is in a clean text."""
    letter = r"[A-Z]" if name == "saprot" else r"[A-Za-z]"
    return [match.start() for match in re.finditer(letter, text)]


def by_offsets(offsets, places, labels, reduce):
    covered = (
        [label for place, label in zip(places, labels, strict=True) if start <= place < end]
        for start, end in offsets
    )
    return [REDUCERS[reduce](own) if own else -100 for own in covered]


@pytest.mark.parametrize("name", MODELS)
def test_a_token_has_the_label_of_the_letters_at_its_offsets(name):
    tok = tokenizer(name)

    @settings(max_examples=25)
    @given(
        hs.lists(hs.integers(0, 30), min_size=1, max_size=4),
        hs.sampled_from(["left", "right", "random", "overflow", None]),
        hs.sampled_from(["left", "right"]),
        hs.sampled_from(list(REDUCERS)),
        hs.sampled_from([None, "np"]),
        hs.integers(0, 1000),
    )
    def check(sizes, crop, side, reduce, tensors, seed):
        rng = random.Random(seed)
        seqs = [valid_input(name, size, rng) for size in sizes]
        places = [residue_places(seq, name) for seq in seqs]
        labels = [rng.choices(range(3), k=len(own)) for own in places]
        options = {"padding": True, "padding_side": side, "return_tensors": tensors}
        if crop:
            options |= {"truncation": True, "max_length": 11}
        if crop == "overflow":
            options |= {"return_overflowing_tokens": True, "stride": 2}
        elif crop:
            options |= {"truncation_side": crop, "seed": seed if crop == "random" else None}
        plain = tok(seqs, return_offsets_mapping=True, **options)
        found = st.align_labels(tok, seqs, labels, reduce=reduce, **options)
        assert np.array_equal(found.input_ids, plain.input_ids)
        origins = plain.get("overflow_to_sample_mapping", range(len(seqs)))
        for row, offsets, i in zip(found.labels, plain.offset_mapping, origins, strict=True):
            assert list(row) == pytest.approx(by_offsets(offsets, places[i], labels[i], reduce))

    check()


@pytest.mark.parametrize("name", MODELS)
def test_windows_hold_the_residues_and_labels_that_they_say(name):
    tok = tokenizer(name)

    @settings(max_examples=15)
    @given(hs.lists(hs.integers(0, 40), min_size=1, max_size=3), hs.integers(0, 3), hs.randoms())
    def check(sizes, overlap, rng):
        seqs = [valid_input(name, size, random.Random(rng.random())) for size in sizes]
        if name == "dnabert-6":  # whose unknown k-mers hide their other bases
            seqs = [seq.replace("N", "A") for seq in seqs]
        letters = ["".join(seq[at] for at in residue_places(seq, name)) for seq in seqs]
        numbers = [range(len(own)) for own in letters]
        windows = st.windows(tok, seqs, 9, overlap, labels=numbers, reduce="first")
        for row, i, place in zip(windows, windows.sequence, windows.residues, strict=True):
            text = tok.decode(row["input_ids"], skip_special_tokens=True)
            held = "".join(text[at] for at in residue_places(text, name))
            whole = tok.decode(tok.encode(seqs[i]), skip_special_tokens=True)
            assert held == "".join(whole[at] for at in residue_places(whole, name))[place]
            labelled = [label for label in row["labels"] if label != -100]
            assert labelled[:1] == list(numbers[i][place][:1])
            assert [label != -100 for label in row["labels"]] == tok.residue_mask(row["input_ids"])

    check()


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["HEC", "C"], "CEH"),
        (pd.Series(["HE\nC", "C"], index=[7, 3]), "CEH"),
        ([["helix", "strand", "coil"], ["coil"]], ["coil", "strand", "helix"]),
        (["GEC", "T"], {"C": 0, "T": 0, "E": 1, "H": 2, "G": 2}),
        ([[2, 1, 0], [0]], "CEH"),
        ([[30, 20, 10], [10]], [10, 20, 30]),
        ([np.array([2, 1, 0], np.uint8), np.array([False])], None),
        ([torch.tensor([2, 1, 0]), (0,)], None),
    ],
)
def test_labels_as_people_hold_them(labels, classes):
    batch = st.align_labels(
        esm, ["m kt*", "M"], labels, classes=classes, padding=True, return_tensors="pt"
    )
    assert batch.labels.dtype == torch.int64
    assert batch.labels.tolist() == [[-100, 2, 1, 0, -100], [-100, 0, -100, -100, -100]]


def test_one_sequence_needs_no_list():
    assert st.align_labels(esm, "MK", "HC", classes="CH").labels == [-100, 1, 0, -100]
    assert st.align_labels(esm, ["MK"], np.array(["HC"]), classes="CH").labels == [
        [-100, 1, 0, -100]
    ]
    assert st.align_labels(esm, "M", [0.1]).labels == [-100, 0.1, -100]
    for tok in forms(esm):
        assert st.align_labels(tok, "MK", np.array([3, 4])).labels == [-100, 3, 4, -100]


def test_unlabelled_residues_take_no_part():
    nt = tokenizer("nt-v2")
    floats = [[1.0, np.nan, 2.0, -100, np.nan, np.nan, np.nan]]
    found = st.align_labels(nt, ["ACGTACG"], floats, return_tensors="pt").labels
    assert (found.dtype, found.tolist()) == (torch.float32, [[-100, 1.5, -100]])
    classes = {"?": -100, "a": 0, "b": 1}
    assert st.align_labels(nt, "ACGTACG", "????ba?", classes=classes).labels == [-100, 1, -100]


@pytest.mark.parametrize(
    "row",
    [[0, 0, 2, 2, 2, np.nan], [None, 0, 0, 2, 2, 2], pd.array([0, 0, 2, 2, 2, None], "Int64")],
)
@pytest.mark.parametrize("classes", [None, [0, 1, 2]])
def test_a_missing_label_leaves_the_others_integers(row, classes):
    nt, labels = tokenizer("nt-v2"), [[0, 0, 0, 0, 1, 1], row]
    batch = st.align_labels(nt, ["ACGTAC"] * 2, labels, classes=classes, return_tensors="np")
    assert (batch.labels.dtype, batch.labels.tolist()) == (np.int64, [[-100, 0], [-100, 2]])


def test_pairs():
    options = {"classes": "CEH", "truncation": True, "max_length": 6, "truncation_side": "left"}
    wanted = [[-100, 1, 2, -100, 0, -100]]
    assert st.align_labels(esm, [("MKT", "AY")], [("CEH", "HC")], **options).labels == wanted
    halves = {"text_pair": ["AY"], "labels_pair": ["HC"]}
    assert st.align_labels(esm, ["MKT"], ["CEH"], **halves, **options).labels == wanted
    antibody = st.align_labels(tokenizer("ablang2"), [("EV", "D")], [("CE", "H")], classes="CEH")
    assert antibody.labels == [[-100, 0, 1, -100, -100, -100, 2, -100]]
    with pytest.raises(seqtok.InvalidInputError, match="1 labels for 2 residues"):
        st.align_labels(tokenizer("ablang2"), [("EV", "D")], [("H", "CE")], classes="CEH")


def test_trimmed_bases_lose_their_labels():
    left, right = seqtok.get("generator", trim=True), seqtok.get("calm", trim=True)
    assert st.align_labels(left, b"AC GTACGT", range(8), reduce="first").labels == [-100, 2, -100]
    assert st.align_labels(right, "AUGG", range(4), reduce="first").labels == [-100, 0, -100]


def test_a_run_of_unknown_bases_is_as_wide_as_its_text(sample):
    gena = seqtok.get("gena-lm", source=sample("vocab/gena-lm/LICENSE").parent)
    text = "AC" + "N" * 50 + "\n" + "N" * 50 + "GT"
    labels = "aa" + "a" * 49 + "b" * 51 + "ab"
    assert st.align_labels(gena, text, labels, classes="ab").labels == [-100, 0, 1, 0, 1, -100]
    assert st.windows(gena, [text], 4, 0).residues == [slice(0, 102), slice(102, 104)]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["CC", "CC"], {"classes": "CEH"}, r"index 1\): there are 2 labels for 3 residues"),
        (["CC", "CXC"], {"classes": "CEH"}, r"index 1\), position 2: the label 'X' is not one"),
        (["CC", "CéC"], {"classes": "CEH"}, r"index 1\), position 2: the label 'é'"),
        ([[0, 1], [0, 1, 3]], {"classes": "CEH"}, r"index 1\), position 3: the label 3 is not"),
        ([[0, 1], [0, "x", 1]], {}, r"index 1\), position 2: the label 'x' is not a number"),
        ([[0, 1], [[0], [1], [2]]], {}, r"index 1\), position 1: the label \[0\]"),
        ([0, 1], {}, "one for each residue"),
        (["CC", None], {"classes": "CEH"}, r"index 1\): labels are one for each residue"),
        (["CC"], {"classes": "CEH"}, "1 rows of labels for 2 sequences"),
        (["CC", "CCC"], {}, "need classes="),
        (["CC", "CCC"], {"classes": "CC"}, "each class once"),
        (["CC", "CCC"], {"classes": "C", "reduce": "max"}, "reduce must be"),
    ],
)
@pytest.mark.parametrize("tool", ["call", "windows"])
def test_labels_that_do_not_fit(labels, options, message, tool):
    align = st.align_labels if tool == "call" else st.windows
    with pytest.raises(seqtok.SeqtokError, match=message):
        align(esm, ["MK", "MKT"], labels=labels, **options)
