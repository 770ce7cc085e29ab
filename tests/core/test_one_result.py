"""An input has one result, on every tokenizer and whichever way it goes."""

import pickle
import random
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

import seqtok
from support import (
    BERT,
    EVERY_MODEL,
    SEQUENCE_MODELS,
    esm_ids,
    forms,
    needs_bridge,
    python,
    tokenizer,
    valid_input,
)

esm, glm = tokenizer("esm2"), tokenizer("glm2")
MESSES = [str, str, str.lower, "{}\n".format, "{}*".format, " {}".format, "{}0".format]


@cache
def every_form(name):
    tok = tokenizer(name)
    with TemporaryDirectory() as folder:
        tok.save_pretrained(folder)
        return [*forms(tok), pickle.loads(pickle.dumps(tok)), seqtok.convert(folder)]


def outcome(call):
    try:
        return call()
    except seqtok.InvalidInputError as error:
        return error.index, error.position, error.problem


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_every_path_gives_the_same_ids_or_the_same_error(name):
    tok = tokenizer(name)

    @settings(max_examples=30)
    @given(st.lists(st.integers(-1, 12), min_size=1, max_size=4), st.integers(0, 2**32))
    def check(sizes, seed):
        rng = random.Random(seed)
        texts = [valid_input(name, size, rng)[: None if size >= 0 else 0] for size in sizes]
        if tok.spec.aligned:
            texts = texts[:1] * len(texts)
        elif tok.spec.is_sequence:
            texts = [rng.choice(MESSES)(text) for text in texts]
        alone = [outcome(lambda t=t: seqtok.Tokenizer.encode(tok, t)) for t in texts]
        errors = [(i, *result[1:]) for i, result in enumerate(alone) if isinstance(result, tuple)]
        batches = [texts, tuple(texts)] + ([] if name == "magicbert" else [pa.array(texts)])
        for form in every_form(name):
            for batch in batches:
                for call in (
                    lambda f=form, b=batch: f(b)["input_ids"],
                    lambda f=form, b=batch: f(b, return_special_tokens_mask=True)["input_ids"],
                    lambda f=form, b=batch: f.encode_flat(b).tolist(),
                ):
                    assert outcome(call) in (errors or [alone])

    check()


@pytest.mark.parametrize("name", SEQUENCE_MODELS)
def test_a_list_of_ids_decodes_as_an_array_does(name):
    tok = tokenizer(name)
    strays = st.lists(st.tuples(st.integers(0, 12), st.integers(0, len(tok) - 1)), max_size=2)

    @settings(max_examples=30)
    @given(st.integers(1, 12), st.integers(0, 2**32), strays, st.booleans())
    def check(size, seed, strays, skip):
        ids = tok.encode(valid_input(name, size, random.Random(seed)))
        for place, stray in strays:
            ids.insert(place, stray)
        assert [tok.decode(ids, skip)] * 2 == tok.batch_decode(np.array([ids, ids]), skip)

    check()


def plain_windows(ids, size, stride, left):
    """gLM2's overflow, a window at a time. A later window opens with the marker in force."""
    windows, start, end = [], 0, len(ids)
    while True:
        start, end = (max(end - size, 0), end) if left else (start, min(start + size, len(ids)))
        window, markers = ids[start:end], [i for i in ids[: start + 1] if i in (33, 34)]
        if markers and len(window) > 1 and window[0] not in (33, 34):
            window = window[1:] if window[1] in (33, 34) else [markers[-1], *window[1:]]
        windows.append(window)
        if start == 0 if left else end == len(ids):
            return windows
        if left:
            end = start + stride + any(i in (33, 34) for i in ids[:start])
        else:
            start = end - stride - any(i in (33, 34) for i in ids[: end - stride])


def test_overflow_repeats_no_residue():
    batch = glm("MKLEFIPQ", max_length=4, truncation=True, return_overflowing_tokens=True)
    assert glm.batch_decode(batch.input_ids) == ["MKLE", "FIPQ"]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from([*"MKLEFIPQ", "<+>", "<->"]), max_size=20), min_size=1),
    st.integers(2, 7),
    st.integers(0, 5),
    st.booleans(),
)
def test_overflow_with_and_without_markers(rows, size, stride, left):
    tok, stride = seqtok.get("glm2", auto_prepare_dna=False), stride % (size - 1)
    texts = ["".join(row) for row in rows]
    options = {"max_length": size, "stride": stride, "truncation_side": "left" if left else "right"}
    batch = tok(texts, truncation=True, return_overflowing_tokens=True, **options)
    wanted = [plain_windows(tok.encode(text), size, stride, left) for text in texts]
    assert batch.input_ids == [window for windows in wanted for window in windows]
    if not stride:
        residues = [i for row in batch.input_ids for i in row if i < 33]
        assert sorted(residues) == sorted(i for text in texts for i in tok.encode(text) if i < 33)


