import pickle
import random
import re
import tracemalloc
from functools import cache
from itertools import groupby
from unittest import mock

import pytest
import torch
from Bio.Seq import reverse_complement
from hypothesis import given, settings
from hypothesis import strategies as some

import seqtok
import seqtok_text
import seqtok_tools as st
from support import SEQUENCE_MODELS, fasta, proteins, tokenizer, valid_input

AMBIGUOUS = "ACGT" * 6 + "NNRYKMSWBDHV"
# The letters to try, and the number of them that a record's length must be a multiple of.
NUCLEOTIDE_MODELS = {
    **dict.fromkeys(["hyenadna", "gpn", "rnafm", "rinalmo", "nt-v2", "bpe"], (AMBIGUOUS, 1)),
    "glm2": ("ACGT", 1),
    "evo": (AMBIGUOUS + AMBIGUOUS.lower(), 1),
    "calm": ("ACGU", 3),
    "generator": ("ACGT", 6),
    "dnabert-6": ("ACGT", 6),
}


def dna(size, seed=0, letters="ACGT"):
    return "".join(random.Random(seed).choices(letters, k=size))


@cache
def named(name):
    if name == "bpe":  # rich in A, so that the two strands differ in length
        return seqtok_text.train([dna(300, i, "AAAACCGT") for i in range(20)], vocab_size=60)
    return tokenizer(name)


@pytest.fixture(scope="module")
def corpus_of(tmp_path_factory):
    def make(tok, seqs):
        tok = named(tok) if isinstance(tok, str) else tok
        folder = tmp_path_factory.mktemp("chunks")
        (folder / "in.fa").write_text(fasta(seqs, width=1 << 30))
        return st.encode_corpus(tok, folder / "in.fa", folder / "out", progress=False)

    return make


@pytest.fixture
def published(sample):
    return lambda name: seqtok.get(name, source=sample(f"vocab/{name}/tokenizer.json"))


def spans_of(size):
    return mock.patch("seqtok_tools._corpus.chunks.plan.SPAN_TOKENS", size)


def bare(tok, ids):
    head, tail = list(tok.spec.single.head), list(tok.spec.single.tail)
    ids = list(map(int, ids))
    assert ids[: len(head)] + ids[len(ids) - len(tail) :] == head + tail
    return ids[len(head) : len(ids) - len(tail)]


def places(chunks):
    return [(row["id"], row["start"], row["end"]) for row in chunks]


def check_both_strands(corpus, seqs, size):
    """Every piece is what the tokenizer makes of its bases, and the pieces cover the records."""
    tok, chunks = corpus.tokenizer, corpus.chunks(size, reverse_complement=0.5)
    shared = tok.spec.k - 1 if tok.spec.overlapping else 0
    rows = {}
    for epoch in range(40):
        chunks.set_epoch(epoch)
        for index in range(len(chunks)):
            if (index, "+") not in rows or (index, "-") not in rows:
                row = chunks[index]
                rows[index, row["strand"]] = row
    covered = dict.fromkeys(range(len(seqs)), shared)
    tokens = {record: [] for record in covered}
    for index in range(len(chunks)):
        forward, reverse = rows[index, "+"], rows[index, "-"]
        record, start, end = int(forward["id"][1:]), forward["start"], forward["end"]
        assert places([forward]) == places([reverse])
        assert start == covered[record] - shared
        covered[record] = end
        bases = seqs[record][start:end]
        assert reverse["input_ids"].tolist() == tok.encode(reverse_complement(bases), verbose=False)
        assert tok.decode(forward["input_ids"], True) == tok.decode(tok.encode(bases), True)
        longer = max(len(forward["input_ids"]), len(reverse["input_ids"]))
        assert chunks.lengths[index] == longer <= size
        tokens[record] += bare(tok, forward["input_ids"])[len(tok.spec.markers[:1]) :]
    assert list(covered.values()) == list(map(len, seqs))
    for record, seq in enumerate(seqs):
        whole = tok.encode(seq, add_special_tokens=False, verbose=False)
        assert tokens[record] == whole[len(tok.spec.markers[:1]) :]
    return chunks


