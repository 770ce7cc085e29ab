"""``seqtok encode`` into one Parquet or JSON lines file, or onto standard output."""

import json
import os
import subprocess

import pyarrow.parquet as pq
import pytest

from support import SEQTOK, esm_ids, fasta, proteins, run

SEQS = [*proteins(50), "", "MF" * 70_000]
WANTED = [{"id": f"p{i}", "input_ids": esm_ids(seq)} for i, seq in enumerate(SEQS)]
NAMES = ["x.parquet", "x.jsonl"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "in").write_text(fasta(SEQS))
    (tmp_path / "bad").write_text(fasta([*SEQS, "M0"]))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def stored(path):
    return pq.read_table(path).to_pylist() if path.suffix == ".parquet" else lines(path.read_text())


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("name", [*NAMES, "-"])
def test_the_records_and_the_summary_are_a_corpuss(folder, name, workers):
    command = ["encode", "esm2", "in", "bad", "--skip-invalid", "--workers", workers, "-o"]
    done = run(*command, name)
    assert set(os.listdir()) == {"in", "bad", name} - {"-"}
    assert (lines(done.stdout) if name == "-" else stored(folder / name)) == WANTED * 2
    corpus = run(*command, "corpus")
    assert "duplicate ids" in corpus.stdout
    assert done.stderr + ("" if name == "-" else done.stdout) == corpus.stderr + corpus.stdout


@pytest.mark.parametrize("name", NAMES)
def test_a_file_is_whole_or_as_it_was(folder, name):
    assert run("encode", "esm2", "bad", "-o", name).returncode == 1
    assert not (folder / name).exists()
    (folder / name).write_text("mine")
    assert "Pass --overwrite" in run("encode", "esm2", "in", "-o", name).stderr
    assert "record 53" in run("encode", "esm2", "bad", "-o", name, "--overwrite").stderr
    assert "one of the inputs" in run("encode", "esm2", name, "-o", name, "--overwrite").stderr
    assert (folder / name).read_text() == "mine"
    run("encode", "esm2", "in", "-o", name, "--overwrite", check=True)
    assert stored(folder / name) == WANTED
    assert set(os.listdir()) == {"in", "bad", name}


def test_a_file_that_appears_during_the_job_is_kept(folder):
    os.mkfifo("pipe")
    with subprocess.Popen([SEQTOK, "encode", "esm2", "pipe", "-o", "x.jsonl"]) as job:
        with open("pipe", "w") as pipe:  # opens once the job has found the name free
            (folder / "x.jsonl").write_text("mine")
            pipe.write(">a\nMF\n")
        assert job.wait() == 1
    assert (folder / "x.jsonl").read_text() == "mine"


def test_other_folders_are_neither_made_nor_replaced(folder):
    (folder / "x.parquet").mkdir()
    assert "is no file" in run("encode", "esm2", "in", "-o", "x.parquet", "--overwrite").stderr
    assert "pipe -o -" in run("encode", "esm2", "in", "-o", "x.jsonl.gz").stderr
    assert (set(os.listdir()), os.listdir("x.parquet")) == ({"in", "bad", "x.parquet"}, [])


def test_a_reader_may_leave_early():
    done = subprocess.run(
        f"'{SEQTOK}' encode esm2 in -o - | head -n 1", shell=True, capture_output=True, text=True
    )
    assert (lines(done.stdout), done.stderr) == (WANTED[:1], "")
