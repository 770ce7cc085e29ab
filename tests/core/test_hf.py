"""The transformers bridge, with the real things that use a tokenizer."""

import copy
import pickle
import random
from functools import partial

import datasets
import pytest
import tokenizers
import torch
import transformers as tf

import seqtok
from support import (
    EVERY_MODEL,
    esm_ids,
    needs,
    needs_bridge,
    proteins,
    python,
    tokenizer,
    valid_input,
)

pytestmark = needs_bridge


@pytest.fixture
def hf():
    return tokenizer("esm2").to_hf()


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_it_is_a_fast_tokenizer_with_our_results(name):
    tok, text = tokenizer(name), valid_input(name, 12, random.Random(0))
    wanted = tok([text, text], padding=True, return_tensors="pt")
    for hf in (tok.to_hf(), pickle.loads(pickle.dumps(tok.to_hf())), copy.deepcopy(tok.to_hf())):
        assert isinstance(hf, tf.PreTrainedTokenizerFast)
        assert (len(hf), hf.pad_token_id) == (len(tok), tok.pad_token_id)
        batch = hf([text, text], padding=True, return_tensors="pt")
        assert batch.keys() == wanted.keys()
        assert all(torch.equal(batch[key], wanted[key]) for key in wanted)
        assert batch.tokens(1) == tok.tokenize(text, add_special_tokens=True, padding=True)
        assert hf.batch_decode(batch["input_ids"], True) == tok.batch_decode(wanted.input_ids, True)


def test_input_rules_hold(hf):
    assert hf("m k*")["input_ids"] == hf.encode("mk") == esm_ids("MK")
    with pytest.raises(seqtok.InvalidInputError):
        hf(["MK0"])


def test_one_row_decodes_as_a_batch(hf):
    assert hf.batch_decode([20, 15]) == ["MK"]


def test_encodings_describe_the_batch(hf):
    batch = pickle.loads(pickle.dumps(hf(["M <mask>K"], ["T"], padding="max_length", max_length=8)))
    assert batch.sequence_ids(0) == [None, 0, 0, 0, None, 1, None, None]
    assert (batch.char_to_token(0, 8), tuple(batch.token_to_chars(0, 2))) == (3, (2, 8))
    assert hf(["MK", "T"], is_split_into_words=True).word_ids() == [None, 0, 0, 1, None]
    crop = hf(proteins(1, 3), truncation_side="random", max_length=9)
    assert crop.tokens() == hf.convert_ids_to_tokens(crop["input_ids"][0])


def test_changes_through_transformers_are_followed(hf, tmp_path):
    hf.padding_side, hf.model_max_length = "left", 5
    assert hf(["MKTAY", ""], padding=True, truncation=True)["input_ids"] == [
        esm_ids("MKT"),
        [1, 1, 1, 0, 2],
    ]
    hf.model_max_length = 50
    hf.add_tokens(["new"])
    hf.add_special_tokens({"sep_token": "<sep>"})
    hf.save_pretrained(tmp_path)
    for tok in (hf, seqtok.convert(tmp_path), tf.AutoTokenizer.from_pretrained(tmp_path)):
        assert tok.encode("m new<sep>K*") == [0, 20, 33, 34, 15, 2]
    assert hf.decode([0, 20, 33, 34], skip_special_tokens=True) == "Mnew"
    with pytest.raises(seqtok.InvalidInputError):
        hf.encode("new0")


@needs("transformers", "5", "add_eos_token")
def test_a_template_replaced_through_transformers_is_followed(hf):
    hf.add_eos_token = False
    assert hf.encode("MK") == hf.backend_tokenizer.encode("MK").ids == [20, 15]


def test_added_tokens_keep_each_plugins_own_behaviour():
    glm, kmers, cards = (tokenizer(name).to_hf() for name in ("glm2", "dnabert-6", "magicbert"))
    for hf in (glm, kmers, cards):
        hf.add_tokens(["Elf"])
    assert glm.encode("ACElfGT") == [33, 29, 31, 37, 32, 30]
    assert kmers.encode("acgtacgElf") == [2, 727, 2896, 4101, 3]
    assert (cards.encode(["elf"]), cards.card_token_ids()[-1]) == ([2, 305, 3], 305)


def test_a_replaced_pipeline_is_obeyed(hf):
    assert 32 not in hf.encode("<mask>", split_special_tokens=True)
    hf.backend_tokenizer.normalizer = tokenizers.normalizers.Replace("K", "M")
    assert hf("MK")["input_ids"] == esm_ids("MM")