@pytest.mark.parametrize("name", NUCLEOTIDE_MODELS)
@settings(max_examples=12)
@given(
    lengths=some.lists(some.integers(1, 150), min_size=1, max_size=4),
    size=some.integers(12, 30),
    span=some.sampled_from([1, 1 << 18]),
    seed=some.integers(0, 1000),
)
def test_both_strands_are_those_of_the_bases(corpus_of, name, lengths, size, span, seed):
    letters, unit = NUCLEOTIDE_MODELS[name]
    seqs = [dna(unit * length, seed + i, letters) for i, length in enumerate(lengths)]
    with spans_of(span):
        check_both_strands(corpus_of(name, seqs), seqs, size)


@pytest.mark.parametrize("name", ["bpe", "dnabert-2", "gena-lm"])
def test_subwords_fill_their_pieces_on_one_strand_or_the_other(corpus_of, request, name):
    tok = named(name) if name == "bpe" else request.getfixturevalue("published")(name)
    seqs = [dna(6000, 1, "AAAACCGT") + "NNN" + "R" * 12 + dna(900, 2), dna(50)]
    with spans_of(1):
        chunks = check_both_strands(corpus_of(tok, seqs), seqs, 64)
    assert chunks.lengths[:-2].mean() > 60


@pytest.mark.parametrize("name", sorted(set(SEQUENCE_MODELS) - {"glm2", "ablang2", "esm-msa"}))
def test_forward_pieces_are_slices_of_the_ids(corpus_of, name):
    tok, rng = tokenizer(name), random.Random(0)
    size = max(16, tok.spec.pad_multiple)
    room = size - tok.spec.single.size
    corpus = corpus_of(tok, [valid_input(name, length, rng) for length in (300, 12, room, 90)])
    expected = []
    for row in corpus:
        ids = bare(tok, row["input_ids"])
        expected += [(row["id"], ids[at : at + room]) for at in range(0, len(ids), room)]
    with spans_of(1):
        chunks = corpus.chunks(size)
    assert [(row["id"], bare(tok, row["input_ids"])) for row in chunks] == expected
    assert chunks.lengths.tolist() == [len(ids) + tok.spec.single.size for _, ids in expected]
    assert {row["strand"] for row in chunks} == {"+"}


@given(seed=some.integers(0, 999), size=some.integers(2, 12), span=some.sampled_from([1, 999]))
def test_each_residue_of_glm2_keeps_its_marker(corpus_of, seed, size, span):
    def marked(text):
        elements = re.findall(r"(<[+-]>|^)(\w+)", text)
        return [(marker, letter) for marker, letters in elements for letter in letters]

    rng, tok = random.Random(seed), tokenizer("glm2")
    seqs = [valid_input("glm2", 60, rng), "MKLEQ" * 9, valid_input("glm2", 9, rng)]
    with spans_of(span):
        chunks = corpus_of(tok, seqs).chunks(size)
    assert chunks.lengths.tolist() == [len(row["input_ids"]) for row in chunks]
    assert chunks.lengths.max() <= size
    for seq, (_, rows) in zip(seqs, groupby(chunks, lambda row: row["id"]), strict=True):
        found = []
        for row in rows:
            assert row["start"] == len(found)
            found += marked(tok.decode(row["input_ids"]))
            assert row["end"] == len(found)
        assert found == marked(seq)


def test_a_piece_of_an_light_chain_repeats_the_bar(corpus_of):
    corpus = corpus_of("ablang2", ["EVQLV|DIQ"])
    chunks = corpus.chunks(5)
    texts = [corpus.tokenizer.decode(row["input_ids"]) for row in chunks]
    assert texts == ["<EVQL", "V>|<", "|DIQ>"]
    assert places(chunks) == [("p0", 0, 4), ("p0", 4, 5), ("p0", 5, 8)]


def test_the_reverse_strand_of_glm2_keeps_the_marker_and_unknown_bases(corpus_of):
    corpus = corpus_of("glm2", ["<->aacnggt"])
    texts = [
        corpus.tokenizer.decode(r["input_ids"]) for r in corpus.chunks(5, reverse_complement=1)
    ]
    assert texts == ["<-><unk>gtt", "<->acc"]


@pytest.mark.parametrize("name", ["hyenadna", "gpn", "evo"])
@given(seed=some.integers(0, 999), share=some.sampled_from([0, 0.3, 0.5, 1]))
@settings(max_examples=10)
def test_pieces_with_too_many_unknowns_are_left_out(corpus_of, name, seed, share):
    seq = dna(200, seed, "ACGTNn")
    corpus = corpus_of(name, [seq])
    chunks = corpus.chunks(10 + corpus.tokenizer.spec.single.size, max_unknown=share)
    starts = [at for at in range(0, 200, 10) if seq[at : at + 10].upper().count("N") / 10 <= share]
    assert [row["start"] for row in chunks] == starts


