import json
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pytest
import torch

import seqtok
import seqtok_tools as st
from support import DATA, SEQUENCE_MODELS, esm_ids, fasta, proteins, tokenizer, valid_input

SEQS = proteins(300)
WANTED = [(f"p{i}", esm_ids(seq)) for i, seq in enumerate(SEQS)]
esm = tokenizer("esm2")


def records(corpus):
    return [(row["id"], row["input_ids"].tolist()) for row in corpus]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.faa").write_text(fasta(SEQS))
    return tmp_path / "in.faa"


@pytest.fixture
def corpus(source, tmp_path):
    return st.encode_corpus(esm, source, tmp_path / "out", shard_bytes=10_000)


def test_a_corpus_is_a_dataset(corpus):
    assert len(list(corpus.path.glob("*.arrow"))) > 3
    assert records(corpus) == records(corpus[i] for i in range(len(corpus))) == WANTED
    assert (corpus[-1]["id"], corpus[np.int64(0)]["input_ids"].dtype) == ("p299", np.uint8)
    assert corpus.lengths.tolist() == [len(seq) + 2 for seq in SEQS]
    assert corpus.tokenizer.spec == esm.spec
    with pytest.raises(IndexError):
        corpus[300]
    assert len(pickle.dumps(corpus)) < 1000
    loader = torch.utils.data.DataLoader(corpus, 50, num_workers=2, collate_fn=records)
    assert [record for batch in loader for record in batch] == WANTED


def test_datasets_opens_it_as_it_is(corpus, tmp_path):
    table = datasets.load_dataset(str(corpus.path), split="train", cache_dir=tmp_path / "cache")
    assert list(zip(table["id"], table["input_ids"], strict=True)) == WANTED
    assert datasets.Dataset.from_file(str(min(corpus.path.glob("*.arrow"))))[0]["id"] == "p0"


def test_format_version_1_keeps_opening():
    corpus = st.Corpus(DATA / "corpus-v1")
    assert records(corpus) == [("a", esm_ids("MKT")), ("b", esm_ids(""))]
    assert corpus.tokenizer.encode("M0") == [0, 20, 3, 2]


@pytest.mark.parametrize("name", SEQUENCE_MODELS)
def test_every_model(name, tmp_path):
    tok = tokenizer(name)
    seqs = [valid_input(name, 40, random.Random(seed)) for seed in range(5)]
    (tmp_path / "in").write_text(fasta(seqs, 1000))
    corpus = st.encode_corpus(tok, tmp_path / "in", tmp_path / "out")
    assert [ids for _, ids in records(corpus)] == tok(seqs).input_ids
    letters = sum(len(seq.replace("<+>", "").replace("<->", "").lstrip("|")) for seq in seqs)
    assert corpus.counts["residues"] == letters // (2 if name == "saprot" else 1)
    assert corpus.tokenizer.spec == tok.spec


@pytest.mark.parametrize("form", ["fasta", "fastq"])
def test_an_executor_gives_the_same_corpus_and_places(tmp_path, form):
    seqs = [*SEQS[:250], "MK0", *SEQS[250:]]
    text = (
        fasta(seqs)
        if form == "fasta"
        else "".join(f"@p{i}\n{s}\n+\n{'@' * len(s)}\n" for i, s in enumerate(seqs))
    )
    (path := tmp_path / "in").write_text(text)
    options = {"shard_bytes": 9000, "skip_invalid": True}
    alone = st.encode_corpus(esm, [path, path], tmp_path / "a", **options)
    with ThreadPoolExecutor(3) as pool:
        shared = st.encode_corpus(esm, [path, path], tmp_path / "b", pool, window=4, **options)
        with pytest.raises(st.FileError, match=r"record 251 \('p250'\), position 3"):
            st.encode_corpus(esm, path, tmp_path / "c", pool, shard_bytes=9000)
    assert len(shared.manifest["shards"]) > 10
    assert (shared.fingerprint, records(shared)) == (alone.fingerprint, records(alone))
    assert [ids for _, ids in records(shared)] == [ids for _, ids in WANTED] * 2
    assert [(s["record"], s["id"], s["position"]) for s in shared.skipped()] == [
        (251, "p250", 3)
    ] * 2
    assert (shared.counts["skipped"], shared.counts["duplicate_ids"]) == (2, 300)