@pytest.mark.parametrize("name", sorted(set(SEQUENCE_MODELS) - {"esm-msa", "ablang2"}))
@needs_bridge
def test_an_added_token_leaves_the_decoding_of_the_rest_alone(name):
    tok, hf = tokenizer(name), tokenizer(name).to_hf()
    hf.add_tokens(["{new}"])
    text = valid_input(name, 9, random.Random(1))
    plain = tok.decode(tok.encode(text), skip_special_tokens=True)
    rows = hf([text, text + "{new}" + text, ""])["input_ids"]
    assert hf.batch_decode(rows, True) == [plain, plain + "{new}" + plain, ""]
    assert hf.batch_decode(rows)[0] == tok.decode(tok.encode(text))


class Prose:
    def __init__(self, preprocessor=None, encoder=None):
        self.preprocessor, self.encoder = preprocessor, encoder

    @seqtok.hookimpl
    def seqtok_spec(self, name):
        return seqtok.get("text", source=BERT).spec.replace(name=name)

    @seqtok.hookimpl
    def seqtok_preprocessor(self):
        return self.preprocessor

    @seqtok.hookimpl
    def seqtok_encoder(self, spec):
        inner = seqtok.get("text", source=BERT).encoder
        return (lambda batch: self.encoder(inner(batch))) if self.encoder else inner


def test_a_text_plugins_hooks_run_under_the_bridge(register):
    bert = tokenizer("text")
    tok = seqtok.get(register(Prose(lambda texts: [t.replace("cat", "dog") for t in texts])))
    for form in forms(tok):
        assert form.encode("a cat") == bert.encode("a dog")
        assert form(["cat"], ["a cat"])["input_ids"] == bert(["dog"], ["a dog"]).input_ids
        assert form(["a", "cat"], is_split_into_words=True)["input_ids"] == bert.encode("a dog")
    backwards = Prose(encoder=lambda rows: seqtok.Ragged.from_rows([row[::-1] for row in rows]))
    for form in forms(seqtok.get(register(backwards))):
        assert form.encode("a cat") == bert.encode("cat a")


@pytest.mark.parametrize("wrap", [np.array, pd.Series, lambda seqs: [bytearray(b"MK"), *seqs[1:]]])
@needs_bridge
def test_encodings_are_of_the_text_as_it_was(wrap):
    column = wrap(["MK", "TA"])
    batch = esm.to_hf()(column)
    if isinstance(column, list):
        column[0][:] = b"W"
    else:
        column[0] = "W"
    assert batch.tokens(0) == batch[0].tokens == ["<cls>", "M", "K", "<eos>"]


@pytest.mark.parametrize("residue", ["<unk>", "<UNK>", "<mask>"])
def test_a_star_before_any_residue_is_a_position(residue):
    assert tokenizer("saprot").tokenize("M*" + residue) == ["M#", "<unk>", residue.lower()]


@pytest.mark.parametrize("name", ["saprot", "nt-v2", "calm"])
def test_no_inner_token_can_be_typed(name):
    with pytest.raises(seqtok.InvalidInputError, match="position 4"):
        tokenizer(name).encode("ACG<?>")


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("texts", [["ACGTAC", ""], ["", "ACGTAC"], ["ACGTAC", "", ""]])
def test_padding_an_empty_row_of_kmers(texts, side):
    options = {"padding": True, "padding_side": side, "add_special_tokens": False}
    ids = tokenizer("dnabert-6")(texts, **options, return_tensors="np").input_ids
    assert ids.tolist() == [[727 if text else 0] for text in texts]


