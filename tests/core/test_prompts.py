"""Tokenizer.prompt and stop_token_id."""

import pickle
import random

import pytest

import seqtok
from support import SEQUENCE_MODELS, forms, tokenizer, valid_input


@pytest.mark.parametrize(
    ("name", "options", "text", "tokens", "stop"),
    [
        ("hyenadna", {}, "acg", ["A", "C", "G"], "[SEP]"),
        ("progen2", {"terminals": True}, "MK", ["1", "M", "K"], "2"),
        ("progen2", {}, "1MK", ["1", "M", "K"], "2"),
        ("progen3", {}, "MK", ["<bos>", "1", "M", "K"], "2"),
        ("progen3", {"already_reversed": True}, "", ["<bos>", "2"], "1"),
        ("generator", {}, "GATTAC", ["<s>", "GATTAC"], "</s>"),
        ("evo", {}, "AC", ["A", "C"], "<0x00>"),
    ],
)
def test_a_prompt_is_open(name, options, text, tokens, stop):
    tok = seqtok.get(name, **options)
    for each in (*forms(tok), pickle.loads(pickle.dumps(tok))):
        assert each.convert_ids_to_tokens(each.prompt(text)["input_ids"]) == tokens
        assert each.convert_ids_to_tokens(each.stop_token_id) == stop


@pytest.mark.parametrize("name", [n for n in SEQUENCE_MODELS if n not in ("ablang2", "esm-msa")])
def test_prompts_end_in_the_last_column(name):
    tok = tokenizer(name)
    seqs = [valid_input(name, size, random.Random(size)) for size in (3, 12)]
    batch = tok.prompt(seqs, return_tensors="pt")
    for seq, row in zip(seqs, batch.input_ids.tolist(), strict=True):
        wanted = [*tok.spec.single.head, *tok.encode(seq, add_special_tokens=False)]
        assert row == [tok.spec.padding_id] * (len(row) - len(wanted)) + wanted


def test_truncation_keeps_the_end():
    tok = seqtok.get("progen2", terminals=True)
    assert tok.decode(tok.prompt("MKTAY", max_length=3).input_ids) == "1AY"


def test_a_pair_stays_open_too():
    assert tokenizer("esm2").prompt("M", "K").input_ids == [0, 20, 2, 15]


def test_a_model_whose_rows_are_always_closed_refuses():
    with pytest.raises(seqtok.OptionError, match="closes every chain"):
        tokenizer("ablang2").prompt("EVQ|")
