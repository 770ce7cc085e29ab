"""Loading and saving never change ids unnoticed."""

import json

import pytest
from transformers import AutoTokenizer

import seqtok
from support import BERT, BRIDGED, run, tokenizer


def saved_with(folder, model, drop=(), **settings):
    AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    path = folder / "tokenizer_config.json"
    config = {key: value for key, value in json.loads(path.read_text()).items() if key not in drop}
    path.write_text(json.dumps(config | settings))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (BERT, {"do_lower_case": False}),
        (BERT, {"strip_accents": False, "tokenize_chinese_chars": False}),
        (BERT, {"added_tokens_decoder": {"30522": {"content": "ello", "special": False}}}),
        ("openai-community/gpt2", {"add_prefix_space": True}),
        ("FacebookAI/roberta-base", {"add_prefix_space": True}),
    ],
)
def test_the_configuration_overrides_the_file(tmp_path, model, settings):
    saved_with(tmp_path, model, **settings)
    text, theirs = "Hello café 東京", AutoTokenizer.from_pretrained(tmp_path)
    assert theirs.encode(text) != AutoTokenizer.from_pretrained(model).encode(text)
    assert seqtok.convert(tmp_path).encode(text) == theirs.encode(text)


def test_the_old_name_of_the_limit(tmp_path):
    saved_with(tmp_path, BERT, drop=["model_max_length"], max_len=77)
    assert AutoTokenizer.from_pretrained(tmp_path).model_max_length == 77
    assert seqtok.convert(tmp_path).model_max_length == 77


@pytest.mark.parametrize("bridged", BRIDGED)
def test_no_stale_file_changes_the_ids_of_a_saved_tokenizer(tmp_path, bridged):
    (tmp_path / "special_tokens_map.json").write_text('{"pad_token": "<pad>"}')
    (tmp_path / "added_tokens.json").write_text('{"MK": 30}')
    (tmp_path / "vocab.txt").write_text("[PAD]\n")
    (tmp_path / "notes.txt").write_text("mine")
    tok = tokenizer("protbert")
    (tok.to_hf() if bridged else tok).save_pretrained(tmp_path)
    for loaded in (AutoTokenizer.from_pretrained(tmp_path), seqtok.convert(tmp_path)):
        assert loaded(["MK", ""], padding=True)["input_ids"] == [[2, 21, 12, 3], [2, 3, 0, 0]]
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"notes.txt", "tokenizer.json", "tokenizer_config.json"}


@pytest.mark.parametrize("name", ["tokenizer_config.json", "special_tokens_map.json", "vocab.txt"])
def test_training_replaces_a_file_only_when_told_to(tmp_path, name):
    (tmp_path / "text").write_text("one small model\n")
    (tmp_path / name).write_text("mine")
    command = ["train", tmp_path / "text", "-o", tmp_path, "--recipe", "bpe"]
    assert "--overwrite" in run(*command).stderr
    assert (tmp_path / name).read_text() == "mine"
    assert run(*command, "--overwrite").returncode == 0
    assert not (tmp_path / "vocab.txt").exists()
