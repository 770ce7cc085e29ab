"""Clean input gives upstream's ids, through every interface."""

import hashlib
import json

import pytest

import seqtok
from support import BRIDGED, DATA, EVERY_MODEL, SOURCES, UPSTREAM, tokenizer


def not_padding(ids, pad, case):
    """The mask of upstream's ids, for the cases that record none."""
    if isinstance(ids, list):
        return [not_padding(item, pad, case) for item in ids]
    return int(ids != pad or not case["options"].get("padding"))


@pytest.mark.parametrize("bridged", BRIDGED)
@pytest.mark.parametrize("path", sorted((DATA / "golden").iterdir()), ids=lambda path: path.stem)
def test_golden_cases(path, bridged):
    tok = tokenizer(path.stem.removesuffix("-auto"))
    if path.stem == "glm2":
        tok = seqtok.get("glm2", auto_prepare_dna=False)
    tok = tok.to_hf() if bridged else tok
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    assert len(cases) > 20
    for case in cases:
        texts, options = (
            (case["text"], case.get("text_pair")),
            {**case["options"], "verbose": False},
        )
        batch = tok(*texts, **options)
        assert batch["input_ids"] == case["input_ids"], case
        wanted = case.get("attention_mask") or not_padding(
            case["input_ids"], tok.pad_token_id, case
        )
        assert batch["attention_mask"] == wanted, case
        if isinstance(case["text"], str) or path.stem == "magicbert":
            assert tok.encode(*texts, **options) == case["input_ids"], case


@pytest.mark.parametrize("name", UPSTREAM)
def test_vocabulary_conventions_and_examples(name):
    tok, facts = tokenizer(name), UPSTREAM[name]
    tokens = tok.convert_ids_to_tokens(list(range(facts["size"])))
    assert hashlib.sha256("\n".join(tokens).encode()).hexdigest() == facts["sha256"]
    assert len(tok) == (128 if name == "prott5" else facts["size"])
    assert dict(tok.spec.specials) == facts["specials"]
    assert tok.spec.template == facts["template"]
    assert (tok.model_max_length, tok.padding_side) == (facts["max_length"], facts["padding_side"])
    for text, ids in facts["examples"].items():
        assert tok.encode(text) == ids
        assert tok([text, text]).input_ids == [ids, ids]


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_conformance(name):
    assert seqtok.testing.check_plugin(name, **SOURCES.get(name, {})) is None


def test_every_installed_name_is_covered():
    tested_apart = {"dnabert-2", "gena-lm", "protgpt2", "molformer"}
    assert set(seqtok.available()) == {*EVERY_MODEL, "esm", "esm1b", "esm1v", *tested_apart}
