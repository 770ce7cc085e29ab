"""A vocabulary of subwords is a sequence model: the input rules hold, and so do positions."""

import json
import random
from functools import cache
from itertools import product
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

import seqtok
import seqtok_text
import seqtok_tools as st
from seqtok.testing import check_plugin
from seqtok_subword._bpe import Bpe
from support import AMINO_ACIDS, fasta, needs, needs_bridge, proteins, run

SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
KINDS = ["bpe", "fusing bpe", "unigram", "metaspace", "wordpiece"]


class OnSubwords:
    def __init__(self, spec):
        self.spec = spec

    @seqtok.hookimpl
    def seqtok_spec(self):
        return self.spec


def bases(size, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=size))


def every(size):
    return pre_tokenizers.Split(Regex(f".{{1,{size}}}"), "isolated")


@cache
def pipeline(kind):
    """Made by the tokenizers library alone."""
    options = {"vocab_size": 120, "special_tokens": SPECIALS, "show_progress": False}
    if kind == "wordpiece":
        backend = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        backend.pre_tokenizer = every(50)
        trainer = trainers.WordPieceTrainer(**options)
    elif kind == "unigram":
        backend = Tokenizer(models.Unigram())
        trainer = trainers.UnigramTrainer(unk_token="[UNK]", **options)
    else:
        backend = Tokenizer(models.BPE(unk_token="[UNK]", fuse_unk=kind == "fusing bpe"))
        is_spaced = kind == "metaspace"
        backend.pre_tokenizer = (
            pre_tokenizers.Metaspace if is_spaced else pre_tokenizers.Whitespace
        )()
        trainer = trainers.BpeTrainer(**options)
    backend.train_from_iterator([bases(200, seed) for seed in range(50)], trainer)
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return backend


@cache
def converted(kind="bpe"):
    return seqtok.convert(pipeline(kind))


@pytest.mark.parametrize("kind", KINDS)
def test_clean_text_has_the_pipelines_ids_and_offsets_tile_it(kind):
    tok, letters = converted(kind), "ACGT" + "N" * (kind in ("bpe", "metaspace"))

    @settings(max_examples=60)
    @given(hs.lists(hs.text(letters, max_size=120), min_size=1, max_size=4))
    def check(texts):
        wanted = [pipeline(kind).encode(text).ids for text in texts]
        assert tok(texts).input_ids == list(map(tok.encode, texts)) == wanted
        assert tok.batch_decode(wanted, skip_special_tokens=True) == texts
        found = tok(texts, add_special_tokens=False, return_offsets_mapping=True)
        for text, ids, spans in zip(texts, found.input_ids, found.offset_mapping, strict=True):
            spelt = [tok.decode([i], skip_special_tokens=True) for i in ids]
            assert [text[start:end] for start, end in spans] == spelt
            padded = tok(
                [text], add_special_tokens=False, padding=True, return_offsets_mapping=True
            )
            assert padded.offset_mapping == [spans]

    check()


@pytest.mark.parametrize("kind", KINDS)
def test_the_input_rules_hold(kind, tmp_path):
    tok, clean = converted(kind), bases(70)
    for messy in (clean.lower(), clean.replace("T", "U"), f"{clean[:60]}\r\n{clean[60:]}\n"):
        assert tok.encode(messy) == tok([messy, "A"]).input_ids[0] == tok.encode(clean)
    for bad, position in (("ACGT0123", 5), ("ACGT<mask>ACGT", 5), ("ACE", 3)):
        with pytest.raises(seqtok.InvalidInputError, match=rf"index 1\), position {position}"):
            tok(["A", bad])
    iupac = "ACGTRYKMSWNNNNNBDHVA" + bases(10)
    assert tok.decode(tok.encode(iupac), True) == "ACGT" + "N" * 15 + iupac[19:]
    (tmp_path / "p.fa").write_text(fasta(proteins(5)))
    with pytest.raises(st.FileError, match="proteins"):
        st.encode_file(tok, tmp_path / "p.fa")


@pytest.mark.parametrize("kind", KINDS)
def test_it_conforms(kind, register):
    check_plugin(register(OnSubwords(converted(kind).spec.replace(name="mine"))))


