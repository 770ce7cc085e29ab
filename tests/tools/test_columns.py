"""A table's other columns, carried by ``keep=``."""

import csv
import datetime
import json
import pickle
import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest import mock

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import given, seed, settings
from hypothesis import strategies as some

import seqtok
import seqtok_tools as st
from seqtok_tools._corpus.manifest import _checksum
from seqtok_tools._corpus.shard import ShardWriter
from support import blocks_of, esm_ids, proteins, run, tokenizer

esm = tokenizer("esm2")
SEQS = proteins(3000)


def write(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def plain(records):
    return [{**record, "input_ids": list(map(int, record["input_ids"]))} for record in records]


def typed(values):
    return [(type(value), value) for value in values]


def encode(paths, keep, **options):
    first = paths[0] if isinstance(paths, list) else paths
    return st.encode_corpus(esm, paths, first.parent / "out", keep=keep, **options)


@pytest.fixture
def table(tmp_path):
    """Every seventh sequence is invalid."""
    rows = [
        [f"p{i}", seq if i % 7 else "MK0", i, i / 4, f"{i:05}" if i % 5 else ""]
        for i, seq in enumerate(SEQS)
    ]
    return write(tmp_path / "in.csv", [["id", "sequence", "y", "score", "code"], *rows])


KEEP = ["y", "score", "code"]
WANTED = [
    {
        "id": f"p{i}",
        "input_ids": esm_ids(seq),
        "y": i,
        "score": i / 4,
        "code": f"{i:05}" if i % 5 else None,
    }
    for i, seq in enumerate(SEQS)
    if i % 7
]


def test_every_way_of_reading_gives_the_same_rows(table, tmp_path):
    with blocks_of(20_000):
        corpus = encode(table, KEEP, skip_invalid=True, shard_bytes=50_000)
    assert corpus.columns == KEEP
    assert len(corpus.manifest["shards"]) > 2
    assert plain(corpus) == plain(pickle.loads(pickle.dumps(corpus))) == WANTED
    order = random.Random(0).sample(range(-len(WANTED), len(WANTED)), 256)
    assert plain(corpus[i] for i in order) == [WANTED[i] for i in order]
    assert [corpus.row(i).tolist() for i in order] == [WANTED[i]["input_ids"] for i in order]
    for indices in (order, np.array(order), torch.tensor(order), []):
        assert plain(corpus.__getitems__(indices)) == [WANTED[i] for i in indices]
    with pytest.raises(IndexError):
        corpus.__getitems__([0, len(WANTED)])
    loaded = datasets.load_dataset(str(corpus.path), split="train", cache_dir=tmp_path / "cache")
    assert loaded.to_list() == WANTED
    assert [loaded.features[name].dtype for name in KEEP] == ["int64", "float64", "string"]


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["0", "1", ""], [0, 1, None]),
        (["+1", "-1", " 2 ", "NA"], [1, -1, 2, None]),
        (["1", "0.5", "1e-05", "-inf", ".5", "nan"], [1.0, 0.5, 1e-5, -np.inf, 0.5, None]),
        (["True", "false", ""], [True, False, None]),
        (["9223372036854775807", "1"], [2**63 - 1, 1]),
        (["", ""], [None, None]),
        *(
            (cells, cells)
            for cells in (
                ["0011100", "1"],
                ["007", "8"],
                ["111000111000111000111", "1"],
                ["9007199254740993", "0.5"],
                ["1e-400", "0.5"],
                ["1e999", "0.5"],
                ["1E10", "2E12"],
                ["0,5", "1"],
                ["0x10", "1"],
                ["1", "true"],
                ["NA", "EU"],
                ["NA", "NA"],
                [" HH E ", "é"],
            )
        ),
    ],
)
def test_a_column_is_text_unless_no_value_changes(tmp_path, cells, wanted, delimiter):
    rows = [["sequence", "y"], *zip(SEQS, cells, strict=False)]
    corpus = encode(write(tmp_path / "in.csv", rows, delimiter), "y")
    assert typed(record["y"] for record in corpus) == typed(wanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("seq,y\nMKF,101\nMKFL*,1100\nMK,\n", ["101", "1100", None]),
        ("seq,y\nMKF,101\nMKFL,11\n", [101, 11]),
        ("seq;y\nMKF;1.234\nMKFL;12\n", ["1.234", "12"]),
        ("seq;y\nMKF;1.234\nMKFL;0.125\n", [1.234, 0.125]),
        ("seq,y\nMKF,1.234\nMKFL,12\n", [1.234, 12.0]),
        ("Title\nid,seq,Y\n,aa,kDa\na,MKF,1\n\n,,\nid,seq,Y\nb,MKFL,2\nTotal,,3\n", [1, 2]),
    ],
)
def test_the_rest_of_the_table_says_what_a_cell_means(tmp_path, text, wanted):
    (tmp_path / "in.csv").write_text(text)
    assert typed(record["y"] for record in encode(tmp_path / "in.csv", "y")) == typed(wanted)


