from functools import partial

import numpy as np
import pytest
import tokenizers
import torch

import seqtok
from support import forms, proteins, tokenizer

amplify = tokenizer("amplify")
LARGER = ["<pad>", "<unk>", "<mask>", "<bos>", "<eos>", *"|XBOUZJLAGVSERTIDPKQNFYMHWC"]


def write(path, tokens):
    backend = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({t: i for i, t in enumerate(tokens)}, "<unk>")
    )
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Split("", "removed")
    if "<bos>" in tokens and "<eos>" in tokens:
        ends = [(token, tokens.index(token)) for token in ("<bos>", "<eos>")]
        backend.post_processor = tokenizers.processors.TemplateProcessing(
            "<bos> $A <eos>", special_tokens=ends
        )
    backend.save(str(path))
    return path


def test_the_published_file(sample):
    path = sample("vocab/amplify.tokenizer.json")
    tok, upstream = seqtok.convert(path), tokenizers.Tokenizer.from_file(str(path))
    assert tok.spec == seqtok.get("amplify", source=path).spec == amplify.spec
    assert tok(proteins(9)).input_ids == [row.ids for row in upstream.encode_batch(proteins(9))]


def test_the_32_token_layout_takes_its_ids_from_the_file(tmp_path):
    tok = seqtok.convert(write(tmp_path / "t.json", LARGER))
    assert (tok.name, len(tok), tok.encode("MKX")) == ("amplify", 32, [3, 28, 23, 6, 4])


@pytest.mark.parametrize("token", LARGER[:5])
def test_a_missing_special_token_is_named(tmp_path, token):
    with pytest.raises(seqtok.SourceError, match=f"lacks {token}"):
        seqtok.get("amplify", source=write(tmp_path / "t.json", [t for t in LARGER if t != token]))


@pytest.mark.parametrize("tok", forms(amplify))
def test_upstreams_methods_without_its_faults(tok):
    assert (len(tok), tok.token_to_id("M"), tok.token_to_id("?")) == (27, 22, 1)
    assert [tok.id_to_token(i) for i in (20, 27, -1)] == ["F", "<unk>", "<unk>"]
    assert tok.decode(tok.encode("METVAL"), skip_special_tokens=True) == "METVAL"
    assert tok.decode(tok.encode(["M", "E"])) == "<bos>ME<eos>"
    assert tok.encode("m<MASK>K *\n") == [3, 22, 2, 17, 4]
    assert tok.encode("MKTAYI", max_length=5) == [3, 22, 17, 13, 4]
    assert tok.encode("MKTA", max_length=5, padding="max_length") == [3, 22, 17, 13, 4]
    assert tok.encode(
        list("MKT"), max_length=2, add_special_tokens=False, return_tensors="pt"
    ).tolist() == [[22, 17]]
    crops = {
        tok.decode(tok.encode("MKTA", max_length=4, random_truncate=True, seed=s), True)
        for s in range(40)
    }
    assert crops == {"MK", "KT", "TA"}
    with pytest.raises(seqtok.InvalidInputError):
        tok.encode("MK[MASK]A")


def test_workers_do_not_repeat_each_others_crops():
    crop = partial(amplify.encode, max_length=12, random_truncate=True)
    loader = torch.utils.data.DataLoader(
        [max(proteins(9), key=len)] * 16, None, collate_fn=crop, num_workers=2
    )
    crops = list(loader)
    assert crops[::2] != crops[1::2]


def test_tensors_carry_the_additive_mask():
    seqs, additive = ["MK", "T"], [[0, 0, 0, 0], [0, 0, 0, -np.inf]]
    assert amplify(seqs, padding=True).attention_mask == [[1, 1, 1, 1], [1, 1, 1, 0]]
    for kind in ("np", "pt"):
        batch = amplify(seqs, padding=True, return_tensors=kind)
        assert batch.attention_mask.tolist() == additive
        assert amplify.pad(amplify(seqs), return_tensors=kind).attention_mask.tolist() == additive
        assert amplify.pad(batch).attention_mask.tolist() == additive
    plain = seqtok.get("amplify", additive_mask=False)
    assert plain(seqs, padding=True, return_tensors="pt").attention_mask[1].tolist() == [1, 1, 1, 0]


def test_the_32_token_layout_takes_a_plain_mask(tmp_path):
    path = write(tmp_path / "t.json", LARGER)
    seqtok.convert(path).save_pretrained(tmp_path / "saved")
    for source, options, padding in (
        (path, {}, 0),
        (tmp_path / "saved", {}, 0),
        (path, {"additive_mask": True}, -np.inf),
        (tmp_path / "saved", {"additive_mask": True}, -np.inf),
    ):
        batch = seqtok.convert(source, **options)(["M", ""], padding=True, return_tensors="np")
        assert batch.attention_mask[1, -1] == padding


@pytest.mark.parametrize("additive", [True, False])
@pytest.mark.parametrize("wrap", [list, np.float32, torch.tensor])
@pytest.mark.parametrize(("on", "off"), [(1.0, 0.0), (0.0, -np.inf), (0.0, -1e9)])
def test_pad_reads_a_mask_in_either_form(additive, wrap, on, off):
    tok = seqtok.get("amplify", additive_mask=additive)
    yes, no = (0, -np.inf) if additive else (1, 0)
    for last, wanted in ((on, yes), (off, no)):
        rows = [
            {"input_ids": [3, 22, 4], "attention_mask": wrap([on, on, last])},
            {"input_ids": [3, 4], "attention_mask": wrap([on, on])},
        ]
        mask = tok.pad(rows, return_tensors="pt").attention_mask
        assert mask.tolist() == [[yes, yes, wanted], [yes, yes, no]]


@pytest.mark.parametrize("tok", forms(amplify))
def test_what_upstreams_collator_calls(tok):
    assert tok.special_token_ids == {0, 1, 2, 3, 4}
    ids = tok.encode(list("MK" * 400), 512, random_truncate=True)
    assert (ids.size(0), ids.dtype, ids[[0, -1]].tolist()) == (512, torch.int64, [3, 4])
    assert tok.encode("MKT", 4, False).tolist() == [22, 17, 13]
    assert tok.encode("MKT", None, random_truncate=True).tolist() == [3, 22, 17, 13, 4]
