import copy
import json
import pickle
import random

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import seqtok
from support import BERT, DATA, ESM2, EVERY_MODEL, SOURCES, forms, python, tokenizer, valid_input

OPTIONS = {
    "glm2": {"kind": "dna", "strand": "-"},
    "amplify": {"additive_mask": False},
    "progen2": {"terminals": True},
    "prott5": {"replace_rare": True},
    "calm": {"trim": True},
    "esm2": {"invalid": "unk"},
}


def upstream_form(name, text):
    if name == "ablang2":
        return "|".join(chain and f"<{chain}>" for chain in text.split("|"))
    return " ".join(text[i : i + 6] for i in range(len(text) - 5)) if name == "dnabert-6" else text


def letters(vocab, unk="[UNK]"):
    backend = tokenizers.Tokenizer(
        tokenizers.models.BPE({t: i for i, t in enumerate(vocab)}, [], unk_token=unk)
    )
    backend.add_special_tokens([token for token in vocab if len(token) > 1])
    return backend


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_the_backend_gives_the_same_ids(name):
    tok = tokenizer(name)
    backend = tok.backend_tokenizer

    @given(st.integers(0, 40), st.integers(0, 2**32))
    def check(size, seed):
        text = valid_input(name, size, random.Random(seed))
        if tok.mask_token and name not in ("magicbert", "dnabert-6"):
            text += tok.mask_token + text.lstrip("|")
        theirs = backend.encode(upstream_form(name, text), is_pretokenized=name == "magicbert")
        assert tok(text if text else [text]).input_ids in (theirs.ids, [theirs.ids])

    check()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("esmc", "m k*|tJ*\n"),
        ("prott5", "m kJ"),
        ("rnafm", "acgt"),
        ("nt-v2", "acg uacgRt"),
        ("evo", "|a b|| A C|G T"),
    ],
)
def test_the_backend_holds_the_rules_that_it_can(name, text):
    assert tokenizer(name).backend_tokenizer.encode(text).ids == tokenizer(name).encode(text)


def test_saved_folders_restore_and_load_without_seqtok(tmp_path):
    cases = []
    for name in EVERY_MODEL:
        options = {"model_max_length": 777, "padding_side": "left", "truncation_side": "random"}
        tok = seqtok.get(name, **SOURCES.get(name, {}), **OPTIONS.get(name, {}), **options)
        for number, saver in enumerate(forms(tok)):
            folder = tmp_path / f"{name}-{number}"
            saver.save_pretrained(folder)
            restored = seqtok.convert(folder)
            assert restored.spec.to_dict() == tok.spec.to_dict()
            assert not list(folder.glob("*.py"))
            text = valid_input(name, 20, random.Random(0))
            cases.append((str(folder), upstream_form(name, text), restored(text).input_ids))
    code = """
import json, sys
sys.modules["seqtok"] = None
from transformers import AutoTokenizer
for folder, text, ids in json.load(sys.stdin):
    tok = AutoTokenizer.from_pretrained(folder)
    assert tok(text, is_split_into_words=isinstance(text, list))["input_ids"] == ids, folder
    assert (tok.model_max_length, tok.padding_side) == (777, "left"), folder
print("same")
"""
    assert python(code, input=json.dumps(cases)) == "same"


def test_options_can_be_changed_on_loading(tmp_path):
    seqtok.get("progen2", terminals=True, model_max_length=9).save_pretrained(tmp_path)
    tok = seqtok.get("progen2", source=tmp_path, terminals=False)
    assert (tok.encode("M"), tok.model_max_length) == ([16], 9)


def test_format_version_1_keeps_opening():
    tok = seqtok.convert(DATA / "saved-v1")
    assert tok.encode("CAT") == [34, 23, 5, 11]


