import copy

import esm
import pytest

import seqtok
from seqtok_esm import generate_fast_tokenizer
from support import proteins, tokenizer

msa = tokenizer("esm-msa")


@pytest.mark.parametrize("alias", ["esm", "esm1b", "esm1v"])
def test_aliases(alias):
    assert seqtok.get(alias).spec == tokenizer("esm2").spec


def test_an_alignment_is_rectangular_and_upper_case():
    assert msa(["MK<mask>A", "MK-A"]).input_ids == [[0, 20, 15, 32, 5], [0, 20, 15, 30, 5]]
    with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*2 columns.*3"):
        msa(["MKT", "MK"], padding=True)
    with pytest.raises(seqtok.InvalidInputError, match="insertion"):
        msa(["MkT"])


def test_a_random_crop_takes_the_same_columns():
    crops = [
        msa(["MKTAYI"] * 9, truncation_side="random", max_length=3, seed=s).input_ids
        for s in range(60)
    ]
    assert all(rows == rows[:1] * 9 for rows in crops)
    assert len({tuple(rows[0]) for rows in crops}) == 5


def test_a_fast_tokenizer_from_a_slow_one(esm_upstream):
    slow = copy.deepcopy(esm_upstream)
    slow.add_tokens(["pS", "<new>"])
    before = (set(vars(slow)), slow.get_vocab())
    fast = generate_fast_tokenizer(slow)
    assert (set(vars(slow)), slow.get_vocab()) == before
    assert fast.get_vocab() == slow.get_vocab()
    for text in [*proteins(5), "M pS<new><mask>K<null_1>"]:
        assert fast.encode(text).ids == slow.encode(text)
    pair = fast.encode("MK", "T")
    assert (pair.ids, pair.type_ids) == (slow.encode("MK", "T"), [0, 0, 0, 0, 1, 1])
    slow.eos_token = None
    assert generate_fast_tokenizer(slow).encode("M").ids == [0, 20]


@pytest.mark.parametrize(
    ("architecture", "name"),
    [("ESM-1b", "esm2"), ("ESM-1", "esm1"), ("MSA Transformer", "esm-msa")],
)
def test_fair_esm_alphabets(architecture, name):
    alphabet, text = esm.Alphabet.from_architecture(architecture), "MKT<mask>AY-"
    wanted = esm.data.BatchConverter(alphabet)([("", text)])[2][0].tolist()
    assert generate_fast_tokenizer(alphabet).encode(text).ids == wanted
    assert (seqtok.convert(alphabet).name, seqtok.convert(alphabet).encode(text)) == (name, wanted)