def test_everything_around_the_model_counts_residues(tmp_path):
    tok, seq = converted(), bases(5000)
    ids = tok([seq[:600], "ACNGT"], padding=True, return_tensors="np").input_ids
    rows = st.per_residue(tok, ids, ids[..., None].astype(float))
    assert list(map(len, rows)) == [600, 5]
    owners = pipeline("bpe").encode(seq[:600])
    assert rows[0][:, 0].tolist() == [owners.ids[owners.char_to_token(i)] for i in range(600)]
    assert st.mean_pool(tok, ids, ids[..., None].astype(float))[0] == pytest.approx(rows[0].mean())
    windows = st.windows(tok, [seq], 100, return_tensors="np")
    assert len(windows.stitch(windows.batch.input_ids[..., None])[0]) == 5000
    (tmp_path / "a.fa").write_text(fasta([seq, "acgn"]))
    assert st.check(tok, tmp_path / "a.fa")["residues"] == 5004
    corpus = st.encode_corpus(tok, tmp_path / "a.fa", tmp_path / "corpus")
    assert corpus.counts["residues"] == 5004
    assert corpus.tokenizer.decode(corpus[1]["input_ids"], True) == "ACGN"


def test_a_width_that_ids_do_not_tell_is_never_guessed():
    backend = Tokenizer.from_str(pipeline("bpe").to_str())
    settings = json.loads(backend.to_str())
    settings["model"]["vocab"] |= {"-": 120, "N": 121}
    backend = Tokenizer.from_str(json.dumps(settings))
    backend.add_special_tokens(["-"])
    backend.normalizer = normalizers.Replace(Regex("N{10,}"), "-")
    tok, text = seqtok.convert(backend), "A" + "n" * 12 + "C\nNN" + "G" + "N" * 10
    found = tok(["C", text], add_special_tokens=False, return_offsets_mapping=True)
    assert tok.convert_ids_to_tokens(found.input_ids[1]) == ["A", "-", "C", "N", "N", "G", "-"]
    assert found.offset_mapping[1][1::5] == [(1, 13), (18, 28)]
    for unsized in (text, "AC[MASK]GT"):
        ids = tok(["AC", unsized], padding=True, return_tensors="np").input_ids
        for call in (st.per_residue, st.mean_pool):
            with pytest.raises(seqtok.InvalidInputError, match=r"index 1.*offsets"):
                call(tok, ids, np.zeros((*ids.shape, 2)))
    with pytest.raises(seqtok.InvalidInputError, match="unknown number"):
        tok.decode(tok.encode("AC[MASK]GT"), skip_special_tokens=True)


def test_wordpiece_cannot_swallow_a_long_sequence():
    backend = Tokenizer.from_str(pipeline("wordpiece").to_str())
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    tok = seqtok.convert(backend)
    for call in (tok.encode, lambda text: tok([text, "A"])):
        with pytest.raises(seqtok.InvalidInputError, match="1 of its 101 residues"):
            call(bases(101))


def test_a_plugins_spec_needs_only_its_pipeline_and_variants_are_encoded_afresh():
    backend, wild = pipeline("bpe"), "CATTACAGATTACA" + bases(40)
    spec = seqtok.Source(backend).describe(
        name="mine", kind="dna", pipeline=backend.to_str(), plugins=["subwords"]
    )
    tok = seqtok.convert(spec)
    changes = [(at, new) for at in range(len(wild)) for new in "ACGT" if new != wild[at]]
    names = [f"{wild[at]}{at + 1}{new}" for at, new in changes]
    mutants = [backend.encode(wild[:at] + new + wild[at + 1 :]) for at, new in changes]
    scan = st.variants(tok, wild, names, return_tensors="np")
    rows = zip(scan.batch.input_ids, scan.batch.attention_mask, strict=True)
    assert [ids[mask > 0].tolist() for ids, mask in rows] == [found.ids for found in mutants]
    with pytest.raises(seqtok.InvalidInputError, match="moves a boundary"):
        _ = scan.masked_batch
    own = backend.encode(wild)
    same = next(i for i, found in enumerate(mutants) if found.offsets == own.offsets)
    masked = st.variants(tok, wild, [names[same]], return_tensors="np").masked_batch.input_ids[0]
    at = own.char_to_token(changes[same][0])
    assert masked.tolist() == [*own.ids[:at], 4, *own.ids[at + 1 :]]