def test_unknowns_are_counted_in_residues_rather_than_tokens(corpus_of):
    corpus = corpus_of("nt-v2", ["ACGTAC" + "NNN" + "N" * 4 + "ACGTAC"])
    assert places(corpus.chunks(5, max_unknown=0.5)) == [("p0", 0, 9), ("p0", 13, 19)]


@pytest.mark.parametrize(
    ("name", "seq", "cause"),
    [
        ("generator", "ACGTACACNTAC", "'<oov>' hides the letters.*max_unknown=0"),
        ("dnabert-6", "ACGTACACNTAC", r"'\[UNK\]' hides the letters"),
        ("calm", "ACGNNA", "'<unk>' hides the letters"),
        ("nt-v2", "ACGTAC<mask>", "'<mask>' hides the bases"),
        ("bpe", "ACGT[MASK]A", r"'\[MASK\]' hides the bases"),
        ("evo", "|d__Bacteria|ACGT", r"'\|' is not a base"),
        ("glm2", "<+>ACGT", "'A' is an amino acid"),
        ("glm2", "<+>acgt<->acgt", "'<->' divides the record"),
    ],
)
def test_ids_that_do_not_give_back_the_bases_are_refused_at_once(corpus_of, name, seq, cause):
    corpus = corpus_of(name, ["ACGTAC", seq])
    with pytest.raises(seqtok.InvalidInputError, match=f"'p1' has no reverse complement: {cause}"):
        corpus.chunks(64, reverse_complement=0.01)
    assert len(corpus.chunks(64)) == 2


def test_proteins_have_no_reverse_complement(corpus_of):
    with pytest.raises(seqtok.OptionError, match="needs DNA or RNA"):
        corpus_of("esm2", ["MFK"]).chunks(reverse_complement=0.5)


@pytest.mark.parametrize("span", [1, 999])
def test_a_piece_that_is_left_out_is_not_refused(corpus_of, span):
    corpus = corpus_of("generator", [dna(12) + "N" * 120 + dna(12)])
    with spans_of(span):
        chunks = corpus.chunks(4, reverse_complement=1, max_unknown=0.5)
    assert places(chunks) == [("p0", 0, 12), ("p0", 132, 144)]


@pytest.mark.parametrize("span", [1, 999])
def test_places_are_none_from_a_token_of_unknown_width_on(corpus_of, span):
    corpus = corpus_of("bpe", ["NNN[MASK]" + "N" * 12, "NNN"])
    with spans_of(span):
        found = places(corpus.chunks(4))
    lost = [("p0", None, None)] * 6
    assert found == [("p0", 0, 2), ("p0", 2, None), *lost, ("p1", 0, 2), ("p1", 2, 3)]


def test_the_gap_of_gena_lm(corpus_of, published):
    corpus = corpus_of(published("gena-lm"), [dna(300) + "N" * 50 + dna(300, 1)])
    has_gap = [
        corpus.tokenizer.spec.vocab["-"] in row["input_ids"] for row in corpus.chunks(16)
    ].index(True)
    ends = [row["end"] for row in corpus.chunks(16)]
    assert all(ends[:has_gap])
    assert set(ends[has_gap:]) == {None}
    with pytest.raises(seqtok.InvalidInputError, match=r"'p0'.*'-' does not tell how many"):
        corpus.chunks(16, reverse_complement=0.5)
    assert len(corpus.chunks(16, reverse_complement=0.5, max_unknown=0)) > 4


def test_an_empty_record_has_no_piece(corpus_of):
    chunks = corpus_of("nt-v2", ["", "ACGTACG", ""]).chunks(reverse_complement=1)
    assert places(chunks) == [("p1", 0, 7)]


def test_padded_pieces_fit(corpus_of):
    corpus = corpus_of("nt-v3", [dna(600)])
    chunks = corpus.chunks(300)
    assert chunks.lengths.tolist() == [256, 256, 88]
    assert st.MaskingCollator(corpus.tokenizer)(list(chunks))["input_ids"].shape == (3, 256)
    with pytest.raises(seqtok.OptionError, match="multiple of 128"):
        corpus.chunks(100)


