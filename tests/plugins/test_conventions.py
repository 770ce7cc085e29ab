"""What each model itself expects, in every batch that is made for it."""

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, DataCollatorWithPadding

import seqtok
import seqtok_tools as st
from support import needs_bridge, tokenizer

saprot, evo = tokenizer("saprot"), tokenizer("evo")
STATES = "pynwrqhgdlvtmfsaeikc#"


def test_saprot_hides_the_amino_acid_alone():
    assert saprot.tokenize("M<mask>", structure="dv") == ["Md", "#v"]
    scan = st.variants(saprot, "MdKvXp", ["K2W", "M1A:K2C"])
    assert saprot.batch_decode(scan.masked_batch.input_ids[:, 1:3]) == ["Md#v", "#d#v"]
    text = "MdKv#pA#" * 200
    batch = st.MaskingCollator(saprot, 0.5, seed=0)([text])
    tokens = saprot.convert_ids_to_tokens(batch.input_ids[0, 1:-1])
    chosen = (batch.labels[0, 1:-1] != -100).tolist()
    assert "".join(token[1] for token in tokens) == text[1::2]
    hidden = [token[0] == "#" for token, is_chosen in zip(tokens, chosen, strict=True) if is_chosen]
    assert np.mean(hidden) == pytest.approx(0.8, abs=0.07)
    assert not any(chosen[2::4])


@pytest.mark.parametrize("wrap", [np.asarray, torch.tensor])
def test_a_saprot_score_sums_an_amino_acids_states(wrap):
    logits = np.random.default_rng(0).normal(size=(1, 4, 446))
    p = torch.tensor(logits).softmax(-1)[0, 2]
    new, old = (sum(p[saprot.spec.vocab[a + state]] for state in STATES) for a in "WK")
    score = st.variants(saprot, "MdKv", ["K2W"]).score(wrap(logits))
    assert score.tolist() == pytest.approx([(new / old).log().item()])


@pytest.mark.parametrize("name", ["hyenadna", "caduceus"])
@needs_bridge
def test_no_attention_mask_unless_it_is_asked_for(name, tmp_path):
    tok, seqs = tokenizer(name), ["ACGT", "A"]
    tok.save_pretrained(tmp_path)
    scan, hf = st.variants(tok, "ACGT", ["A1T"]), tok.to_hf()
    batches = [
        *(tok("ACGT"), tok(seqs, padding=True, return_tensors="pt"), tok.pad(tok(seqs))),
        *(hf(seqs), DataCollatorWithPadding(hf)([hf(seq) for seq in seqs]), tok.collate([[7]])),
        *(AutoTokenizer.from_pretrained(tmp_path)(seqs), seqtok.convert(tmp_path)(seqs)),
        *(st.windows(tok, seqs, 4, 0).batch, scan.batch, scan.masked_batch),
        tok(["A" * 1000] * 2200, return_tensors="np"),
    ]
    assert [list(batch) for batch in batches] == [["input_ids"]] * len(batches)
    assert list(st.MaskingCollator(tok)(seqs)) == ["input_ids", "labels"]
    for form in (tok, hf):
        mask = form(seqs, padding=True, return_attention_mask=True)["attention_mask"]
        assert mask == [[1] * 5, [0, 0, 0, 1, 1]]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("ACGUu", "ACGTt"),
        ("|s__Ulva sp. 12>|U u\n", "|s__Ulva sp. 12>|Tt"),
        ("`!@#acgU", "`!@#acgT"),
    ],
)
def test_evo_reads_u_as_t_outside_its_tags(text, read):
    assert bytes(evo.encode(text)) == bytes(evo([text, "A"]).input_ids[0]) == read.encode()
    assert bytes(evo.backend_tokenizer.encode(text).ids) == read.encode()


@pytest.mark.parametrize(("text", "position"), [("1 ACGT", 1), (">a\nACGT", 1), ("|1|AC2", 6)])
def test_evo_refuses_numbering_and_headers(text, position):
    with pytest.raises(seqtok.InvalidInputError, match=rf"index 1\), position {position}"):
        evo(["A", text])
    with pytest.raises(seqtok.InvalidInputError, match=f"position {position}"):
        evo.encode(text)


def test_esmc_does_not_recommend_a_token_that_it_never_saw():
    with pytest.raises(seqtok.OptionError, match="by itself") as caught:
        tokenizer("esmc")("MKT", "AYI")
    assert "|" not in str(caught.value)


def test_magicbert_finds_a_front_face_by_the_whole_name():
    tok = seqtok.get("magicbert", source=["Brazen Borrower", "Island", "Swamp", "Fire // Ice"])
    names = ["Brazen Borrower // Petty Theft", "brazen borrower/petty theft"]
    assert tok.tokenize(names) == ["Brazen Borrower"] * 2
    for name in ("Island/Swamp", "Fire // Water", "Petty Theft // Brazen Borrower"):
        with pytest.raises(seqtok.InvalidInputError, match="not a known card"):
            tok.encode([name])