@pytest.mark.parametrize(("last", "kind"), [("0.5", float), ("high", str)])
def test_the_last_cell_of_the_last_file_counts(tmp_path, last, kind):
    rows = [["seq", "y"], *([seq, "1"] for seq in SEQS)]
    files = [
        write(tmp_path / "a.csv", rows),
        write(tmp_path / "b.tsv", [*rows, ["MK", last]], "\t"),
    ]
    with blocks_of(20_000):
        corpus = encode(files, "y", shard_bytes=100_000)
    assert typed(record["y"] for record in corpus) == typed(map(kind, ["1"] * 6000 + [last]))


def test_parquet_columns_keep_their_types(tmp_path):
    seqs = ["MKF", "M0", "MKFL", "MF"]
    columns = {
        "seq": pa.array(seqs),
        "y": pa.array([1, 2, None, 4], pa.int8()),
        "depth": pa.array([[0.5] * len(seq) for seq in seqs], pa.list_(pa.float32())),
        "day": pa.array([datetime.date(2020, 1, day) for day in range(1, 5)]),
        "site": pa.array([{"at": i, "note": "x"} for i in range(4)]),
    }
    source = pa.table(columns | {"group": pa.array(list("abba")).dictionary_encode()})
    pq.write_table(source, path := tmp_path / "in.parquet")
    with blocks_of(16):
        corpus = encode(path, source.column_names, skip_invalid=True)
    wanted = source.take([0, 2, 3]).to_pylist()
    assert [{key: record[key] for key in corpus.columns} for record in corpus] == wanted
    loaded = datasets.load_dataset(str(corpus.path), split="train", cache_dir=tmp_path / "cache")
    assert loaded.data.schema.types[2:] == [*(c.type for c in columns.values()), pa.string()]
    line = run("encode", "esm2", path, "--keep", "day", "--skip-invalid", "-o", "-").stdout
    assert json.loads(line.splitlines()[0])["day"] == "2020-01-01"


@pytest.mark.parametrize(
    ("stored", "cell", "wanted"),
    [
        (pa.array([1], pa.int8()), "300", [1, 300]),
        (pa.array([1]), "0.5", [1.0, 0.5]),
        (pa.array([[1]]), "", [[1], None]),
        (pa.array(["a"]), "1.50", ["a", "1.50"]),
        (pa.array([b"a"]), "+1 ", [b"a", b"+1 "]),
        (pa.array([0.5], pa.float32()), "0.1", [0.5, 0.1]),
        (pa.array([1]), "high", "string in the CSV or TSV input and int64 in .*a.parquet"),
        (pa.array([2**53 + 1]), "0.5", "a.parquet: the column 'y' cannot be kept as double"),
        (pa.array([0.5]), str(2**53 + 1), "b.csv: the column 'y' cannot be kept as double"),
    ],
)
def test_parquet_and_text_files_share_a_type(tmp_path, stored, cell, wanted):
    pq.write_table(pa.table({"seq": ["MKF"], "y": stored}), tmp_path / "a.parquet")
    files = [tmp_path / "a.parquet", write(tmp_path / "b.csv", [["seq", "y"], ["MKFL", cell]])]
    if isinstance(wanted, str):
        with pytest.raises(seqtok.InvalidInputError, match=wanted):
            encode(files, "y")
    else:
        assert typed(record["y"] for record in encode(files, "y")) == typed(wanted)


@pytest.mark.parametrize(
    ("content", "keep", "message"),
    [
        (b"id,seq\na,MKF\n", "id", "'id' cannot be kept"),
        (b"input_ids,seq\n1,MKF\n", "input_ids", "'input_ids' cannot be kept"),
        (b"seq,y\nMKF,1\n", [1], "names of columns, not 1"),
        (b"seq,y\nMKF,1\n", "z", "data: no column is named 'z'.* 'seq', 'y'"),
        (b"seq,y,y\nMKF,1,2\n", "y", "2 columns are named 'y'"),
        (b"MKFLMKFLMKFL,1\nMKFLMKFLMKFL,2\n", "y", "no header"),
        (b"seq,y\nMKF,a\nMKF,\xe9\n", "y", "record 2: its cell under 'y' is not UTF-8"),
        (b">a\nMKF\n", "y", "data: it is no CSV, TSV or Parquet table"),
    ],
)
def test_what_cannot_be_kept(tmp_path, content, keep, message):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(seqtok.SeqtokError, match=message):
        encode(tmp_path / "data", keep)