def test_auto_tokenizer_can_give_the_full_tokenizer(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path / "modules"))
    tokenizer("magicbert").save_pretrained(tmp_path, auto_class=True)
    load = "from transformers import AutoTokenizer"
    load += f"; t = AutoTokenizer.from_pretrained({str(tmp_path)!r}, trust_remote_code=True)"
    assert python(f"{load}; print(t.encode(['sol ring']), t.is_card_id(13))") == "[2, 13, 3] True"


def test_the_real_model_gives_the_same_logits(esm_model, esm_upstream):
    seqs = proteins(4, longest=60)
    ours, theirs = (
        tok(seqs, padding=True, return_tensors="pt") for tok in (tokenizer("esm2"), esm_upstream)
    )
    assert torch.equal(esm_model(**ours).logits, esm_model(**theirs).logits)


@pytest.mark.parametrize("bridged", [True, False])
def test_fill_mask(hf, esm_model, esm_upstream, bridged):
    texts = ["MKTAYIAK<mask>RQISFVK", "M<mask>T"]
    ours, theirs = (
        tf.pipeline("fill-mask", model=esm_model, tokenizer=tok)(texts, batch_size=2)
        for tok in (hf if bridged else tokenizer("esm2"), esm_upstream)
    )
    for found, wanted in zip(ours, theirs, strict=True):
        assert found == [
            guess | {"sequence": guess["sequence"].replace(" ", "")} for guess in wanted
        ]


@pytest.mark.parametrize("bridged", [True, False])
def test_stock_collators(hf, esm_upstream, bridged):
    rows = [dict(hf(seq)) for seq in proteins(5, longest=50)]
    for make in (tf.DataCollatorWithPadding, tf.DataCollatorForLanguageModeling):
        batches = []
        for tok in (hf if bridged else tokenizer("esm2"), esm_upstream):
            torch.manual_seed(0)
            batches.append({key: value.tolist() for key, value in make(tok)(rows).items()})
        assert batches[0] == batches[1]


def test_trainer(hf, esm_model, tmp_path):
    arguments = tf.TrainingArguments(
        tmp_path, max_steps=2, per_device_train_batch_size=4, report_to=[], use_cpu=True
    )
    trainer = tf.Trainer(
        copy.deepcopy(esm_model),
        arguments,
        tf.DataCollatorForLanguageModeling(hf),
        [dict(hf(seq)) for seq in proteins(8, longest=50)],
        processing_class=hf,
    )
    assert 0 < trainer.train().training_loss < 10
    assert seqtok.convert(tmp_path / "checkpoint-2").spec == hf.spec


@pytest.mark.parametrize("name", ["esm2", "glm2"])
@pytest.mark.parametrize("bridged", [True, False])
def test_datasets_map_in_two_processes_has_a_stable_fingerprint(name, bridged):
    seqs, build = proteins(20), lambda **options: seqtok.get(name, **options)
    table = datasets.Dataset.from_dict({"seq": seqs})

    def mapped(tok):
        tok = tok.to_hf() if bridged and isinstance(tok, seqtok.Tokenizer) else tok
        return table.map(tok, input_columns="seq", batched=True, num_proc=2)

    used = build().to_hf() if bridged else build()
    used(seqs, padding=True, truncation=True)
    first = mapped(build())
    assert list(first["input_ids"]) == tokenizer(name)(seqs).input_ids
    assert (
        first._fingerprint == mapped(used)._fingerprint != mapped(build(invalid="unk"))._fingerprint
    )


def test_a_fingerprint_is_the_same_in_another_process():
    code = "import seqtok; from datasets.fingerprint import Hasher"
    code += "; t = seqtok.get('glm2'); print(Hasher.hash([t, t.to_hf()]))"
    assert python(code) == python(code)


def test_spawned_dataloader_workers(hf):
    seqs = proteins(6)
    collate = partial(hf, padding=True, return_tensors="pt")
    loader = torch.utils.data.DataLoader(
        seqs, 3, collate_fn=collate, num_workers=2, multiprocessing_context="spawn"
    )
    found = [row[row != 1].tolist() for batch in loader for row in batch["input_ids"]]
    assert found == [esm_ids(seq) for seq in seqs]


def test_an_added_letter_is_folded_and_saved_as_it_is_read(hf, tmp_path):
    rna = tokenizer("rnafm").to_hf()
    hf.add_tokens(["J"])
    rna.add_tokens(["T"])
    rna.save_pretrained(tmp_path)
    assert hf.tokenize("Jj") == ["J", "J"]
    assert (
        rna.encode("TU") == tf.AutoTokenizer.from_pretrained(tmp_path).encode("TU") == [0, 25, 7, 2]
    )
