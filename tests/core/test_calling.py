"""The calling convention, held to a transformers tokenizer that is built here by hand."""

import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tokenizers
import torch
from Bio.Seq import Seq
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import PreTrainedTokenizerFast

import seqtok
from support import AMINO_ACIDS, esm_ids, proteins, tokenizer

esm = tokenizer("esm2")
texts = st.text(AMINO_ACIDS, min_size=1, max_size=14)
sides = st.sampled_from(["left", "right"])
FIELDS = {
    f"return_{name}": True
    for name in ("token_type_ids", "special_tokens_mask", "offsets_mapping", "length")
}


@pytest.fixture(scope="module")
def reference(esm_upstream):
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(esm_upstream.get_vocab(), []))
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        "<cls> $A <eos>", "<cls> $A <eos> $B:1 <eos>:1", [("<cls>", 0), ("<eos>", 2)]
    )
    names = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", model_input_names=names
    )


def with_side(reference, method, *inputs, padding_side, **options):
    """The reference's result. Not every version of transformers takes the side in a call."""
    reference.padding_side = padding_side
    return dict(getattr(reference, method)(*inputs, **options))


@settings(max_examples=300)
@given(
    st.lists(st.tuples(texts, texts), min_size=1, max_size=4),
    st.booleans(),
    st.fixed_dictionaries(
        {
            "add_special_tokens": st.booleans(),
            "padding": st.sampled_from([False, True, "max_length"]),
            "truncation": st.booleans(),
            "max_length": st.integers(5, 24),
            "padding_side": sides,
        }
    ),
    sides,
)
def test_options_mean_what_they_do_in_transformers(reference, pairs, paired, options, side):
    inputs = [list(half) for half in zip(*pairs, strict=True)][: 1 + paired]
    reference.truncation_side = side
    assert esm(*inputs, **options, **FIELDS, truncation_side=side, verbose=False) == with_side(
        reference, "__call__", *inputs, **options, **FIELDS, verbose=False
    )


@given(
    st.lists(texts, min_size=1, max_size=4),
    sides,
    st.sampled_from([None, 8]),
    st.sampled_from(["np", "pt"]),
)
def test_tensors_match_transformers(reference, seqs, side, multiple, kind):
    options = {
        "padding": True,
        "padding_side": side,
        "pad_to_multiple_of": multiple,
        "return_tensors": kind,
    }
    ours = esm(seqs, **options, **FIELDS)
    theirs = with_side(reference, "__call__", seqs, **options, **FIELDS)
    assert ours.keys() == theirs.keys()
    for key, value in ours.items():
        assert (value.dtype, value.tolist()) == (theirs[key].dtype, theirs[key].tolist())


@given(texts, st.sampled_from(["np", "pt"]), st.booleans(), st.booleans())
def test_one_text_as_tensors_matches_transformers(reference, text, kind, offsets, specials):
    options = {"return_offsets_mapping": offsets, "add_special_tokens": specials}
    ours, theirs = (tok(text, return_tensors=kind, **options) for tok in (esm, reference))
    assert {"input_ids", "attention_mask", *["offset_mapping"] * offsets} == ours.keys()
    for key, value in ours.items():
        assert (value.dtype, value.tolist()) == (theirs[key].dtype, theirs[key].tolist())


@given(st.lists(texts, min_size=1, max_size=3), st.integers(0, 3), sides, st.booleans())
def test_overflow_matches_transformers(reference, seqs, stride, side, paired):
    inputs = [["MK"] * len(seqs), seqs] if paired else [seqs]
    options = {"max_length": 9, "stride": stride, "return_overflowing_tokens": True}
    options |= {"truncation": "only_second" if paired else True, "return_offsets_mapping": True}
    reference.truncation_side = side
    assert esm(*inputs, **options, truncation_side=side) == dict(reference(*inputs, **options))


def test_split_words_and_lists_of_pairs_match_transformers(reference):
    words, options = (
        [["MK", "T"], ["A", "YIA"]],
        {"is_split_into_words": True, "return_offsets_mapping": True},
    )
    assert esm(words, **options) == dict(reference(words, **options))
    assert esm([("MK", "T")]) == dict(reference([("MK", "T")]))
    assert esm("MK", text_target="T") == dict(reference("MK", text_target="T"))


