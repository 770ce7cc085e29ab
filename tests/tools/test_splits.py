import pickle
import random
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from xxhash import xxh3_64_intdigest

import seqtok
import seqtok_tools as st
from support import blocks_of, esm_ids, fasta, proteins, tokenizer


@pytest.fixture(scope="module")
def corpus_of(tmp_path_factory):
    def make(seqs, name="esm2", **options):
        folder = tmp_path_factory.mktemp("split")
        (folder / "in.fa").write_text(fasta(seqs))
        return st.encode_corpus(
            tokenizer(name), folder / "in.fa", folder / "out", progress=False, **options
        )

    return make


def slowly_held_out(seqs, fraction, seed):
    """Takes each sequence, with its copies, in the order of their hashes if they still fit."""
    copies = Counter(seqs)
    wanted = min(max(round(fraction * len(seqs)), 1), len(seqs) - 1)
    taken, passed, size = set(), [], 0
    for seq in sorted(copies, key=lambda seq: xxh3_64_intdigest(bytes(esm_ids(seq)), seed)):
        if size + copies[seq] <= wanted:
            taken.add(seq)
            size += copies[seq]
        else:
            passed.append(seq)
    smallest = min(passed, key=copies.get)
    with_it = size + copies[smallest]
    if not size or (with_it - wanted < wanted - size and with_it < len(seqs)):
        taken.add(smallest)
    return [i for i, seq in enumerate(seqs) if seq in taken]


@given(
    copies=some.lists(some.sampled_from([1, 1, 1, 2, 3, 20]), min_size=2, max_size=25),
    fraction=some.floats(0.001, 0.999),
    seed=some.integers(0, 2**64 - 1),
)
def test_a_split_is_the_slow_one(corpus_of, copies, fraction, seed):
    seqs = ["MF" + "K" * i for i, count in enumerate(copies) for _ in range(count)]
    random.Random(seed).shuffle(seqs)
    train, valid = corpus_of(seqs).split(fraction, seed=seed)
    assert valid.indices.tolist() == slowly_held_out(seqs, fraction, seed)
    assert sorted([*train.indices, *valid.indices]) == list(range(len(seqs)))
    assert not {seqs[i] for i in train.indices} & {seqs[i] for i in valid.indices}
    assert len(train) > 0 < len(valid)


@pytest.mark.parametrize("name", ["hyenadna", "nt-v2", "dnabert-6", "glm2"])
def test_order_and_shards_do_not_matter_and_the_seed_does(corpus_of, name):
    rng = random.Random(0)
    seqs = ["".join(rng.choices("ACGT", k=40)) for _ in range(200)]
    shuffled = rng.sample(seqs, len(seqs))
    whole, sharded = corpus_of(seqs, name), corpus_of(shuffled, name, shard_bytes=1000)
    held = {seqs[i] for i in whole.split(0.1)[1].indices}
    assert len(held) == 20
    assert held == {shuffled[i] for i in sharded.split(0.1)[1].indices}
    assert held != {seqs[i] for i in whole.split(0.1, seed=1)[1].indices}


def test_a_large_group_of_duplicates_does_not_swell_the_validation_side(corpus_of):
    corpus = corpus_of(["MFK"] * 50 + ["MF" + "A" * i for i in range(50)])
    assert {len(corpus.split(0.3, seed=seed)[1]) for seed in range(30)} == {30}


def test_a_part_splits_again_with_the_same_seed(corpus_of):
    corpus = corpus_of(["MF" + "A" * i for i in range(100)])
    rest, test = corpus.split(0.2)
    train, valid = rest.split(0.25)
    assert (len(train), len(valid), len(test)) == (60, 20, 20)
    assert sorted([*train.indices, *valid.indices, *test.indices]) == list(range(100))
    assert [row["id"] for row in valid] == [f"p{i}" for i in valid.indices]


@pytest.mark.parametrize("block_bytes", [100, 3000, 1 << 20])
def test_a_part_reads_like_a_corpus(corpus_of, block_bytes):
    seqs = proteins(120)
    with blocks_of(2000):
        corpus = corpus_of(seqs)
    for part in pickle.loads(pickle.dumps(corpus.split(0.3))):
        expected = [(f"p{i}", esm_ids(seqs[i])) for i in part.indices]
        for rows in (part, part.__getitems__(np.arange(len(part)))):
            assert [(row["id"], row["input_ids"].tolist()) for row in rows] == expected
        with mock.patch("seqtok_tools._corpus.blocks.BLOCK_BYTES", block_bytes):
            blocks = list(part.blocks())
        assert [p for ids, rows in blocks for p in zip(ids, rows.tolist(), strict=True)] == expected
        assert all(len(rows) == 1 or rows.ids.nbytes <= block_bytes for _, rows in blocks)
        assert len(blocks) <= 1 + 2 * sum(part.lengths) // block_bytes
        assert part.lengths.tolist() == [len(ids) for _, ids in expected]
        assert part[-1]["id"] == expected[-1][0]
        assert part.tokenizer.name == "esm2"
        with pytest.raises(IndexError):
            part[len(part)]


def test_a_part_pickles_as_a_bit_a_record(corpus_of):
    train, _ = corpus_of(proteins(8000, longest=9)).split(0.02)
    assert len(train.indices) == len(train.lengths)
    assert len(pickle.dumps(train)) < 8000 // 8 + 1000


@pytest.mark.parametrize("seqs", [["MFK"], ["MFK", "mfk", "MFK"]])
def test_one_sequence_cannot_be_split(corpus_of, seqs):
    with pytest.raises(seqtok.OptionError, match="two different sequences"):
        corpus_of(seqs).split(0.5)


@pytest.mark.parametrize(
    ("fraction", "seed", "named"),
    [
        *((fraction, 0, "fraction") for fraction in (0, 1, 20, -0.1, float("nan"), "0.1")),
        *((0.5, seed, "seed") for seed in (-1, None, 0.5)),
    ],
)
def test_bad_arguments_are_named(corpus_of, fraction, seed, named):
    with pytest.raises(seqtok.OptionError, match=named):
        corpus_of(["MFK", "MFA"]).split(fraction, seed)