def test_processes_write_the_same_corpus(table):
    options = {"skip_invalid": True, "shard_bytes": 50_000, "overwrite": True}
    alone = encode([table, table], KEEP, **options).fingerprint
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        corpus = encode([table, table], KEEP, executor=pool, **options)
    assert (plain(corpus), corpus.fingerprint) == (WANTED * 2, alone)


def test_a_job_resumes_only_with_the_same_columns(table):
    options, write_batch = {"skip_invalid": True, "shard_bytes": 50_000}, ShardWriter.write
    written = []

    def fill_the_disk(self, ids, *rest):
        written.append(ids[0])
        if len(written) == 8:
            raise OSError("No space left on device")
        write_batch(self, ids, *rest)

    with blocks_of(20_000), mock.patch.object(ShardWriter, "write", fill_the_disk):
        with pytest.raises(OSError, match="No space"):
            encode(table, KEEP, **options)
        with pytest.raises(st.CorpusError, match="the options changed"):
            encode(table, "y", **options)
        assert plain(encode(table, KEEP, **options)) == WANTED
    assert written.count("p1") == 1


@pytest.mark.parametrize(
    ("out", "workers"), [("o.parquet", 1), ("o.parquet", 2), ("o.jsonl", 2), ("-", 1)]
)
def test_one_file(table, tmp_path, out, workers):
    flags = [f"--keep={name}" for name in KEEP] + ["--skip-invalid", f"--workers={workers}"]
    done = run("encode", "esm2", table, "-o", out, *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    if out.endswith(".parquet"):
        assert pq.read_table(tmp_path / out).to_pylist() == WANTED
    else:
        text = done.stdout if out == "-" else (tmp_path / out).read_text()
        assert list(map(json.loads, text.splitlines())) == WANTED


def test_the_commands_name_the_columns(table, tmp_path):
    done = run("encode", "esm2", table, "-o", tmp_path / "out", "--keep", "z")
    assert "Pass --keep one of: 'id', 'sequence', 'y'" in done.stderr
    path = encode(table, ["y", "code"], skip_invalid=True).path
    assert "y (int64), code (string)" in run("show", path).stdout
    shown = json.loads(run("show", path, "--json").stdout)
    assert shown["kept_columns"] == {"y": "int64", "code": "string"}


@pytest.mark.parametrize(
    "change", [{"columns": [{"name": "y", "type": "double"}]}, {"schema": "AAAA"}]
)
def test_the_stored_schema_is_verified(table, change):
    corpus = encode(table, "y", skip_invalid=True)
    manifest = corpus.manifest | change
    for checksum in (manifest["checksum"], _checksum(manifest)):
        (corpus.path / "manifest.json").write_text(json.dumps(manifest | {"checksum": checksum}))
        with pytest.raises(st.CorpusError, match="damaged"):
            st.Corpus(corpus.path)


@pytest.mark.parametrize("length", [300, 100_000])
def test_a_sequence_in_place_of_a_path(tmp_path, length):
    for call in (
        lambda path: list(st.read(path)),
        lambda path: st.encode_file(esm, path),
        lambda path: st.encode_corpus(esm, [path], tmp_path / "out"),
    ):
        with pytest.raises(seqtok.InvalidInputError, match="too long to be a file's") as caught:
            call("M" * length)
        assert len(str(caught.value)) < 200


ROWS = some.tuples(
    some.sampled_from(["MKF", "mkfl", "MK0", "MF" * 40]),
    some.none() | some.integers(-(2**63), 2**63 - 1),
    some.none() | some.floats(allow_nan=False, allow_subnormal=False, width=32),
    some.text('ab0 ,;"\né', max_size=6).map("x{}".format),
    some.booleans(),
)


@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(some.lists(ROWS, max_size=30), some.integers(8, 300), some.sampled_from(",;"))
def test_columns_stay_with_their_records(tmp_path_factory, rows, size, delimiter):
    rows = [("MKFL", 0, 0.5, "x", False), *rows]
    lines = [["id", "sequence", "count", "score", "note"]]
    for i, (*cells, has_gap) in enumerate(rows):
        lines += [[f"p{i}", *cells], *[[""] * 5] * has_gap]
    path = write(tmp_path_factory.mktemp("columns") / "in.csv", lines, delimiter)
    with blocks_of(size), mock.patch("seqtok_tools._files.tables.delimited._SAMPLE_BYTES", 200):
        corpus = encode(path, ["count", "score", "note"], skip_invalid=True, shard_bytes=500)
    wanted = [
        {"id": f"p{i}", "input_ids": esm_ids(seq.upper()), "count": n, "score": x, "note": note}
        for i, (seq, n, x, note, _) in enumerate(rows)
        if seq != "MK0"
    ]
    assert plain(corpus) == wanted
