"""What input means. Each case goes through the single, small-batch and large-batch paths."""

import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqtok
from support import AMINO_ACIDS, esm_ids, proteins, tokenizer

esm = tokenizer("esm2")


def ids_of(tok, text):
    ids = tok.encode(text)
    assert tok([text]).input_ids == [ids]
    assert tok.encode_flat(["", text] * 150).tolist()[1::2] == [ids] * 150
    return ids


@pytest.mark.parametrize(
    "text", ["M K T A Y\n", "\tMKT\r\nAY", "MK\u00a0TAY", "mktay", "MKTAY*", "MKTAY* \n"]
)
def test_whitespace_case_and_a_final_star_change_nothing(text):
    assert ids_of(esm, text) == [0, 20, 15, 11, 5, 19, 2]


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("esm2", "MJJK", [0, 20, 3, 3, 15, 2]),
        ("esm2", "M*K**", [0, 20, 3, 15, 3, 2]),
        ("esm2", "MK*<mask>", [0, 20, 15, 3, 32, 2]),
        ("esm2", "M<MASK>k<Mask>", [0, 20, 32, 15, 32, 2]),
        ("esm2", "M<null_1>", [0, 20, 31, 2]),
        ("esm2", "", [0, 2]),
        ("esm2", "*", [0, 2]),
        ("esm1", "MKJ", [32, 20, 15, 3]),
        ("esmc", "MK*|T*", [0, 20, 15, 31, 11, 2]),
        ("amplify", "MX-K", [3, 22, 1, 1, 17, 4]),
        ("hyenadna", "ACGU", [7, 8, 9, 10, 1]),
        ("hyenadna", "NR-", [11, 6, 6, 1]),
        ("rnafm", "acgt", [0, 4, 5, 6, 7, 2]),
    ],
)
def test_each_symbol_is_one_position(name, text, ids):
    assert ids_of(tokenizer(name), text) == ids


@pytest.mark.parametrize(
    "symbol", ["0", ">", "[MASK]", "é", "<foo>", "\0", "\ud800", "\x80", "\xfb", "\u212a"]
)
def test_anything_else_is_an_error_or_one_unknown(symbol):
    with pytest.raises(
        seqtok.InvalidInputError, match=rf"position 3: {re.escape(repr(symbol))}.*invalid='unk'"
    ):
        esm.encode(f"MK{symbol}T")
    with pytest.raises(ValueError, match="index 1") as caught:
        esm(["MK", f"M K{symbol}T"])
    assert (caught.value.index, caught.value.position, caught.value.symbol) == (1, 4, symbol)
    assert ids_of(seqtok.get("esm2", invalid="unk"), f"MK{symbol}T") == [0, 20, 15, 3, 11, 2]


def test_an_error_deep_in_a_large_batch_names_its_item():
    seqs = proteins(8000)
    seqs[7001] = "MK5"
    with pytest.raises(seqtok.InvalidInputError, match=r"item 7002 \(index 7001\), position 3"):
        esm.encode_flat(seqs)


def test_a_token_cannot_span_two_items():
    with pytest.raises(seqtok.InvalidInputError, match="index 0"):
        esm(["M<ma", "sk>K"], add_special_tokens=False)


@pytest.mark.parametrize("missing", [None, float("nan"), 5])
def test_a_missing_item_is_named(missing):
    with pytest.raises(seqtok.InvalidInputError, match="index 2"):
        esm(["MK", "T", missing])


def test_a_list_is_tokens_or_one_sequence():
    assert esm.encode(["M", "<mask>", "K"]) == [0, 20, 32, 15, 2]
    assert esm.encode(["MKT"]) == esm_ids("MKT")
    assert esm.encode([]) == [0, 2]
    with pytest.raises(seqtok.InvalidInputError, match="one input"):
        esm.encode(["MKT", "AYI"])


def test_an_empty_batch_is_empty():
    assert esm([]) == {"input_ids": [], "attention_mask": []}
    assert esm([], padding=True, return_tensors="np").input_ids.shape == (0, 0)
    assert esm.encode_flat([]).offsets.tolist() == [0]
    assert esm.batch_decode([]) == []


def test_a_pair_needs_a_pair_form():
    with pytest.raises(seqtok.OptionError, match=r"Join chains with '\|'"):
        tokenizer("amplify")("MKT", "AYI")


def test_a_long_sequence_is_whole_with_one_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert [len(row) for row in esm(["A" * 1030] * 3).input_ids] == [1032] * 3
    assert [(w.category, w.filename) for w in caught] == [(seqtok.LengthWarning, __file__)]
    with pytest.warns(seqtok.LengthWarning):
        assert len(esm.encode("A" * 1023)) == 1025
    assert len(esm.encode("A" * 1030, truncation=True)) == 1024
    with pytest.raises(seqtok.OptionError, match="max_length"):
        tokenizer("hyenadna")("ACGT", truncation=True)


def test_decoding_keeps_positions():
    assert esm.decode([0, 20, 3, 32, 15, 2, 1], skip_special_tokens=True) == "MXXK"
    assert esm.decode([0, 20, 32, 2]) == "<cls>M<mask><eos>"
    assert tokenizer("hyenadna").decode([7, 6, 3, 1], skip_special_tokens=True) == "ANN"
    assert tokenizer("esmc").decode([0, 5, 31, 5, 2], skip_special_tokens=True) == "A|A"


SYMBOLS = [*AMINO_ACIDS, *"mkJj** \n\u00a0", "<mask>", "<UNK>", "7", "é", "[X]"]


@given(
    st.lists(st.lists(st.sampled_from(SYMBOLS), max_size=12), min_size=1, max_size=5), st.booleans()
)
def test_messy_text_matches_a_symbol_by_symbol_reading(batch, specials):
    tok = seqtok.get("esm2", invalid="unk")
    found = tok(
        ["".join(row) for row in batch], return_offsets_mapping=True, add_special_tokens=specials
    )
    for symbols, ids, offsets in zip(batch, found.input_ids, found.offset_mapping, strict=True):
        kept = [symbol for symbol in symbols if not symbol.isspace()]
        kept = kept[:-1] if kept[-1:] == ["*"] else kept
        body = [
            32 if s == "<mask>" else esm_ids(s.upper())[1] if s.upper() in list(AMINO_ACIDS) else 3
            for s in kept
        ]
        assert ids == ([0, *body, 2] if specials else body)
        assert tok.encode("".join(symbols)) == [0, *body, 2]
        assert ["".join(symbols)[a:b] for a, b in offsets if b] == kept


@pytest.mark.parametrize("mess", [str, str.lower, "{}*".format, "{}\n".format, " ".join])
def test_large_batches(mess):
    seqs = proteins(6000)
    wanted, messy = [esm_ids(seq) for seq in seqs], [mess(seq) for seq in seqs]
    assert esm.encode_flat(messy).tolist() == wanted
    batch = esm(messy, padding=True, return_tensors="np")
    assert [row[mask == 1].tolist() for row, mask in zip(*batch.values(), strict=True)] == wanted
    assert esm.batch_decode(batch.input_ids, skip_special_tokens=True) == seqs


@pytest.mark.parametrize("at", [5, 39_999_990])
def test_a_bad_symbol_anywhere_in_a_chromosome(at):
    with pytest.raises(seqtok.InvalidInputError, match=f"position {at + 1}:"):
        tokenizer("hyenadna").encode_flat("A" * at + "0" + "A" * (40_000_000 - at))
