"""The subword models and AMPLIFY, on made-up vocabularies with the form of the published ones."""

import json
import random
import re
from functools import cache
from itertools import count, product

import pytest
from Bio.Seq import reverse_complement
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import seqtok
import seqtok_tools as st
from seqtok.testing import check_plugin
from support import AMINO_ACIDS, DATA, fasta, proteins

SUBWORD_MODELS = ["dnabert-2", "gena-lm", "protgpt2"]
SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
UNK, CLS, SEP, GAP = 0, 1, 2, 5
END, LINE_END = "<|endoftext|>", "\u010a"


def dna(size, seed=0, letters="ACGT"):
    return "".join(random.Random(seed).choices(letters, k=size))


def made_up_bpe(size, singles, letters, probe, **options):
    """A BPE of a model's size, with the ids for the one text by which that model is known."""
    rng = random.Random(0)
    merges = {word[: i + 1]: (word[:i], word[i]) for word in probe for i in range(1, len(word))}
    for _ in range(600):
        pair = rng.choice([*letters, *list(merges)[:60]]), rng.choice(letters)
        if pair[0] not in probe:
            merges.setdefault("".join(pair), pair)
    unreached = map("".join, product(letters, repeat=12))
    tokens = [token for token in (*singles, *merges) if token not in probe]
    tokens += [next(unreached) for _ in range(size - len(tokens) - len(probe))]
    free = (i for i in count() if i not in probe.values())
    vocab = {token: next(free) for token in tokens} | probe
    return Tokenizer(models.BPE(vocab, list(merges.values()), **options))


@cache
def library(name):
    """Made by the tokenizers library alone, which so gives the expected ids."""
    if name == "protgpt2":
        singles = [END, *sorted(pre_tokenizers.ByteLevel.alphabet())]
        made = made_up_bpe(50_257, singles, AMINO_ACIDS, {"MKT": 1857, "AY": 355})
        made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        made.post_processor, made.decoder = processors.ByteLevel(), decoders.ByteLevel()
        made.add_special_tokens([END])
        return made
    if name == "dnabert-2":
        probe = {"GATTA": 260, "CA": 12}
        made = made_up_bpe(4096, [*SPECIALS, *"ACGT"], "ACGT", probe, unk_token="[UNK]")
        made.pre_tokenizer = pre_tokenizers.Whitespace()
        made.add_special_tokens(SPECIALS)
    else:
        probe = {"G": 9, "ATTAC": 178, "A": 6}
        made = made_up_bpe(32_000, [*SPECIALS, *"-CTNR"], "ACGT", probe, unk_token="[UNK]")
        runs = normalizers.Replace(Regex("N{10,}"), "-")
        made.normalizer = normalizers.Sequence([normalizers.Strip(), runs])
        made.pre_tokenizer = pre_tokenizers.Split("-", "isolated")
        made.add_special_tokens([*SPECIALS, "-"])
    made.post_processor = processors.BertProcessing(("[SEP]", SEP), ("[CLS]", CLS))
    return made


def as_trained(protein):
    return END + "\n".join(re.findall(".{1,60}", protein)) + END


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    @cache
    def folder_of(name):
        folder = tmp_path_factory.mktemp("vocabulary")
        library(name).save(str(folder / "tokenizer.json"))
        return folder

    return folder_of


@pytest.fixture(scope="module")
def model(source):
    return cache(lambda name: seqtok.get(name, source=source(name)))


@pytest.fixture
def corpus_of(write, tmp_path):
    return lambda tok, seqs: st.encode_corpus(tok, write(fasta(seqs)), tmp_path / "corpus")


@pytest.mark.parametrize("name", SUBWORD_MODELS)
def test_a_model_is_recognised_and_has_the_librarys_ids(name, source, model):
    if name == "protgpt2":
        texts = proteins(12)
        forms = list(map(as_trained, texts))
    else:
        texts = forms = [dna(9 * n, n) + "N" * n + dna(n) for n in range(14)]
    tok, wanted = model(name), [found.ids for found in library(name).encode_batch(forms)]
    assert tok(texts).input_ids == list(map(tok.encode, texts)) == wanted
    unasked = seqtok.convert(source(name))
    assert (unasked.name, unasked.spec) == (name, tok.spec)