def test_duplicates_and_empty_records_are_kept_and_counted(tmp_path):
    names = ["a", "b" * 99, "a", "b" * 99, "b" * 98 + "c", "aaaaaaaab", "baaaaaaaa"]
    (tmp_path / "in").write_text(
        "".join(f">{name}\n{'MJ' * (i > 0)}\n" for i, name in enumerate(names))
    )
    corpus = st.encode_corpus(esm, tmp_path / "in", tmp_path / "out", shard_bytes=50)
    assert [row["id"] for row in corpus] == names
    assert [corpus.counts[key] for key in ("duplicate_ids", "empty", "unknown")] == [2, 1, 6]


def test_nothing_is_replaced_unasked_or_by_a_failure(corpus, source):
    with pytest.raises(st.CorpusError, match="overwrite=True"):
        st.encode_corpus(esm, source, corpus.path)
    source.write_text(">a\nMK0\n")
    with pytest.raises(st.FileError):
        st.encode_corpus(esm, source, corpus.path, overwrite=True)
    assert records(st.Corpus(corpus.path)) == WANTED
    source.write_text(">a\nMK\n")
    (corpus.path / "notes.txt").write_text("mine")
    assert len(st.encode_corpus(esm, source, corpus.path, overwrite=True)) == 1
    assert sorted(path.name for path in corpus.path.glob("[!.]*")) == [
        "manifest.json",
        "notes.txt",
        "train-00000-of-00001.arrow",
    ]
    (corpus.path / "manifest.json").write_text("{}")
    with pytest.raises(st.CorpusError, match="not a seqtok manifest"):
        st.encode_corpus(esm, source, corpus.path, overwrite=True)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-9], lambda b: b[:900] + bytes([b[900] ^ 1]) + b[901:], lambda b: b[:-1] + b"\1"],
)
def test_a_damaged_shard_is_an_error(corpus, damage):
    shard = sorted(corpus.path.glob("*.arrow"))[1]
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(st.CorpusError, match=shard.name):
        records(st.Corpus(corpus.path))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade"),
        ({"shards": []}, "add up"),
        ({"shards": [{"file": "../x"}]}, "shard's name"),
        (None, "no manifest"),
    ],
)
def test_a_bad_manifest_is_an_error(corpus, change, message):
    (corpus.path / "manifest.json").unlink()
    if change:
        (corpus.path / "manifest.json").write_text(json.dumps(corpus.manifest | change))
    with pytest.raises(st.CorpusError, match=message):
        st.Corpus(corpus.path)


def flips(data, wanted):
    """Copies of some bytes, each with one bit of a wanted byte flipped."""
    for at in wanted:
        yield data[:at] + bytes([data[at] ^ 1 << at % 7]) + data[at + 1 :]


def test_no_flipped_bit_in_the_manifest_goes_unnoticed(source, tmp_path):
    path = st.encode_corpus(esm, source, tmp_path / "out").path / "manifest.json"
    stored = path.read_bytes()
    for damaged in flips(stored, range(len(stored))):
        path.write_bytes(damaged)
        with pytest.raises(st.CorpusError, match=r"manifest.json is damaged|format version"):
            st.Corpus(path.parent)


def test_the_vocabulary_of_format_version_1_is_verified(tmp_path):
    path = shutil.copytree(DATA / "corpus-v1", tmp_path / "old") / "manifest.json"
    path.write_bytes(path.read_bytes().replace(b'"W"', b'"_"'))
    with pytest.raises(st.CorpusError, match="damaged: its tokenizer"):
        st.Corpus(path.parent)


