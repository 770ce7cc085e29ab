"""AntiBERTy, AbLang2, ProGen3, ProstT5 and ESM3: upstream's ids, and each model's traps."""

import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import seqtok
import seqtok_tools as tools
from support import AMINO_ACIDS, forms, needs_bridge, tokenizer

ablang = tokenizer("ablang2")
EVQ_DIQ = [0, 6, 15, 10, 22, 25, 0, 5, 16, 10, 22]
EXAMPLES = [
    ("antiberty", {}, "EVQLV", [2, 8, 22, 18, 14, 22, 3]),
    ("antiberty", {}, "evq LV", [2, 8, 22, 18, 14, 22, 3]),
    ("antiberty", {}, "EV_LV", [2, 8, 22, 4, 14, 22, 3]),
    ("antiberty", {}, "EXX", [2, 8, 1, 1, 3]),
    ("ablang2", {}, "EVQ|DIQ", EVQ_DIQ),
    ("ablang2", {}, "<EVQ>|<DIQ>", EVQ_DIQ),
    ("ablang2", {}, "evq | diq\n", EVQ_DIQ),
    ("ablang2", {}, "EVQ|", EVQ_DIQ[:6]),
    ("ablang2", {}, "|DIQ", EVQ_DIQ[5:]),
    ("ablang2", {}, "E*|XB*", [0, 6, 23, 22, 25, 0, 24, 24, 23, 22]),
    ("ablang2", {"chain": "heavy"}, "EVQ", EVQ_DIQ[:6]),
    ("ablang2", {"chain": "light"}, "DIQ", EVQ_DIQ[5:]),
    ("ablang2", {"chain": "light"}, "EVQ|DIQ", EVQ_DIQ),
    ("progen3", {}, "MKTAY", [1, 6, 20, 18, 27, 8, 32, 7, 2]),
    ("progen3", {}, "mkt*", [1, 6, 20, 18, 27, 7, 2]),
    ("progen3", {}, "M<span_12><mask>", [1, 6, 20, 46, 5, 7, 2]),
    ("progen3", {"already_reversed": True}, "TKM", [1, 7, 27, 18, 20, 6, 2]),
    ("prostt5", {}, "MKT", [149, 19, 14, 11, 1]),
    ("prostt5", {}, "m k t", [149, 19, 14, 11, 1]),
    ("prostt5", {}, "UZobJJ", [149, 23, 23, 23, 23, 2, 2, 1]),
    ("prostt5", {"replace_rare": False}, "BOUZ", [149, 24, 25, 26, 27, 1]),
    ("prostt5", {"kind": "3di"}, "dvp", [148, 135, 131, 138, 1]),
    ("prostt5", {"kind": "3di"}, "DVP", [148, 135, 131, 138, 1]),
    ("prostt5", {"kind": "3di"}, "dXxB<extra_id_0>", [148, 135, 2, 2, 2, 127, 1]),
    ("esm3", {}, "MKTAY", [0, 20, 15, 11, 5, 19, 2]),
    ("esm3", {}, "MK_A|GG", [0, 20, 15, 32, 5, 31, 6, 6, 2]),
]


@pytest.mark.parametrize(("name", "options", "text", "ids"), EXAMPLES)
def test_examples(name, options, text, ids):
    tok = seqtok.get(name, **options)
    for form in forms(tok):
        assert form.encode(text) == ids
    assert tok([text, text]).input_ids == tok.encode_flat([text, text]).tolist() == [ids, ids]
    assert tok(pa.array([text, text])).input_ids == [ids, ids]