def test_words_stay_free_text():
    tok = seqtok_text.train(["a cat acts at a tag", "THE QUICK BROWN FOX, 2"], "bpe", 300)
    assert seqtok.convert(tok.backend_tokenizer).spec.kind == "text"
    assert seqtok_text.train(["cat", "hello", "world"]).spec.kind == "text"


@pytest.mark.parametrize("recipe", [None, "bert", "unigram"])
def test_training_on_sequences_loses_one_base_to_one_unknown(recipe):
    tok = seqtok_text.train([bases(300, seed) for seed in range(30)], recipe, 100)
    text = bases(50, 99) + "N" + bases(49, 98)
    assert tok.encode(text).count(tok.unk_token_id) == 1
    assert tok.decode(tok.encode(text.lower()), skip_special_tokens=True) == text


def test_strings_and_every_kind_of_file_train_one_vocabulary(tmp_path):
    seqs = [bases(150, seed) for seed in range(30)]
    files = {
        "a.fa": fasta([seq.lower() for seq in seqs]),
        "a.fq": "".join(f"@r\n{seq}\n+\n{'I' * 150}\n" for seq in seqs),
        "a.csv": "sequence,label\n" + "".join(f"{seq},1\n" for seq in seqs),
        "a.txt": "\n".join(seqs),
        "a.sto": "# STOCKHOLM 1.0\n" + "".join(f"s{i} {s}\n" for i, s in enumerate(seqs)) + "//\n",
    }
    wanted = seqtok_text.train(seqs, vocab_size=80)
    assert json.loads(wanted.spec.pipeline)["model"]["type"] == "BPE"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        assert seqtok_text.train(tmp_path / name, vocab_size=80).spec == wanted.spec
    done = run("train", tmp_path / "a.fq", "--vocab-size", 80, "-o", tmp_path / "out", "--json")
    assert json.loads(done.stdout)["recipe"] == "bpe"
    assert seqtok.convert(tmp_path / "out").encode("acgu") == wanted.encode("ACGT")
    done = run("check", "subwords", tmp_path / "a.fa", f"--option=source={tmp_path}/out", "--json")
    assert json.loads(done.stdout)["residues"] == 30 * 150


def test_training_holds_a_bounded_sample_of_proteins_or_chromosomes(monkeypatch):
    from seqtok_text import _sequences

    monkeypatch.setattr(_sequences, "_MOST_LETTERS", 20_000)
    sample = _sequences.sample_of(["AC" * 100_000, "GT" * 100_000])
    assert 19_000 <= sum(map(len, sample.pieces)) <= 20_008
    assert {"AC" * 500, "GT" * 500} <= set(sample.pieces)
    tok = seqtok_text.train(proteins(40), vocab_size=60)
    assert (tok.spec.kind, tok.decode(tok.encode(AMINO_ACIDS + "*"), True)) == (
        "protein",
        AMINO_ACIDS,
    )
    with pytest.raises(seqtok.InvalidInputError, match=r"index 60\), position 3"):
        seqtok_text.train([*[bases(30)] * 60, "AC0"])


def kmer_pipeline(k, splitter):
    tokens = ["<unk>", "<pad>", *map("".join, product("ACGT", repeat=k))]
    backend = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, unk_token="<unk>"))
    backend.pre_tokenizer = splitter
    return backend


@needs("tokenizers", "0.22", "FixedLength")
def test_a_vocabulary_of_kmers_is_recognised():
    backend = kmer_pipeline(6, pre_tokenizers.FixedLength(6))
    tok = seqtok.convert(backend)
    assert tok.encode("acguac\nGTACGT") == backend.encode("ACGTACGTACGT").ids
    with pytest.raises(seqtok.InvalidInputError, match="position 7: 2 left-over bases"):
        tok.encode("ACGTACGT")