def test_large_batches_and_gzip_while_the_interpreter_shuts_down(tmp_path):
    code = f"""
import atexit, gzip, threading, seqtok, seqtok_tools as st
tok, path = seqtok.get("esm2"), {str(tmp_path / "a.gz")!r}
open(path, "wb").write(gzip.compress(b">a\\nMKLF\\n"))
def work():
    print(tok(["M" * 1000] * 2200, padding=True, return_tensors="np").input_ids.sum())
    print(st.encode_file(tok, path).tolist())
work()
atexit.register(work)
threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()
"""
    assert python(code).splitlines() == [str(2200 * 20_002), str([esm_ids("MKLF")])] * 3


class Gives:
    def __init__(self, ids):
        self.ids = ids

    @seqtok.hookimpl
    def seqtok_spec(self, name):
        return esm.spec.replace(name=name)

    @seqtok.hookimpl
    def seqtok_encoder(self, spec):
        ids = self.ids

        class Constant(seqtok.Encoder):
            def one(self, text):
                return ids.tolist()

            def __call__(self, batch):
                return seqtok.Ragged(ids.repeat(len(batch)), np.arange(len(batch) + 1))

        return Constant(spec)


@pytest.mark.parametrize(
    "ids", [np.uint8([200]), np.int64([200]), np.uint16([33]), np.int8([-1]), np.float32([4.5])]
)
def test_an_override_cannot_give_an_id_that_there_is_not(register, ids):
    tok = seqtok.get(register(Gives(ids)))
    for call in (tok.encode, tok.encode_flat, lambda text: tok([text] * 2)):
        with pytest.raises(seqtok.PluginError):
            call("M")


@pytest.mark.parametrize("item", [Seq(None, 5), SeqRecord(None), SeqRecord(Seq(None, 5))], ids=type)
def test_a_biopython_item_with_no_sequence_is_a_located_error(item):
    with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*missing"):
        esm(["MKT", item])


@needs_bridge
def test_arguments_by_position_and_arrow_scalars():
    hf, rows = esm.to_hf(), [{"input_ids": esm_ids("MK")}]
    for tok in (hf, esm):
        assert tok.pad(rows, "max_length", 8)["input_ids"] == [esm_ids("MK") + [1] * 4]
    assert hf.encode("MK", None, False, "max_length", None, 3) == [20, 15, 1]
    assert hf("MK", None, None, None, False)["input_ids"] == [20, 15]
    scalars = list(pa.array(["MK", "T", None]))
    assert esm(scalars[:2]).input_ids == [esm_ids("MK"), esm_ids("T")]
    assert esm.encode(scalars[0]) == esm_ids("MK")
    with pytest.raises(seqtok.InvalidInputError, match="index 2"):
        esm(scalars)


@pytest.mark.parametrize("target", [torch.bfloat16, torch.zeros(1, dtype=torch.bfloat16)])
def test_only_floats_change_type(target):
    batch = seqtok.Batch(input_ids=torch.tensor([3160]), attention_mask=torch.zeros(1)).to(target)
    assert (batch.input_ids.tolist(), batch.input_ids.dtype) == ([3160], torch.int64)
    assert batch.attention_mask.dtype == torch.bfloat16
    with pytest.raises(seqtok.OptionError, match="uint8"):
        batch.to(torch.uint8)


@pytest.mark.parametrize("name", ["esm2", "esm1", "hyenadna", "prott5"])
def test_collate_refuses_rows_that_have_their_specials(name):
    tok = tokenizer(name)
    bare = tok(["ACG", "A"], add_special_tokens=False).input_ids
    assert tok.collate(bare) == tok(["ACG", "A"])
    padded = tok(["ACG", "A"], add_special_tokens=False, padding=True).input_ids
    for rows in ([bare[0], tok.encode("A")], padded):
        with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*already"):
            tok.collate(rows)


@pytest.mark.parametrize("tensors", [None, "pt"])
@pytest.mark.parametrize(
    ("name", "text"), [("esm2", "MKT"), ("nt-v2", "ACGTACGT"), ("dnabert-6", "ACGTACGT")]
)
def test_pad_refuses_labels_that_are_one_a_residue(name, text, tensors):
    tok = tokenizer(name)
    rows = [{**tok(text), "labels": [1] * len(text)}] * 2
    with pytest.raises(seqtok.InvalidInputError, match="one for each id"):
        tok.pad(rows, return_tensors=tensors)
    several_classes = [{**tok(text), "labels": [0.0] * 14}] * 2
    assert len(tok.pad(several_classes, return_tensors=tensors).labels[0]) == 14
