import gzip
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import normalizers, pre_tokenizers
from transformers import AutoTokenizer

import seqtok
import seqtok_text
from support import BERT, fasta, forms, needs_bridge, run, tokenizer

LINES = ["Héllò hôw are ü?", "Hello! How are you? I'm fine, thank you.", "Call 911!"] * 20
texts = st.lists(
    st.sampled_from([*LINES[:3], "naïve 東京 🙂", " [MASK] ", "unaffable\n", "x"]),
    min_size=1,
    max_size=3,
).map(" ".join)


@pytest.mark.parametrize(
    "model",
    [
        BERT,
        "openai-community/gpt2",
        "FacebookAI/roberta-base",
        "distilbert/distilbert-base-uncased",
    ],
)
def test_ids_type_ids_and_offsets_are_those_of_transformers(model):
    ours, theirs = seqtok.convert(model), AutoTokenizer.from_pretrained(model)
    assert ours.name == "text"

    @given(st.lists(texts, min_size=2, max_size=2), st.booleans(), st.integers(8, 60))
    def check(batch, paired, limit):
        inputs = [batch, batch[::-1]][: 1 + paired]
        options = {"return_offsets_mapping": True, "truncation": True, "max_length": limit}
        options["padding"] = ours.pad_token is not None
        found, wanted = ours(*inputs, **options), theirs(*inputs, **options)
        assert found == {key: wanted[key] for key in found}
        assert ("token_type_ids" in found) == (model == BERT)
        assert ours.encode(batch[0]) == theirs.encode(batch[0])

    check()


def test_words_and_decoding():
    ours, theirs = tokenizer("text"), AutoTokenizer.from_pretrained(BERT)
    options = {"is_split_into_words": True, "return_offsets_mapping": True}
    assert ours(["unaffable", "Cat"], **options) == dict(theirs(["unaffable", "Cat"], **options))
    assert ours.decode(theirs.encode("Unaffable cat"), skip_special_tokens=True) == "unaffable cat"
    with pytest.raises(seqtok.InvalidInputError, match="index 1"):
        ours(["a", "\ud800"])


def stages(folder, text):
    return json.loads(
        run("show", "text", "--option", f"source={folder}", "--text", text, "--json").stdout
    )


def test_steps_can_be_replaced_and_shown(tmp_path):
    tok = seqtok.get(
        "text",
        source=BERT,
        normalizer=normalizers.Sequence([normalizers.NFD(), normalizers.StripAccents()]),
        pre_tokenizer=pre_tokenizers.Sequence(
            [pre_tokenizers.Whitespace(), pre_tokenizers.Digits(True)]
        ),
        single="$A [SEP]",
        pair="[CLS] $A [MASK] $B:1",
    )
    tok.save_pretrained(tmp_path)
    assert stages(tmp_path, "Héllò hôw are ü?")["normalized"] == "Hello how are u?"
    assert stages(tmp_path, "Call 911!")["pieces"] == [
        ["Call", 0, 4],
        ["9", 5, 6],
        ["1", 6, 7],
        ["1", 7, 8],
        ["!", 8, 9],
    ]
    for loaded in (*forms(tok), seqtok.convert(tmp_path)):
        assert loaded.tokenize("a", add_special_tokens=True) == ["a", "[SEP]"]
        assert loaded("a", "b")["token_type_ids"] == [0, 0, 0, 1]
    assert seqtok.get("text", source=tmp_path, single="[CLS] $A").tokenize("é 91", None, True) == [
        "[CLS]",
        "e",
        "9",
        "1",
    ]
    with pytest.raises(seqtok.OptionError, match="normalizer"):
        seqtok.get("text", source=BERT, normalizer=str.lower)


def test_the_bert_recipe_trains_saves_and_reloads(tmp_path):
    (tmp_path / "wiki.txt.gz").write_bytes(gzip.compress("\r\n".join(LINES).encode()))
    assert run("train", tmp_path / "wiki.txt.gz", "-o", tmp_path / "out").returncode == 0
    assert run("train", tmp_path / "wiki.txt.gz", "-o", tmp_path / "out").returncode == 1
    assert stages(tmp_path / "out", "I'm fine,")["pieces"] == [
        ["i", 0, 1],
        ["'", 1, 2],
        ["m", 2, 3],
        ["fine", 4, 8],
        [",", 8, 9],
    ]
    loaded = [
        seqtok.convert(tmp_path / "out" / name) for name in ("", "tokenizer.json", "vocab.txt")
    ]
    for tok in [*loaded, seqtok_text.train(iter(LINES))]:
        assert tok.convert_ids_to_tokens(list(range(5))) == [
            "[UNK]",
            "[CLS]",
            "[SEP]",
            "[PAD]",
            "[MASK]",
        ]
        batch = tok("Héllò ü?", "Call 911 z")
        assert (
            " ".join(tok.convert_ids_to_tokens(batch.input_ids))
            == "[CLS] hello u ? [SEP] call 911 [UNK] [SEP]"
        )
        assert batch.token_type_ids == [0] * 5 + [1] * 4
    assert len({tuple(tok.encode(LINES[1])) for tok in loaded}) == 1


def test_berts_own_vocab_txt_gets_berts_pipeline(tmp_path):
    tokenizer("text").save_pretrained(tmp_path)
    assert seqtok.convert(tmp_path / "vocab.txt").encode(
        "Héllo?!"
    ) == AutoTokenizer.from_pretrained(BERT).encode("Héllo?!")


@pytest.mark.parametrize("recipe", ["bpe", "unigram"])
def test_other_recipes_round_trip(recipe):
    tok = seqtok_text.train(LINES, recipe, 300)
    assert tok.decode(tok.encode(LINES[1]), skip_special_tokens=True) == LINES[1]


@pytest.mark.parametrize("recipe", seqtok_text.RECIPES)
def test_training_on_fasta_sees_only_sequences(tmp_path, recipe):
    dna = "".join(random.Random(0).choices("ACGT", k=5000))
    (tmp_path / "a.fa").write_text(fasta([dna, dna.lower()]))
    tok = seqtok_text.train(tmp_path / "a.fa", recipe, 60)
    assert set("".join(tok.spec.tokens[5:]).upper()) <= set("ACGT#")
    assert "".join(tok.tokenize(dna[:400].lower())).replace("#", "").upper() == dna[:400]
    assert len(tok.encode(dna[:400])) < 300


def test_a_mistyped_file_name_is_not_trained_on():
    with pytest.raises(FileNotFoundError):
        seqtok_text.train(["wiki.trian.txt"])


def test_a_table_of_prose_is_not_trained_on_as_proteins(tmp_path):
    (tmp_path / "a.csv").write_text("id,sequence\na,hello there\nb,all is well\n")
    with pytest.raises(seqtok.InvalidInputError, match="not of sequences"):
        seqtok_text.train(tmp_path / "a.csv")


@needs_bridge
def test_tokens_empty_batches_and_random_crops():
    tok = tokenizer("text")
    assert tok.encode(tok.tokenize("unaffable cat")) == tok.encode("unaffable cat")
    assert tok.to_hf()([])["input_ids"] == []
    with pytest.raises(seqtok.OptionError, match="random"):
        seqtok.convert(tok, truncation_side="random").to_hf()("a b c", max_length=3)