def test_spaced_kmers_may_or_may_not_overlap(tmp_path):
    backend = kmer_pipeline(3, pre_tokenizers.Whitespace())
    with pytest.raises(seqtok.OptionError, match="overlapping="):
        seqtok.convert(backend)
    for overlapping, spaced in ((True, "GAT ATT TTA TAC"), (False, "GAT TAC")):
        seqtok.convert(backend, overlapping=overlapping).save_pretrained(tmp_path)
        assert seqtok.convert(tmp_path).encode("gattac") == backend.encode(spaced).ids


def test_a_large_batch_goes_through_numpy_and_has_the_pipelines_ids():
    backend, rng = pipeline("bpe"), random.Random(0)
    endings = ["", "NN", "[MASK]A"]
    texts = [bases(rng.randrange(900), seed) + rng.choice(endings) for seed in range(99)]
    texts += ["", "N" * 500, "AC" * 4000]
    with mock.patch.object(Bpe, "_tables_for", autospec=True, side_effect=Bpe._tables_for) as asked:
        rows = seqtok.convert(backend).encode_flat([text.lower() for text in texts])
    assert asked.call_args.args[0]._tables is not None
    assert rows.tolist() == [found.ids for found in backend.encode_batch(texts)]


@pytest.mark.parametrize("cut", [".{3}(?=(?:.{3})*$)|.", ".{3}|.", ".{1,3}", "[ACGT]{3}|."])
def test_kmers_that_are_cut_in_another_way_keep_their_ids(cut):
    tokens = ["<unk>", *map("".join, product("ACGT", repeat=3)), *"ACGTN"]
    backend = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(cut), "isolated")
    tok, texts = seqtok.convert(backend), ["ATGT", "NCAGGG", "ACGAG", "GATTACA"]
    assert tok(texts).input_ids == [found.ids for found in backend.encode_batch(texts)]
    assert tok.spec.is_sequence == (cut == "[ACGT]{3}|.")


@pytest.mark.parametrize("byte_level", [False, True])
@pytest.mark.parametrize("letters", ["ACGT", "acgu", AMINO_ACIDS[:-2], AMINO_ACIDS.lower()])
def test_any_case_and_byte_level_vocabularies_are_recognised(letters, byte_level):
    backend, rng = Tokenizer(models.BPE()), random.Random(0)
    if byte_level:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet() * byte_level
    texts = ["".join(rng.choices(letters, k=90)) for _ in range(40)]
    trainer = trainers.BpeTrainer(vocab_size=400, initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator([text + "\n" for text in texts], trainer)
    tok, wanted = seqtok.convert(backend), [found.ids for found in backend.encode_batch(texts)]
    messy = [text.swapcase() + "\n" for text in texts]
    if len(letters) == 4:
        messy = [text.translate(str.maketrans("tU", "uT")) for text in messy]
    assert tok(texts).input_ids == tok(messy).input_ids == wanted
    assert tok.batch_decode(wanted, skip_special_tokens=True) == texts
    with pytest.raises(seqtok.InvalidInputError, match="position 3"):
        tok("AC0")


@needs_bridge
def test_an_added_motif_counts_all_of_its_residues(tmp_path):
    hf, motif = converted().to_hf(), "TTAGGG" * 50
    hf.add_tokens([motif])
    hf.save_pretrained(tmp_path)
    tok = seqtok.convert(tmp_path)
    ids = np.array([tok.encode(motif + "A" * 40)])
    assert len(st.per_residue(tok, ids, ids[..., None])[0]) == 340


def test_training_never_takes_bad_sequences_for_prose(tmp_path):
    seqs = [bases(40, seed) for seed in range(10)]
    for name, text in {"bad.fa": fasta([*seqs, "ACGT012"]), "empty.fa": ">a\n>b\n"}.items():
        (tmp_path / name).write_text(text)
    for material, message in (
        ([*seqs, "ACGT012"], r"index 10\), position 5"),
        ([*seqs, None], "index 10.*not text"),
        (tmp_path / "bad.fa", r"index 10\), position 5"),
        (tmp_path / "empty.fa", "no residues"),
        ([*proteins(3), *seqs], "index 3.*DNA among proteins"),
    ):
        with pytest.raises(seqtok.InvalidInputError, match=message):
            seqtok_text.train(material)
    for material in (bases(300), [st.Record("a", seq) for seq in seqs]):
        assert seqtok_text.train(material, vocab_size=20).spec.kind == "dna"