def test_a_later_format_is_refused(tmp_path):
    tokenizer("esm2").save_pretrained(tmp_path)
    config = tmp_path / "tokenizer_config.json"
    config.write_text(config.read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(seqtok.SourceError, match="Upgrade"):
        seqtok.convert(tmp_path)


def test_esm2_lands_on_the_table_however_it_comes(esm_upstream, tmp_path):
    esm_upstream.save_pretrained(tmp_path)
    for source in (ESM2, esm_upstream, tmp_path, tokenizer("esm2").backend_tokenizer):
        tok = seqtok.convert(source)
        assert (tok.spec, type(tok.encoder)) == (tokenizer("esm2").spec, seqtok.Table)


def test_added_tokens_come_along(esm_upstream, tmp_path):
    slow = copy.deepcopy(esm_upstream)
    slow.add_tokens(["<sep2>", "pS", "J"])
    slow.save_pretrained(tmp_path)
    text = "M<sep2>KpSJ<mask>"
    for tok in (seqtok.convert(slow), pickle.loads(pickle.dumps(seqtok.convert(tmp_path)))):
        batch = tok(text, return_offsets_mapping=True)
        assert batch.input_ids == slow.encode(text)
        assert [text[a:b] for a, b in batch.offset_mapping[1:-1]] == slow.tokenize(text)
        with pytest.raises(seqtok.InvalidInputError, match="position 4"):
            tok.encode("pSM0")


def test_an_unclaimed_alphabet_lands_on_the_table(tmp_path):
    backend = letters(["[PAD]", "[UNK]", *"TGCA"])
    seqtok.convert(backend).save_pretrained(tmp_path)
    tok = seqtok.convert(tmp_path)
    assert type(tok.encoder) is seqtok.Table
    assert tok.encode("acgun") == backend.encode("ACGTN").ids


def test_a_pipeline_that_rewrites_letters_is_not_mistaken_for_a_table():
    backend = tokenizer("esm2").backend_tokenizer
    backend.normalizer = tokenizers.normalizers.Replace("U", "X")
    assert seqtok.convert(backend).name == "text"
    assert seqtok.convert(backend).encode("MU") == [0, 20, 24, 2]


def test_two_claims_are_an_error_settled_by_name():
    backend = tokenizer("hyenadna").backend_tokenizer
    with pytest.raises(seqtok.SourceError, match="'caduceus' and 'hyenadna'"):
        seqtok.convert(backend)
    assert seqtok.get("caduceus", source=backend).name == "caduceus"
    with pytest.raises(seqtok.SourceError, match="'esm2' can read"):
        seqtok.get("esm2", source=backend)


ONLY_BY_NAME = {
    *("hyenadna", "caduceus", "evo", "evo2", "nt-v3", "agro-nt", "gpn", "generator"),
    "esm3",
}


@pytest.mark.parametrize("name", sorted(set(EVERY_MODEL) - ONLY_BY_NAME))
def test_a_bare_tokenizer_json_is_known_by_its_content(name, tmp_path):
    tokenizer(name).backend_tokenizer.save(str(tmp_path / "esm2.json"))
    assert seqtok.convert(tmp_path / "esm2.json").name == name


def test_the_last_resort_is_named_when_missing(monkeypatch):
    monkeypatch.setattr("seqtok._plugins.recognising.available", lambda: ["esm2"])
    with pytest.raises(seqtok.SourceError, match="seqtok-text"):
        seqtok.convert(BERT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"version": "1.0", "mod', "not valid JSON"),
        (b'{"a": 1}', "not a tokenizer.json"),
        (b"[]", "JSON object"),
        (b"\xff\xfe{", "UTF-8"),
    ],
)
def test_a_damaged_file_names_its_cause(tmp_path, content, cause):
    (tmp_path / "tokenizer.json").write_bytes(content)
    for source in (tmp_path, tmp_path / "tokenizer.json"):
        with pytest.raises(seqtok.SourceError, match=cause):
            seqtok.convert(source)


def test_what_is_no_tokenizer_is_refused(tmp_path):
    for source in (tmp_path, tmp_path / "absent", 5, ["Island"]):
        with pytest.raises(seqtok.SourceError):
            seqtok.convert(source)


def test_code_in_a_folder_is_never_run(tmp_path):
    tokenizer("esm2").save_pretrained(tmp_path, auto_class=True)
    (tmp_path / "tokenization_seqtok.py").write_text("raise SystemExit('ran')")
    assert seqtok.convert(tmp_path).encode("M") == [0, 20, 2]