def test_strands_depend_on_the_seed_and_the_epoch_and_not_on_workers(corpus_of):
    def strands(rows):
        return "".join(row["strand"] for row in rows)

    corpus = corpus_of("hyenadna", [dna(4000)])
    chunks = corpus.chunks(5, reverse_complement=0.25)
    first = strands(chunks)
    assert 200 < first.count("-") < 300
    assert first == strands(corpus.chunks(5, reverse_complement=0.25))
    assert first != strands(corpus.chunks(5, reverse_complement=0.25, seed=1))
    chunks.set_epoch(1)
    second = strands(chunks)
    assert first != second == strands(pickle.loads(pickle.dumps(chunks)))
    loader = torch.utils.data.DataLoader(chunks, 100, num_workers=2, collate_fn=strands)
    assert "".join(loader) == second


def test_the_chunks_of_a_part_are_those_of_its_records(corpus_of):
    corpus = corpus_of("esm2", proteins(30, longest=3000))
    for part in corpus.split(0.3):
        names = {row["id"] for row in part}
        assert places(part.chunks()) == [p for p in places(corpus.chunks()) if p[0] in names]
    assert corpus.chunks().lengths.max() == 1024


def test_kept_columns_come_along_unless_a_chunk_would_hide_them(write, tmp_path):
    table = write("id,sequence,y,start\na,MFKTAY,1,5\nb,MFK,2,6\n", "in.csv")
    tok = tokenizer("esm2")
    corpus = st.encode_corpus(tok, table, tmp_path / "y", keep=["y"])
    a, b = (row["y"] for row in corpus)
    assert [row["y"] for row in corpus.chunks(5)] == [a, a, b]
    assert {part[0]["y"] for part in corpus.split(0.5)} == {a, b}
    with pytest.raises(seqtok.OptionError, match="column 'start'"):
        st.encode_corpus(tok, table, tmp_path / "start", keep=["start"]).chunks()


def test_a_trainer_takes_chunks_and_parts(corpus_of, tmp_path):
    from transformers import EsmConfig, EsmForMaskedLM, Trainer, TrainingArguments

    train, valid = corpus_of("esm2", proteins(12, longest=80)).split(0.25)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = EsmConfig(vocab_size=33, pad_token_id=1, num_attention_heads=1, **sizes)
    trainer = Trainer(
        EsmForMaskedLM(config),
        TrainingArguments(tmp_path, max_steps=2, use_cpu=True, report_to=[], save_strategy="no"),
        data_collator=st.MaskingCollator(train.tokenizer, seed=0),
        train_dataset=train.chunks(32),
    )
    assert trainer.train().training_loss > 0
    assert trainer.evaluate(valid)["eval_loss"] > 0


@pytest.mark.parametrize("name", ["hyenadna", "dnabert-6"])
def test_memory_does_not_grow_with_a_record(corpus_of, name):
    corpus = corpus_of(name, [dna(1000) * 2000, dna(1000, 1) * 2000])
    corpus.tokenizer.encode_flat(["ACGTAC"])  # builds its tables before memory is traced
    tracemalloc.start()
    with spans_of(1 << 12):
        chunks = corpus.split(0.5)[0].chunks(1024, reverse_complement=1)
    assert chunks[-1]["end"] == 2_000_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_900_000  # less than a byte a token


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no known length limit"),
        ({"size": 1}, "no room"),
        ({"size": 8.0}, "size must be"),
        ({"size": 8, "reverse_complement": True}, "such as 0.5"),
        ({"size": 8, "max_unknown": 50}, "max_unknown must be"),
        ({"size": 8, "seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments_are_named(corpus_of, options, message):
    with pytest.raises(seqtok.OptionError, match=message):
        corpus_of("hyenadna", ["ACGT"]).chunks(**options)


def test_a_token_whose_other_strand_cannot_fit_is_an_error(corpus_of):
    with pytest.raises(seqtok.OptionError, match="size=3 is too small"):
        corpus_of("bpe", [dna(300, 0, "AAAACCGT")]).chunks(3, reverse_complement=0.5)


def test_places_are_not_given_where_a_start_was_trimmed(write, tmp_path):
    tok = seqtok.get("generator", trim=True)
    (row,) = st.encode_corpus(tok, write(">a\nCCAAAAAA\n"), tmp_path / "corpus").chunks(8)
    assert (row["input_ids"].tolist(), row["start"], row["end"]) == ([1, 32, 2], None, None)