@pytest.mark.parametrize("name", SUBWORD_MODELS)
def test_it_conforms(name, source):
    check_plugin(name, source=source(name))


def test_a_model_refuses_a_vocabulary_of_another_size_or_with_other_ids(source):
    probe = {"GATTA": 261, "CA": 12}
    shifted = made_up_bpe(4096, [*SPECIALS, *"ACGT"], "ACGT", probe, unk_token="[UNK]")
    for name, other in (("gena-lm", source("dnabert-2")), ("dnabert-2", shifted)):
        with pytest.raises(seqtok.SourceError, match=f"not a tokenizer that '{name}'"):
            seqtok.get(name, source=other)


def test_dnabert_2_has_one_unknown_for_each_n(model):
    assert model("dnabert-2").encode("gauuannca") == [CLS, 260, UNK, UNK, 12, SEP]


def test_a_large_batch_of_tandem_repeats(model):
    texts = ["C" + unit * 3001 for unit in ("A", "T", "N", "CA", "CAG", "GAAA", "TTAGGG")]
    texts.append(dna(400_000))
    wanted = [found.ids for found in library("dnabert-2").encode_batch(texts)]
    assert model("dnabert-2").encode_flat(texts).tolist() == wanted


def test_gena_lm_has_one_gap_for_a_run_of_n(model):
    gena = model("gena-lm")
    found = gena("ANNNNN\nNNNNNGATTAC", return_offsets_mapping=True)
    assert found.input_ids == [CLS, 6, GAP, 9, 178, SEP]
    assert found.offset_mapping[1:-1] == [(0, 1), (1, 12), (12, 13), (13, 18)]
    assert gena.decode(found.input_ids, skip_special_tokens=True) == "A-GATTAC"


def test_labels_and_windows_find_a_gaps_width_in_the_text(model):
    gena, text = model("gena-lm"), "ATTAC" + "N" * 50 + "\n" + "N" * 50 + "RG"
    labels = "a" * 5 + "a" * 49 + "b" * 51 + "ab"
    assert st.align_labels(gena, text, labels, classes="ab").labels == [-100, 0, 1, 0, 1, -100]
    assert st.windows(gena, [text], 4, 0).residues == [slice(0, 105), slice(105, 107)]


def test_chunks_have_no_place_after_a_gap_and_no_other_strand(model, corpus_of):
    before = dna(300)
    corpus = corpus_of(model("gena-lm"), [before + "N" * 50 + dna(300, 1)])
    ends = [end for _, end in library("gena-lm").encode(before, add_special_tokens=False).offsets]
    known, found = ends[13::14], [row["end"] for row in corpus.chunks(16)]
    assert found[: len(known)] == known
    assert set(found[len(known) :]) == {None}
    with pytest.raises(seqtok.InvalidInputError, match=r"'p0'.*'-' does not tell how many"):
        corpus.chunks(16, reverse_complement=0.5)
    clean = corpus.chunks(16, reverse_complement=0.5, max_unknown=0)
    assert len(clean) > 4
    assert not any(GAP in row["input_ids"] for row in clean)


@pytest.mark.parametrize("name", ["dnabert-2", "gena-lm"])
def test_chunks_of_either_strand_are_the_librarys_and_nearly_full(name, model, corpus_of):
    seq = dna(3000, 1, "AAAACCGT") + "NNN" + dna(900, 2)
    chunks = corpus_of(model(name), [seq]).chunks(64, reverse_complement=0.5)
    rows = list(chunks)
    assert [0, *(row["end"] for row in rows)] == [*(row["start"] for row in rows), len(seq)]
    assert {row["strand"] for row in rows} == {"+", "-"}
    for row in rows:
        bases = seq[row["start"] : row["end"]]
        bases = reverse_complement(bases) if row["strand"] == "-" else bases
        assert row["input_ids"].tolist() == library(name).encode(bases).ids
    assert 60 < chunks.lengths[:-1].mean() <= chunks.lengths.max() <= 64