@pytest.mark.parametrize("name", ["antiberty", "ablang2", "progen3", "esm3"])
def test_golden_cases(name):
    if not (root := os.environ.get("SEQTOK_TEST_DATA")):
        pytest.skip("SEQTOK_TEST_DATA is not set")
    lines = Path(root, "golden", "models", f"{name}.jsonl").read_text("utf-8").splitlines()
    texts, ids = ([json.loads(line)[key] for line in lines] for key in ("text", "input_ids"))
    assert len(texts) >= 10
    for tok in forms(tokenizer(name)):
        assert tok(texts)["input_ids"] == list(map(tok.encode, texts)) == ids


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("antiberty", "ablang2", "progen3", "prostt5", "esm3")),
        ("ablang2", {"chain": "heavy", "examples": ["EVQL", "E", "EVQ|DIQ", "QVQLVESGG|"]}),
        ("progen3", {"already_reversed": True}),
        ("prostt5", {"kind": "3di"}),
    ],
)
def test_conformance(name, options):
    seqtok.testing.check_plugin(name, **options)


@pytest.mark.parametrize(
    ("name", "text", "position", "advice"),
    [
        ("ablang2", "EV-Q|DIQ", 3, "padding"),
        ("ablang2", "EVQ|D.IQ", 6, "gap"),
        ("ablang2", "EVQ", 1, "heavy or light"),
        ("ablang2", "E|V|Q", 4, "third chain"),
        ("ablang2", "E<mask>Q|", 2, r"mask is '\*'"),
        ("ablang2", "<mask>|DIQ", 1, r"mask is '\*'"),
        ("ablang2", "<EVQ|DIQ", 1, "no place"),
        ("ablang2", "EVQ|D0", 6, "not an amino acid"),
        ("antiberty", "EVQ|DIQ", 4, "by itself"),
        ("progen3", "MK*T", 3, "no token"),
        ("progen3", "<span_1>MKT2", 12, "adds the digits"),
        ("prostt5", "<fold2AA> d v p", 1, "kind='3di'"),
        ("esm3", "MK:GG", 3, r"Join chains with '\|'"),
    ],
)
def test_refusals_are_located(name, text, position, advice):
    with pytest.raises(seqtok.InvalidInputError, match=f"position {position}:.*{advice}"):
        tokenizer(name).encode(text)
    with pytest.raises(seqtok.InvalidInputError, match=rf"index 1\), position {position}:"):
        tokenizer(name)(["", text])


@pytest.mark.parametrize(("name", "option"), [("ablang2", "chain"), ("prostt5", "kind")])
def test_a_wrong_choice_is_refused(name, option):
    with pytest.raises(seqtok.OptionError, match=f"{option} must be"):
        seqtok.get(name, **{option: "dna"})


def antibody_ids(heavy, light):
    text = "|".join(f"<{chain}>" if chain else "" for chain in (heavy, light))
    return ["<MRHKDESTNQCGPAVIFYWL->*X|".index(letter) for letter in text]


chains = st.text(AMINO_ACIDS + "*X", max_size=6)


@given(st.lists(st.tuples(chains, chains), min_size=1, max_size=5))
def test_ablang2_takes_a_pair_in_every_form(pairs):
    wanted = [antibody_ids(*pair) for pair in pairs]
    heavies, lights = map(list, zip(*pairs, strict=True))
    texts = list(map("|".join, pairs))
    for given_as in ([pairs], [iter(pairs)], [np.array(pairs)], [heavies, lights], [texts]):
        assert ablang(*given_as).input_ids == wanted
    assert ablang.encode_flat(heavies, lights).tolist() == wanted
    assert ablang.encode(*pairs[0]) == ablang(*pairs[0]).input_ids == wanted[0]

    batch = ablang(texts, return_offsets_mapping=True)
    for text, spans in zip(texts, batch.offset_mapping, strict=True):
        assert "".join(text[start:end] for start, end in spans) == text.replace("|", "")


@needs_bridge
def test_ablang2_pairs_under_the_bridge():
    hf = ablang.to_hf()
    assert hf("EVQ", "DIQ")["input_ids"] == hf.encode("EVQ", "DIQ") == EVQ_DIQ
    assert hf.tokenize("E", "D") == ablang.tokenize("E", "D") == list("<E>|<D>")