@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        iter,
        np.array,
        lambda seqs: np.array(seqs, "S"),
        lambda seqs: pd.Series(seqs, index=[7, 3, 5]),
        lambda seqs: pd.Series(seqs, dtype=object),
        lambda seqs: pd.Series(seqs, dtype="category"),
        pa.array,
        lambda seqs: pa.array(["0", *seqs, "0"], pa.large_string())[1:-1],
        lambda seqs: pa.array(seqs, pa.string_view()),
        lambda seqs: pa.array(seqs).dictionary_encode(),
        lambda seqs: pa.chunked_array([seqs[:1], seqs[1:]]),
        lambda seqs: [seq.encode() for seq in seqs],
        lambda seqs: [Seq(seq) for seq in seqs],
    ],
)
def test_every_kind_of_batch(wrap):
    assert esm(wrap(["MKT", "", "a y*"])).input_ids == [esm_ids("MKT"), [0, 2], esm_ids("AY")]


@pytest.mark.parametrize("wrap", [pa.array, pd.Series])
def test_columns_large_or_with_gaps(wrap):
    seqs = proteins(5000)
    assert esm.encode_flat(wrap(seqs)).tolist() == [esm_ids(seq) for seq in seqs]
    with pytest.raises(seqtok.InvalidInputError, match="index 1"):
        esm(wrap(["MK", None]))
    with pytest.raises(seqtok.InvalidInputError, match=r"index 1\), position 3: 'é'"):
        esm(wrap(["M\u00a0K", "M\u00a0é"]))


@pytest.mark.parametrize("batch", [{"MK"}, {"a": "MK"}, pd.DataFrame({"seq": ["MK"]}), 5, None])
def test_what_is_no_batch_is_refused(batch):
    with pytest.raises(seqtok.InvalidInputError):
        esm(batch)


def test_flat_ids_are_narrow():
    flat = esm.encode_flat(["MK", "T"])
    assert (flat.ids.dtype, flat.offsets.dtype, len(flat)) == (np.uint8, np.int64, 2)
    assert (flat.ids.tolist(), flat.offsets.tolist()) == ([0, 20, 15, 2, 0, 11, 2], [0, 4, 7])
    assert pickle.loads(pickle.dumps(flat))[-1].tolist() == [0, 11, 2]


@pytest.mark.parametrize(
    "options",
    [
        {"colour": 1},
        {"padding": "most"},
        {"return_tensors": "tf"},
        {"stride": 2},
        {"seed": 1},
        {"device": "cpu"},
        {"pad_to_multiple_of": 8},
        {"max_length": 1},
        {"max_length": -4},
        {"truncation": "only_second", "max_length": 3},
    ],
)
def test_an_option_is_never_ignored(options):
    with pytest.raises(seqtok.OptionError):
        esm("MKT", **options)


def test_rows_that_cannot_be_as_asked_are_errors():
    with pytest.raises(seqtok.InvalidInputError, match="padding=True"):
        esm(["MK", "T"], return_tensors="np")
    with pytest.raises(seqtok.InvalidInputError, match="truncation=True"):
        esm(["MKTAY", "T"], padding=True, max_length=4)
    with pytest.raises(seqtok.InvalidInputError, match="beyond the limit"):
        esm(["M"] * 2000 + ["M" * 1_000_000], padding=True, return_tensors="np", verbose=False)


def test_random_crops_are_uniform_and_seeded():
    options = {"truncation_side": "random", "max_length": 4}
    rows = esm(["MKTA"] * 3000, **options, seed=1).input_ids
    counts = Counter(map(tuple, rows))
    assert set(counts) == {tuple(esm_ids(window)) for window in ("MK", "KT", "TA")}
    assert min(counts.values()) > 900
    assert rows == esm(["MKTA"] * 3000, **options, seed=1).input_ids
    assert rows != esm(["MKTA"] * 3000, **options).input_ids


@pytest.mark.parametrize("name", ["esm2", "amplify", "hyenadna", "nt-v2"])
def test_a_device_gets_the_same_tensors(name):
    tok, seqs = tokenizer(name), ["ACGTACGTACGTA", "GG", ""]
    options = {"padding": True, "return_tensors": "pt", **FIELDS}
    wanted = tok(seqs, **options)
    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        for key, value in tok(seqs, **options, device=device).items():
            assert (value.device.type, value.dtype) == (device, wanted[key].dtype)
            assert torch.equal(value.cpu(), wanted[key])
    assert tok(seqs, **options, device="meta", return_attention_mask=True).attention_mask.is_meta
    assert wanted.to("meta").input_ids.is_meta


