"""Things that are not sequences, although their letters would pass."""

import warnings
from pathlib import Path

import pyarrow as pa
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

import seqtok
from seqtok_tools import MaskingCollator, Record
from support import EVERY_MODEL, esm_ids, forms, tokenizer

esm = tokenizer("esm2")
FOLDING = ["esm2", "esm1", "esmc", "amplify", "protbert", "prott5", "progen2", "glm2"]
LOOKALIKES = {
    **dict.fromkeys(
        [
            *("Met-Lys-Thr", "MetLysThr", "MET LYS THR", "MET-LYS-THR", "met lys thr"),
            *("Met Lys Thr*", "H-Met-Lys-Thr-OH", "MET\u00a0LYS\u00a0THR", "MET, LYS, THR"),
            "GLY SER MSE\r\nHIS ABA",
        ],
        "three-letter",
    ),
    **dict.fromkeys(["MK-TaayI", "MK.TAYi", "m-K"], "A3M"),
    **dict.fromkeys(["AYpSK", "pYEpTL"], "phosphorylated"),
    **dict.fromkeys(["proteins.fasta", "Mine.FAA.gz"], "encode_file"),
}


def every_way(tok, text):
    """Calls, each with the index that its error should have."""
    yield lambda: tok.encode(text), None
    yield lambda: tok(["MFK", text], padding=True), 1
    yield lambda: tok.encode_flat(pa.array(["MFK", text])), 1
    yield lambda: tok.encode_flat(["MFKL" * 100] * 2000 + [text]), 2000
    yield lambda: forms(tok)[-1](["MFK", text], return_offsets_mapping=True), 1


@pytest.mark.parametrize("name", [*FOLDING, "glm2 for proteins"])
def test_a_lookalike_is_refused_with_its_cause(name):
    tok = tokenizer(name) if name in FOLDING else seqtok.get("glm2", kind="protein")
    for text, cause in LOOKALIKES.items():
        for call, index in every_way(tok, text):
            with pytest.raises(seqtok.InvalidInputError, match=cause) as caught:
                call()
            assert caught.value.index == index


@pytest.mark.parametrize(
    "text",
    [
        "METLYSTHR",
        "metlysthr",
        "MKtayIAK",
        "mk-tay",
        "MK-TAY",
        "MET LYS",
        "AYpSKa",
        "AYpK",
        "aypsk",
    ],
)
def test_what_is_a_protein_still_folds(text):
    wanted = esm_ids(text.upper().replace(" ", ""))
    assert esm.encode(text) == esm([text, "Mk", "A-"]).input_ids[0] == wanted


def test_a_special_token_is_no_lower_case():
    assert esm(["M-<mask>", "K"]).input_ids[0] == [0, 20, 30, 32, 2]


PIECES = ["Met", "MET", "lys", "Lys", "THR", "-", " ", ".", "p", "S", "a", "K", "fa", "\u00a0", "*"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.sampled_from(["K", "k", ""]))
def test_the_quick_screen_never_decides_otherwise(text, neighbour):
    def result(batch):
        try:
            return esm.encode_flat(batch)[0].tolist()
        except seqtok.InvalidInputError as error:
            return error.problem

    # Beside a text with gaps and one in each case, every text is looked at closely.
    assert result([text, neighbour]) == result([text]) == result([text, "A-", "a"])
    assert result(pa.array([text, neighbour])) == result([text])


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_a_path_is_not_text(name):
    for given_as in (Path("proteins.fasta"), [Path("proteins.fasta")] * 2):
        with pytest.raises(seqtok.InvalidInputError, match="encode_file"):
            tokenizer(name)(given_as)


@pytest.mark.parametrize("record", [Record("ACE", "MKT"), SeqRecord(Seq("MKT"), id="ACE")])
def test_a_record_is_its_sequence(record):
    for tok in forms(esm):
        assert tok(record)["input_ids"] == tok.encode(record) == esm_ids("MKT")
        assert tok([record, record])["input_ids"] == [esm_ids("MKT")] * 2
    assert MaskingCollator(esm, 0)([record]).input_ids.tolist() == [esm_ids("MKT")]


@pytest.mark.parametrize("name", [*FOLDING, "saprot", "esm-msa"])
@pytest.mark.parametrize("text", ["MKF:AYI", "MKF/AYI"])
def test_no_advice_fuses_two_chains(name, text):
    advice = r"with '\|'" if name == "amplify" else "each chain"
    with pytest.raises(seqtok.InvalidInputError, match=f"position 4.*{advice}") as caught:
        tokenizer(name).encode(text)
    assert "Remove" not in str(caught.value)


@pytest.mark.parametrize("name", ["dnabert-6", "nt-v2", "hyenadna", "rnafm", "evo", "glm2"])
def test_overlapping_kmers_are_never_joined(name):
    tok = tokenizer(name)
    for call in (tok.encode, lambda text: tok(["ACGTAC", text])):
        with pytest.raises(seqtok.InvalidInputError, match="overlapping 5-mers"):
            call("GATTA ATTAC TTACA TACAG")
    for spaced in ("GATTA CAGAT TACAG", "AAAAAAAAAA AAAAAAAAAA"):
        assert tok.encode(spaced) == tok.encode(spaced.replace(" ", ""))


def test_the_length_warning_names_the_first_long_item_and_is_shown_once():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for before in (2, 3):
            esm(["M"] * before + ["M" * 1030, "M" * 2000])
    (warning,) = caught
    assert "item 3 (index 2) has 1032 tokens" in str(warning.message)
    assert warning.message.index == 2