def test_ablang2_refuses_what_is_no_pair():
    for given_as in (["EVQ", "DIQ"],), ([("EVQ", None)],), (["E", "V"], ["D"]), (["E", "V"], "DI"):
        with pytest.raises(seqtok.InvalidInputError):
            ablang(*given_as)
    with pytest.raises(seqtok.OptionError, match="offsets"):
        ablang("EVQ", "DIQ", return_offsets_mapping=True)


def test_ablang2_pads_decodes_and_counts_residues():
    ids = ablang(["EVQ|DIQ", "EVQ|"], padding=True, return_tensors="np").input_ids
    assert ids[1].tolist() == EVQ_DIQ[:6] + [21] * 5
    assert ablang.batch_decode(ids) == ["<EVQ>|<DIQ>", "<EVQ>|-----"]
    assert ablang.batch_decode(ids, skip_special_tokens=True) == ["EVQ|DIQ", "EVQ|"]
    assert ablang.residue_mask(ids).sum(1).tolist() == [6, 3]


def test_ablang2_variants_count_residues_through_both_chains():
    scan = tools.variants(ablang, "EVQ|DIQ", ["I5W"])
    assert scan.masked_batch.input_ids.tolist() == [antibody_ids("EVQ", "D*Q")]


@pytest.mark.parametrize("tensors", [None, "np", "pt"])
@pytest.mark.parametrize(
    ("side", "short"), [("right", [0, 1, 2, 3, 4, 0]), ("left", [0, 0, 1, 2, 3, 4])]
)
def test_progen3_numbers_its_positions(tensors, side, short):
    tok, options = tokenizer("progen3"), {"padding_side": side, "return_tensors": tensors}
    for batch in (tok(["MK", "M"], padding=True, **options), tok.pad(tok(["MK", "M"]), **options)):
        assert list(batch) == ["input_ids", "position_ids", "sequence_ids"]
        assert np.asarray(batch.position_ids).tolist() == [[0, 1, 2, 3, 4, 5], short]
        assert np.asarray(batch.sequence_ids).tolist() == [[0] * 6] * 2


def test_prostt5_decodes_a_translation_and_leaves_the_prefix_out_of_the_residues():
    protein, states = tokenizer("prostt5"), seqtok.get("prostt5", kind="3di")
    assert protein.decode([0, 135, 131, 138, 1], skip_special_tokens=True) == "dvp"
    assert states.decode([0, 19, 14, 11, 1], skip_special_tokens=True) == "MKT"
    ids = protein("MKT", return_tensors="np").input_ids
    assert protein.residue_mask(ids).tolist() == [[False, True, True, True, False]]


def test_prostt5_takes_files_with_no_prefix_only_by_name():
    vocab = tokenizer("prostt5").get_vocab()
    source = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocab, unk_token="<unk>"))
    source.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    source.post_processor = tokenizers.processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 1)]
    )
    assert seqtok.convert(source).name != "prostt5"
    assert seqtok.get("prostt5", source=source).encode("mkt") == [149, 19, 14, 11, 1]
    assert seqtok.get("prostt5", source=source, kind="3di").encode("D") == [148, 135, 1]


def test_the_vocabulary_of_esmc_is_esm3_only_by_name():
    backend = tokenizer("esmc").backend_tokenizer
    assert seqtok.convert(backend).name == "esmc"
    assert seqtok.get("esm3", source=backend).encode("M_") == [0, 20, 32, 2]


@pytest.mark.parametrize(
    ("name", "ids"), [("esm3", [0, 20, 32, 32, 3, 2]), ("antiberty", [2, 15, 4, 4, 1, 3])]
)
def test_the_backend_reads_an_underscore_as_a_mask(name, ids):
    assert tokenizer(name).backend_tokenizer.encode("m__J").ids == ids


def test_three_letter_codes_stay_in_the_heavy_chain():
    tok = seqtok.get("ablang2", chain="heavy", plugins=["three-letter"])
    assert tok.encode("Ala-Cys-Gly") == antibody_ids("ACG", "")