def test_pad_matches_transformers(reference):
    rows = [dict(esm(seq, return_special_tokens_mask=True), label=1) for seq in ("MKT", "A")]
    rows[0]["attention_mask"][1] = 0
    for side in ("left", "right"):
        assert esm.pad(rows, padding_side=side) == with_side(
            reference, "pad", rows, padding_side=side
        )
    padded = esm.pad(
        [
            {"input_ids": torch.tensor([0, 2]), "labels": [5, 6]},
            {"input_ids": torch.tensor([0]), "labels": [7]},
        ]
    )
    assert (padded.input_ids.tolist(), padded.labels.tolist()) == (
        [[0, 2], [0, 1]],
        [[5, 6], [7, -100]],
    )
    assert esm.pad(esm("M"), padding="max_length", max_length=4).input_ids == [0, 20, 2, 1]


@pytest.mark.parametrize("wrap", [list, np.array, torch.tensor])
@pytest.mark.parametrize("bad", [33, -100, 256 + 20, 2**40])
def test_an_id_outside_the_vocabulary_is_an_error(wrap, bad):
    with pytest.raises(
        seqtok.InvalidInputError, match=rf"index 1\), position 2: {bad} is not an id"
    ):
        esm.batch_decode(wrap([[0, 2], [0, bad]]))
    with pytest.raises(seqtok.InvalidInputError, match="not an id"):
        esm.decode(wrap([bad]))


@pytest.mark.parametrize("wrap", [list, np.array, torch.tensor])
def test_decoding_and_residue_masks_take_any_array(wrap):
    ids = wrap([[1, 0, 20, 3, 32, 2]])
    assert esm.decode(ids[0], skip_special_tokens=True) == "MXX"
    assert esm.decode(ids, skip_special_tokens=True) == ["MXX"]
    assert esm.decode(ids[0][2]) == "M"
    mask = esm.residue_mask(ids)
    assert type(mask) is type(ids)
    assert np.asarray(mask).tolist() == [[False, False, True, True, True, False]]
    with pytest.raises(seqtok.InvalidInputError, match="integer"):
        esm.decode(wrap([20.5]))


def test_vocabulary_lookups(esm_upstream):
    assert esm.get_vocab() == esm_upstream.get_vocab()
    assert esm.tokenize("M<mask>") == ["M", "<mask>"]
    assert esm.convert_tokens_to_ids(["M", "J"]) == [20, 3]
    assert esm.convert_ids_to_tokens([0, 20], skip_special_tokens=True) == ["M"]
    assert (esm.mask_token, esm.mask_token_id, esm.sep_token_id, len(esm)) == (
        "<mask>",
        32,
        None,
        33,
    )


def test_immutable_picklable_and_thread_safe():
    with pytest.raises(AttributeError, match="immutable"):
        esm.padding_side = "left"
    fresh = seqtok.get("esm2", padding_side="left")
    before = pickle.dumps(fresh)
    batches = [proteins(300, seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda seqs: fresh.encode_flat(seqs).tolist(), batches))
    assert found == [[esm_ids(seq) for seq in seqs] for seqs in batches]
    assert pickle.dumps(fresh) == before
    assert pickle.loads(before)(["MK", ""], padding=True).input_ids[1] == [1, 1, 0, 2]


def test_pad_keeps_labels_that_are_not_integers():
    rows = [{**esm("M"), "labels": [0.5, 0.25, 1.5]}, {**esm(""), "labels": [0.75, 2.0]}]
    assert esm.pad(rows, return_tensors="pt").labels.tolist() == [[0.5, 0.25, 1.5], [0.75, 2, -100]]


def test_forms_that_transformers_takes():
    assert esm(np.array("MK")).input_ids == esm_ids("MK")
    assert esm.decode([20], clean_up_tokenization_spaces=False) == "M"
    assert esm.convert_tokens_to_ids(esm.sep_token) is None
    assert seqtok.get("esm2", model_max_length=np.int64(3)).encode("MK", truncation=True) == [
        0,
        20,
        2,
    ]
    with pytest.raises(seqtok.OptionError, match="colour"):
        esm.batch_decode([[20]], colour=1)


@pytest.mark.parametrize("name", ["esm2", "amplify"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_large_batch_equals_its_parts(name, side):
    tok, seqs = tokenizer(name), proteins(12_000)
    options = {"padding": "max_length", "truncation": True, "max_length": 300, "padding_side": side}
    whole = tok(seqs, **options, return_tensors="pt")
    parts = [
        tok(seqs[at : at + 500], **options, return_tensors="pt") for at in range(0, 12_000, 500)
    ]
    for key, value in whole.items():
        assert value.dtype == parts[0][key].dtype
        assert torch.equal(value, torch.cat([part[key] for part in parts]))
