"""The NumPy BPE gives exactly the ids of the tokenizers library."""

import json
import os
import pickle
import random
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer, models, trainers

from seqtok import Ragged
from seqtok_subword._bpe import Bpe, engine, lanes, search

ALPHABETS = ("A", "AC", "ACG", "ACGT", "ACDEFGHIKLMNPQRSTVWY")


@pytest.fixture
def eager(monkeypatch):
    """No input is too small for the NumPy path."""
    monkeypatch.setattr(engine, "FEWEST_LETTERS", 0)
    monkeypatch.setattr(engine, "LETTERS_PER_TOKEN", 0)


def model_of(library):
    return json.loads(library.to_str())["model"]


def letters_of(words):
    letters = np.frombuffer("".join(words).encode(), np.uint8)
    return Ragged.from_lengths(letters, np.array([len(word) for word in words], np.int64))


def assert_same(library, words):
    rows = Bpe.of(model_of(library)).encode(letters_of(words))
    assert rows is not None, "the NumPy path did not run"
    assert rows.ids.dtype == np.uint16
    found = [rows.ids[start:end].tolist() for start, end in pairwise(rows.offsets)]
    assert found == [row.ids for row in library.encode_batch(words, add_special_tokens=False)]


def from_merges(alphabet, merges, rng=None):
    tokens = ["[UNK]", *alphabet, *(left + right for left, right in merges)]
    if rng:
        rng.shuffle(tokens)
    vocab = {token: number for number, token in enumerate(tokens)}
    return Tokenizer(models.BPE(vocab, merges, unk_token="[UNK]"))


def with_random_merges(rng, alphabet):
    """Many of these tokens can never be made, unlike those of a trained vocabulary."""
    tokens, merges = list(alphabet), []
    for _ in range(rng.choice([0, 5, 30, 300])):
        left, right = (rng.choice(tokens[: rng.randint(1, len(tokens))]) for _ in range(2))
        if left + right not in tokens and len(left + right) <= 40:
            tokens.append(left + right)
            merges.append((left, right))
    return from_merges(alphabet, merges, rng)


def trained(rng, alphabet):
    library = Tokenizer(models.BPE(unk_token="[UNK]"))
    size = rng.choice([30, 100, 400])
    trainer = trainers.BpeTrainer(vocab_size=size, special_tokens=["[UNK]"], show_progress=False)
    library.train_from_iterator([mixed(rng, alphabet, 120) for _ in range(40)], trainer)
    return library


def uniform(rng, alphabet, size):
    return "".join(rng.choices(alphabet, k=size))


def mixed(rng, alphabet, size):
    """Random letters, homopolymers and tandem repeats."""
    word = ""
    while len(word) < size:
        unit = uniform(rng, alphabet, rng.choice([1, 1, 2, 3, 4, 7, 30]))
        word += unit * rng.choice([1, 1, 2, 9, 1 + size // (4 * len(unit))])
    return word[:size]


def hard_words(rng, alphabet):
    words = [mixed(rng, alphabet + "?", rng.choice([0, 0, 1, 2, 9, 80])) for _ in range(40)]
    words += [mixed(rng, alphabet, 2000), uniform(rng, alphabet, 1500), "?" * 300]
    words += [uniform(rng, alphabet, unit) * (701 // unit) for unit in (1, 1, 2, 3, 5, 12)]
    rng.shuffle(words)
    return words


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize("make", [with_random_merges, trained])
@pytest.mark.parametrize("seed", range(30))
def test_random_vocabularies(make, seed, monkeypatch):
    rng, alphabet = random.Random(seed), ALPHABETS[seed % len(ALPHABETS)]
    if seed % 2:  # Small blocks and overlaps make the rare paths common.
        block = rng.choice([97, 1000])
        monkeypatch.setattr(search, "BLOCK", block)
        monkeypatch.setattr(engine, "BLOCK", block)
        monkeypatch.setattr(lanes, "OVERLAP", rng.choice([2, 8]))
    assert_same(make(rng, alphabet), hard_words(rng, alphabet))


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize("words", [[], [""], ["", "", ""], ["A"], ["", "AAA", ""], ["?"]])
def test_next_to_no_input(words):
    assert_same(from_merges("A", [("A", "A")]), words)


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize("block", [7, 1000])
def test_a_last_letter_that_changes_every_token_before_it(block, monkeypatch):
    monkeypatch.setattr(search, "BLOCK", block)
    alphabet = "".join(map(chr, range(33, 127)))
    library = from_merges(alphabet, list(pairwise(alphabet))[::-1])
    assert_same(library, [alphabet, alphabet[:-1], alphabet[1:], alphabet * 3])


@pytest.mark.usefixtures("eager")
def test_dnabert_2():
    path = Path(os.environ.get("SEQTOK_TEST_DATA", ""), "vocab/dnabert-2/tokenizer.json")
    if not path.exists():
        pytest.skip("SEQTOK_TEST_DATA has no DNABERT-2 vocabulary")
    library, rng = Tokenizer.from_file(str(path)), random.Random(0)
    repeats = ["C" + unit * 3001 for unit in ("A", "T", "N", "CA", "CAG", "GAAA", "TTAGGG")]
    assert_same(library, [*hard_words(rng, "ACGT"), *repeats, uniform(rng, "ACGT", 100_000)])


PLAIN = {
    "type": "BPE",
    "unk_token": "?",
    "vocab": {"?": 0, "A": 1, "C": 2, "AA": 3, "AAA": 4, "A?": 5},
    "merges": [["A", "A"], ["AA", "A"]],
}


@pytest.mark.parametrize(
    "change",
    [
        {"type": "WordPiece"},
        {"dropout": 0.1},
        {"continuing_subword_prefix": "##"},
        {"end_of_word_suffix": "</w>"},
        {"fuse_unk": True},
        {"byte_fallback": True},
        {"ignore_merges": True},
        {"unk_token": None},
        {"merges": ["AA A", "A A"]},
        {"merges": ["A A", "AA A", "A AA"]},
        {"merges": ["A A", "A A"]},
        {"merges": ["A ?"]},
        {"merges": ["A C"]},
        {"vocab": PLAIN["vocab"] | {"G": 1}},
        {"vocab": PLAIN["vocab"] | {"G": 1 << 16}},
        {"vocab": PLAIN["vocab"] | {f"<{n}>": n for n in range(10, 30_000)}},
    ],
)
def test_models_that_are_not_covered(change):
    assert Bpe.of(PLAIN) is not None
    assert Bpe.of(PLAIN | change) is None


def test_tables_wait_until_the_work_pays_for_them(monkeypatch):
    monkeypatch.setattr(engine, "LETTERS_PER_TOKEN", 3000)
    bpe, short, batch = Bpe.of(PLAIN), letters_of(["ACCA"]), letters_of(["AACC" * 100] * 25)
    assert [bpe.encode(batch) is None for _ in range(4)] == [True, True, False, False]
    assert bpe.encode(short) is None
    assert pickle.loads(pickle.dumps(bpe)).encode(batch) is None


def test_memory_stays_near_the_size_of_a_long_row(monkeypatch):
    monkeypatch.setattr(search, "BLOCK", 1 << 14)
    monkeypatch.setattr(engine, "BLOCK", 1 << 14)
    rng = random.Random(1)
    bpe = Bpe.of(model_of(trained(rng, "ACGT")))
    letters = letters_of([uniform(rng, "ACGT", 10_000) * 60])
    bpe.encode(letters)
    tracemalloc.start()
    try:
        rows = bpe.encode(letters)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows.ids.nbytes + 2.5 * len(letters.ids)