def test_the_fingerprint_is_of_the_content_and_not_the_inputs_names(source, tmp_path):
    one = st.encode_corpus(esm, source, tmp_path / "one")
    two = st.encode_corpus(esm, source.rename(tmp_path / "other.faa"), tmp_path / "two")
    assert one.fingerprint == two.fingerprint
    assert one.manifest["format_version"] == 2


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["train-00000-of-00002.arrow", "skipped.jsonl", "manifest.json"])
def test_a_users_own_files_are_never_removed(source, tmp_path, name, overwrite):
    (out := tmp_path / "mine").mkdir()
    (out / name).write_text("mine")
    for _ in range(2):  # the first attempt must not make the folder look like ours
        with pytest.raises(st.CorpusError, match=f"{name} is (in the way|not a seqtok)"):
            st.encode_corpus(esm, source, out, overwrite=overwrite)
    assert contents(out) == {name: b"mine"}


def test_shards_that_a_user_copied_are_theirs(corpus, source, tmp_path):
    (out := tmp_path / "mine").mkdir()
    shutil.copy(min(corpus.path.glob("*.arrow")), out)
    with pytest.raises(st.CorpusError, match="in the way"):
        st.encode_corpus(esm, source, out, overwrite=True)


@pytest.mark.parametrize("manifest", [bytes, lambda stored: stored[:40]])
@pytest.mark.parametrize("name", ["train-00000-of-00099.arrow", "skipped.jsonl"])
def test_a_users_file_inside_our_corpus_is_theirs(corpus, source, name, manifest):
    path = corpus.path / "manifest.json"
    path.write_bytes(manifest(path.read_bytes()))
    (corpus.path / name).write_text("mine")
    before = contents(corpus.path)
    with pytest.raises(st.CorpusError, match=f"{name} is in the way"):
        st.encode_corpus(esm, source, corpus.path, overwrite=True)
    assert contents(corpus.path) == before


@pytest.mark.parametrize("hidden_files", ["kept", "lost"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: b"",
        lambda stored: stored[:100],
        lambda stored: bytes(len(stored)),
        lambda stored: stored.replace(b"seqtok-corpus", b"seqtok-corpuw"),
        lambda stored: stored.replace(b"train-00001", b"train-00000"),
    ],
)
def test_our_corpus_is_replaced_though_its_manifest_is_damaged(tmp_path, damage, hidden_files):
    source, out = tmp_path / "in", tmp_path / "out"
    source.write_text(fasta([*SEQS, "M0"]))
    st.encode_corpus(esm, source, out, shard_bytes=10_000, skip_invalid=True)
    (out / "manifest.json").write_bytes(damage((out / "manifest.json").read_bytes()))
    for path in out.glob(".*") if hidden_files == "lost" else ():
        path.unlink()
    source.write_text(fasta(SEQS))
    with pytest.raises(st.CorpusError, match="overwrite=True"):
        st.encode_corpus(esm, source, out)
    assert records(st.encode_corpus(esm, source, out, overwrite=True)) == WANTED
    assert contents(out).keys() == {"manifest.json", "train-00000-of-00001.arrow"}


@pytest.mark.parametrize("lost", ["manifest.json", "train-00000-*"])
def test_our_corpus_is_replaced_though_a_file_is_lost(corpus, source, lost):
    next(corpus.path.glob(lost)).unlink()
    assert records(st.encode_corpus(esm, source, corpus.path, overwrite=True)) == WANTED


@pytest.mark.parametrize("kept", [None, 9])
def test_a_corpus_of_format_version_1_is_replaced(source, tmp_path, kept):
    path = shutil.copytree(DATA / "corpus-v1", tmp_path / "old") / "manifest.json"
    path.write_bytes(path.read_bytes()[:kept])
    assert records(st.encode_corpus(esm, source, path.parent, overwrite=True)) == WANTED


@pytest.mark.parametrize("name", ["x.parquet", "x.JSONL", "-"])
def test_a_files_name_makes_no_folder(corpus, source, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(seqtok.OptionError, match="run seqtok encode"):
        st.encode_corpus(esm, source, name)
    assert not (tmp_path / name).exists()
    corpus.path.rename(name)
    assert records(st.encode_corpus(esm, source, name, overwrite=True)) == WANTED


def test_an_empty_input_is_an_error_that_leaves_the_folder_free(source, tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(st.FileError, match="no records"):
        st.encode_corpus(esm, tmp_path / "empty", tmp_path / "out")
    assert len(st.encode_corpus(esm, source, tmp_path / "out")) == 300
