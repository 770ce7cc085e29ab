"""The models that are built on ``subwords`` and ``pattern``. Their vocabularies are not ours."""

import json
import re

import pytest
from tokenizers import Tokenizer

import seqtok
import seqtok_tools as st
from seqtok.testing import check_plugin
from support import DATA, proteins

FILES = {"dnabert-2": "", "gena-lm": "", "protgpt2": "", "molformer": "bert_vocab.txt"}
SMILES = [*(DATA / "smiles.txt").read_text().split(), "l"]  # which the pattern does not match


@pytest.fixture
def source(sample):
    return lambda name: sample(f"vocab/{name}/LICENSE").parent / FILES[name]


@pytest.mark.parametrize("name", FILES)
def test_upstreams_ids(name, source, sample):
    tok = seqtok.get(name, source=source(name), model_max_length=None)
    lines = sample(f"../golden/models/{name}.jsonl").read_text().splitlines()
    texts, wanted = zip(*((c["text"], c["input_ids"]) for c in map(json.loads, lines)), strict=True)
    assert tok(texts).input_ids == list(map(tok.encode, texts)) == list(wanted)
    assert seqtok.convert(source(name), model_max_length=None).spec == tok.spec


@pytest.mark.parametrize("name", FILES)
def test_it_conforms(name, source):
    check_plugin(name, source=source(name))


def test_a_model_refuses_anothers_vocabulary(source):
    with pytest.raises(seqtok.SourceError, match="not a tokenizer that 'gena-lm'"):
        seqtok.get("gena-lm", source=source("dnabert-2"))


def test_unknown_bases_and_runs_of_them(source):
    dnabert, gena = (seqtok.get(name, source=source(name)) for name in ("dnabert-2", "gena-lm"))
    assert dnabert.encode("acgnnt") == [1, 5, 3206, 0, 0, 8, 2]
    found = gena("ACNNNNN\nNNNNNGT", return_offsets_mapping=True)
    assert found.input_ids == [1, 24, 5, 9, 15, 2]
    assert found.offset_mapping[1:-1] == [(0, 2), (2, 13), (13, 14), (14, 15)]
    assert gena.decode(found.input_ids, skip_special_tokens=True) == "AC-GT"


def test_protgpt2_writes_the_form_that_it_was_trained_on(source):
    tok = seqtok.get("protgpt2", source=source("protgpt2"))
    upstream = Tokenizer.from_file(str(source("protgpt2") / "tokenizer.json"))
    seqs = [(proteins(1, size)[0] * 200)[:size] for size in (1, 59, 60, 61, 120, 200)]
    forms = ["<|endoftext|>" + "\n".join(re.findall(".{1,60}", s)) + "<|endoftext|>" for s in seqs]
    wanted = [upstream.encode(form).ids for form in forms]
    assert tok([seq.lower() + "*" for seq in seqs]).input_ids == wanted
    assert tok(forms, add_special_tokens=False).input_ids == wanted
    assert tok.batch_decode(wanted, skip_special_tokens=True) == seqs
    assert tok.batch_decode(wanted) == forms
    ids = tok(seqs, padding=True, return_tensors="np").input_ids
    assert list(map(len, st.per_residue(tok, ids, ids[..., None]))) == list(map(len, seqs))
    with pytest.raises(seqtok.InvalidInputError, match="position 3"):
        tok("MK0")


@pytest.fixture
def smiles(tmp_path):
    (tmp_path / "bert_vocab.txt").write_bytes("\r\n".join(SMILES).encode("utf-8-sig"))
    return tmp_path / "bert_vocab.txt"


def test_an_atom_that_is_spelt_as_two_others_conforms(tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join([*SMILES[:-1], "S", "Sc"]))
    spec = seqtok.get("molformer", source=tmp_path / "vocab.txt").spec
    spec = spec.replace(options={"pattern": "Sc|" + spec.options["pattern"]})
    check_plugin("molformer", ["ClC%10", "Sc", "c1[nH]c1.[Na+]"], source=spec)
    assert seqtok.convert(spec).tokenize("ScSC") == ["Sc", "S", "C"]


def test_a_pattern_cuts_smiles_and_passes_nothing_over(smiles):
    tok = seqtok.get("molformer", source=smiles)
    found = tok([" ClC%10[nH]\n", ""], return_offsets_mapping=True)
    assert found.input_ids == [[0, 15, 4, 17, 13, 1], [0, 1]]
    assert found.offset_mapping[0][1:-1] == [(1, 3), (3, 4), (4, 7), (7, 11)]
    assert tok.tokenize("[NH]<mask>") == ["[NH]", "<mask>"]
    assert tok.decode(found.input_ids[0], skip_special_tokens=True) == "ClC%10[nH]"
    for bad, position in (("CXC", 2), ("CC[Xe]", 3), ("CCO ethanol", 4), ("C[nH", 2), ("cl", 2)):
        with pytest.raises(seqtok.InvalidInputError, match=rf"index 1\), position {position}"):
            tok(["C", bad])
    assert seqtok.get("molformer", source=smiles, invalid="unk").encode("CX[Xe]") == [
        0,
        4,
        20,
        20,
        1,
    ]


@pytest.mark.parametrize("pattern", [None, "(", "C*"])
def test_a_pattern_that_cannot_work_is_refused(smiles, pattern):
    spec = seqtok.get("molformer", source=smiles).spec
    with pytest.raises(seqtok.OptionError, match="pattern"):
        seqtok.convert(spec.replace(options={"pattern": pattern}))
