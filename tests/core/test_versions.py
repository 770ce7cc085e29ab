"""Files mean the same to each version of tokenizers and transformers. Ids are worked by hand."""

import json

import pytest
import tokenizers
from transformers import AutoTokenizer

import seqtok
from seqtok.compat import load_pipeline, pipeline_text
from support import esm_ids, forms, needs_bridge, tokenizer

VOCAB = {"a": 0, "b": 1, "ab": 2, "▁": 3, "Ġ": 4, " ": 5, "a ": 6, "ba": 7}


def pipeline(pre_tokenizer=None, normalizer=None, **model):
    model = {"type": "BPE", "vocab": VOCAB, "merges": [["a", "b"]], **model}
    steps = {"pre_tokenizer": pre_tokenizer, "normalizer": normalizer}
    return json.dumps({"version": "1.0", "added_tokens": [], "model": model, **steps})


def metaspace(**settings):
    return {"type": "Metaspace", "replacement": "▁", **settings}


BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}
IN_THREES = {"type": "Sequence", "pretokenizers": [{"type": "FixedLength", "length": 3}]}
FORMS = [
    (pipeline(), [2, 2]),
    (pipeline(merges=["a b"]), [2, 2]),
    (pipeline(metaspace(prepend_scheme="always", split=True)), [3, 2, 2]),
    (pipeline(metaspace(prepend_scheme="never", split=True)), [2, 2]),
    (pipeline(metaspace(add_prefix_space=True)), [3, 2, 2]),
    (pipeline(metaspace(add_prefix_space=False, prepend_scheme="always")), [2, 2]),
    (pipeline(IN_THREES), [2, 0, 1]),
    (pipeline(BYTE_LEVEL), [4, 2, 2]),
]


@pytest.mark.parametrize(("text", "ids"), FORMS)
def test_each_versions_form_is_read_and_saved_with_its_ids(text, ids, tmp_path):
    (tmp_path / "given.json").write_text(text)
    for number, tok in enumerate(forms(seqtok.get("text", source=tmp_path / "given.json"))):
        folder = tmp_path / str(number)
        tok.save_pretrained(folder)
        for each in (tok, seqtok.convert(folder), AutoTokenizer.from_pretrained(folder)):
            assert each.encode("abab") == ids


def test_what_is_written_is_what_the_oldest_version_reads():
    written = json.loads(pipeline_text(load_pipeline(pipeline(metaspace(prepend_scheme="never")))))
    assert written["model"]["merges"] == ["a b"]
    assert written["pre_tokenizer"]["add_prefix_space"] is False
    assert "FixedLength" not in pipeline_text(load_pipeline(pipeline(IN_THREES)))


@pytest.mark.parametrize(
    ("text", "given", "ids"),
    [
        (pipeline(ignore_merges=True), "ba", [7]),
        (pipeline(merges=[["a", " "]]), "a ", [6]),
        (pipeline(metaspace(prepend_scheme="never", split=False)), "a b", [0, 3, 1]),
        (pipeline(normalizer={"type": "ByteLevel"}), "a b", [0, 4, 1]),
    ],
)
def test_a_later_feature_works_or_names_its_version(text, given, ids):
    if tokenizers.__version__.startswith("0.15."):
        with pytest.raises(seqtok.SourceError, match=r"needs tokenizers 0\.\d+ or later"):
            load_pipeline(text)
    else:
        assert load_pipeline(pipeline_text(load_pipeline(text))).encode(given).ids == ids


@needs_bridge
def test_the_older_ways_in_keep_the_input_rules():
    hf = tokenizer("esm2").to_hf()
    one, many = getattr(hf, "encode_plus", hf), getattr(hf, "batch_encode_plus", hf)
    assert one("mk*")["input_ids"] == many(["mk*"])["input_ids"][0] == esm_ids("MK")
    for call, bad in ((one, "M0"), (many, ["M0"])):
        with pytest.raises(seqtok.InvalidInputError):
            call(bad)


@needs_bridge
def test_the_backends_path_decodes_a_batch():
    hf = tokenizer("text").to_hf()
    assert hf.decode([[7592], [7592, 7592]]) == ["hello", "hello hello"]