def test_protgpt2_writes_the_form_that_it_was_trained_on(model):
    tok = model("protgpt2")
    seqs = [dna(size, size, AMINO_ACIDS) for size in (1, 59, 60, 61, 120, 200)]
    forms = list(map(as_trained, seqs))
    wanted = [library("protgpt2").encode(form).ids for form in forms]
    assert tok([seq.lower() + "*" for seq in seqs]).input_ids == wanted
    assert tok(forms, add_special_tokens=False).input_ids == wanted
    assert tok.batch_decode(wanted, skip_special_tokens=True) == seqs
    assert tok.batch_decode(wanted) == forms
    ids = tok(seqs, padding=True, return_tensors="np").input_ids
    assert list(map(len, st.per_residue(tok, ids, ids[..., None]))) == list(map(len, seqs))
    with pytest.raises(seqtok.InvalidInputError, match="position 3"):
        tok("MK0")


def test_a_piece_that_is_only_a_line_end_is_protgpt2s_own(model, corpus_of):
    tok, seq = model("protgpt2"), "MKLE" * 16
    chunks = corpus_of(tok, [seq]).chunks(3)
    wanted = library("protgpt2").encode(f"{seq[:60]}\n{seq[60:]}").ids
    assert library("protgpt2").token_to_id(LINE_END) in wanted
    assert st.CausalCollator(tok)(list(chunks)).input_ids[:, 1].tolist() == wanted
    rows = st.windows(tok, chunks).run(lambda batch: batch.input_ids[..., None] * 1.0)
    assert sum(map(len, rows)) == len(seq)


def test_as_free_text_a_generic_class_keeps_its_file_whatever_its_configuration(tmp_path):
    made = Tokenizer(models.WordLevel({"[UNK]": 0, "ACGT": 1, "acgt": 2}, "[UNK]"))
    made.normalizer = normalizers.BertNormalizer(lowercase=False)
    made.save(str(tmp_path / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "do_lower_case": True}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    assert seqtok.get("text", source=tmp_path).encode("ACGT") == [1]


def test_molformer_is_recognised_conforms_and_gives_each_atom_its_line(write):
    tokens = (DATA / "smiles.txt").read_text().split()
    path, rng = write("\n".join(tokens), "bert_vocab.txt"), random.Random(0)
    rows = [rng.choices(range(4, tokens.index("<unk>")), k=size) for size in range(1, 30)]
    texts = ["".join(tokens[i] for i in row) for row in rows]
    tok = seqtok.convert(path)
    assert (tok.name, tok.spec) == ("molformer", seqtok.get("molformer", source=path).spec)
    assert tok(texts).input_ids == list(map(tok.encode, texts)) == [[0, *row, 1] for row in rows]
    check_plugin("molformer", source=path)


def test_a_file_of_amplifys_27_tokens_is_the_built_in_tokenizer(tmp_path):
    specials = ["<pad>", "<unk>", "<mask>", "<bos>", "<eos>"]
    tokens = [*specials, *"|LAGVSERTIDPKQNFYMHWCB"]
    made = Tokenizer(models.WordPiece({t: i for i, t in enumerate(tokens)}, unk_token="<unk>"))
    made.pre_tokenizer = pre_tokenizers.Split("", "removed")
    made.post_processor = processors.TemplateProcessing(
        "<bos> $A <eos>", special_tokens=[("<bos>", 3), ("<eos>", 4)]
    )
    made.add_special_tokens(specials)
    made.save(str(path := tmp_path / "tokenizer.json"))
    tok = seqtok.convert(path)
    assert tok.spec == seqtok.get("amplify", source=path).spec == seqtok.get("amplify").spec
    assert tok(proteins(9)).input_ids == [row.ids for row in made.encode_batch(proteins(9))]
