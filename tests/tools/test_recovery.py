"""Jobs that are killed, run out of disk, collide, or lose a worker."""

import contextlib
import gc
import gzip
import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

import seqtok
import seqtok_tools as st
from support import SEQTOK, esm_ids, fasta, proteins, run, tokenizer

esm = tokenizer("esm2")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A 120 MB file, and the fingerprint of an unbroken run over it."""
    folder = tmp_path_factory.mktemp("large")
    (folder / "in.faa").write_text(fasta(proteins(5000)) * 110)
    return folder / "in.faa", st.encode_corpus(
        esm, folder / "in.faa", folder / "out", shard_bytes=1 << 20
    ).fingerprint


def finished_shards(out):
    return list(out.glob(".seqtok-work/*/*.json"))


def wait_for_shards(out, job):
    deadline = time.monotonic() + 120
    gc.disable()  # one collection here could outlast the rest of the job
    try:
        while len(finished_shards(out)) < 3:
            assert job.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.001)
    finally:
        gc.enable()


def dies_at(step, job):
    """Runs a job in a child that ends, with no clean-up, before its nth change to a file name."""
    pid = os.fork()
    if not pid:
        steps = itertools.count()

        def fatal(real):
            return lambda *args, **kwargs: (
                os._exit(9) if next(steps) == step else real(*args, **kwargs)
            )

        os.replace, os.unlink, os.rmdir = map(fatal, (os.replace, os.unlink, os.rmdir))
        try:
            job()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("overwrite", [False, True])
def test_death_at_every_step_then_the_same_call(tmp_path, compress, overwrite):
    seqs, out = proteins(40), tmp_path / "out"
    (tmp_path / "in").write_bytes(compress(fasta([*seqs, "0"]).encode()))
    (tmp_path / "old").write_text(">old\nMF\n")
    wanted = [esm_ids(seq) for seq in seqs]

    def job():
        with mock.patch("seqtok_tools._files.block.BLOCK_BYTES", 1000):
            return st.encode_corpus(
                esm, tmp_path / "in", out, shard_bytes=3000, skip_invalid=True, overwrite=overwrite
            )

    for step in itertools.count():
        shutil.rmtree(out, ignore_errors=True)
        if overwrite:
            st.encode_corpus(esm, tmp_path / "old", out)
        if not dies_at(step, job):
            break
        try:
            found = [row["input_ids"].tolist() for row in st.Corpus(out)]
        except st.CorpusError:
            found = None
        assert found in (None, wanted, [esm_ids("MF")])
        if found != wanted or (out / ".seqtok-work").exists():
            corpus = job()
            assert [row["input_ids"].tolist() for row in corpus] == wanted
            assert [entry["record"] for entry in corpus.skipped()] == [41]
    assert step > 15


@pytest.mark.parametrize("workers", [1, 2])
def test_a_killed_command_resumes(large, tmp_path, workers):
    (source, fingerprint), out = large, tmp_path / "out"
    command = ["encode", "esm2", source, "-o", out, "--shard-mb", 1, "--workers", workers]
    with subprocess.Popen([SEQTOK, *map(str, command)]) as job:
        wait_for_shards(out, job)
        job.kill()
    with pytest.raises(st.CorpusError, match="unfinished"):
        st.Corpus(out)
    first = min(finished_shards(out)).with_suffix(".shard").stat()
    with pytest.raises(st.CorpusError, match="tokenizer or its options changed"):
        st.encode_corpus(seqtok.get("esm2", invalid="unk"), source, out, shard_bytes=1 << 20)
    assert run(*command).returncode == 0
    assert st.Corpus(out).fingerprint == fingerprint
    assert first.st_mtime_ns in {shard.stat().st_mtime_ns for shard in out.glob("*.arrow")}


def test_changed_input_is_noticed(tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    source.write_text(fasta([*proteins(100), "M0"]))
    with pytest.raises(st.FileError):
        st.encode_corpus(esm, source, out, shard_bytes=3000)
    source.write_text(fasta([*proteins(100), "MK"]))
    with pytest.raises(st.CorpusError, match="inputs changed"):
        st.encode_corpus(esm, source, out, shard_bytes=3000)
    assert len(st.encode_corpus(esm, source, out, shard_bytes=3000, overwrite=True)) == 101


def genome(folder, name, dna="ATGGCTAAATAA"):
    """A GFF3 file, and beside it the FASTA that its reader opens."""
    (folder / f"{name}.fna").write_text(f">{name}\n{dna}\n")
    (folder / f"{name}.gff").write_text(f"##gff-version 3\n{name}\t.\tCDS\t1\t12\t.\t+\t0\tID=g\n")
    return folder / f"{name}.gff"


class Eventful(ThreadPoolExecutor):
    """Runs tasks one at a time, and calls ``event`` between the first and the second."""

    def __init__(self, event):
        super().__init__(1)
        self.events = iter([lambda: None, event])

    def submit(self, *args):
        next(self.events, lambda: None)()
        return super().submit(*args)


def test_a_file_that_a_reader_opens_is_an_input_on_resuming(tmp_path):
    sources = [genome(tmp_path, "a"), genome(tmp_path, "b")]

    def job(executor=None, **options):
        glm2, out = tokenizer("glm2"), tmp_path / "out"
        return st.encode_corpus(glm2, sources, out, executor, shard_bytes=1, window=1, **options)

    with (
        Eventful(mock.Mock(side_effect=KeyboardInterrupt)) as pool,
        pytest.raises(KeyboardInterrupt),
    ):
        job(pool)
    (tmp_path / "a.fna").write_text(">a\nATGTGGAAATAA\n")
    with pytest.raises(st.CorpusError, match=r"a\.fna' changed since"):
        job()
    corpus = job(overwrite=True)
    assert corpus.tokenizer.decode(corpus[0]["input_ids"]) == "<+>MWK"


def test_a_file_that_a_worker_opened_must_not_change_during_the_job(tmp_path):
    sources = [genome(tmp_path, "a"), genome(tmp_path, "b")]
    pool = Eventful(lambda: (tmp_path / "a.fna").write_text(">a\nATGTGGAAATAAA\n"))
    with pool, pytest.raises(st.CorpusError, match=r"a\.fna' changed while"):
        st.encode_corpus(tokenizer("glm2"), sources, tmp_path / "o", pool, shard_bytes=1, window=1)


class Detached(ThreadPoolExecutor):
    """Like Dask's, its futures can be cancelled while their tasks go on."""

    def submit(self, *args):
        def relay(done):
            if future.set_running_or_notify_cancel():
                future.set_result(done.result())

        future = Future()
        super().submit(*args).add_done_callback(relay)
        return future


@pytest.mark.parametrize("executor", [ThreadPoolExecutor, Detached])
def test_an_error_stops_the_other_tasks_before_the_folder_is_let_go(register, tmp_path, executor):
    started, read = threading.Event(), []

    def records(path):
        if path.name == "bad":
            assert started.wait(60)
            yield "bad", "M0"
        for number in range(2000):
            started.set()
            time.sleep(0.005)
            read.append(number)
            yield str(number), "MF"

    class Slow:
        @seqtok.hookimpl
        def seqtok_reader(self, spec):
            return records

    tok = seqtok.get("esm2", plugins=[register(Slow())])
    sources = [tmp_path / "bad", tmp_path / "long"]
    for source in sources:
        source.write_text("..")
    with executor(2) as pool:
        with pytest.raises(st.FileError):
            st.encode_corpus(tok, sources, tmp_path / "out", pool, shard_bytes=1)
        by_then = len(read)
    assert len(read) == by_then < 2000


@contextlib.contextmanager
def dask_client(folder, workers):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(folder)}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("on_dask", [False, True])
def test_a_signal_stops_the_workers_before_the_command_ends(tmp_path, on_dask, stop):
    source, out = tmp_path / "in.gz", tmp_path / "out"
    source.write_bytes(gzip.compress(fasta(proteins(5000)).encode()) * 300)  # one long task
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(dask_client(tmp_path / "dask", 1)) if on_dask else None
        where = ["--dask", client.scheduler.address] if client else ["--workers", "2"]
        with subprocess.Popen(
            [SEQTOK, "encode", "esm2", source, "-o", out, "--shard-mb", "1", *where],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as job:
            wait_for_shards(out, job)
            job.send_signal(stop)
        by_then = sorted(out.rglob("*"))
        if client:
            client.submit(int).result()  # its one thread is free again
        assert sorted(out.rglob("*")) == by_then
    assert not list(out.rglob("*.part"))
    assert not any(json.loads(note.read_text())["last"] for note in finished_shards(out))


def test_a_failed_write_leaves_nothing_whole(large, tmp_path):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    command = ["encode", "esm2", large[0], "-o", tmp_path, "--shard-mb", 1]
    stopped = run(*command, preexec_fn=no_room)
    assert (stopped.returncode, stopped.stderr.count("\n")) == (1, 1)
    with pytest.raises(st.CorpusError):
        st.Corpus(tmp_path)
    assert run(*command).returncode == 0
    assert st.Corpus(tmp_path).fingerprint == large[1]


def test_two_jobs_cannot_share_a_folder(tmp_path):
    (tmp_path / "in").write_text(">a\nMF\n")
    begun, released = threading.Event(), threading.Event()

    class Held(ThreadPoolExecutor):
        def submit(self, *args):
            begun.set()
            released.wait(60)
            return super().submit(*args)

    with Held() as held, ThreadPoolExecutor() as pool:
        first = pool.submit(st.encode_corpus, esm, tmp_path / "in", tmp_path / "out", held)
        assert begun.wait(60)
        second = run("encode", "esm2", tmp_path / "in", "-o", tmp_path / "out")
        released.set()
        assert len(first.result()) == 1
    assert (second.returncode, "Another job" in second.stderr) == (1, True)


def test_dask_survives_the_death_of_a_worker(large, tmp_path):
    with dask_client(tmp_path / "dask", 2) as client:
        victim, out = min(client.run(os.getpid).values()), Path(tmp_path / "out")
        command = [
            "encode",
            "esm2",
            large[0],
            "-o",
            out,
            "--shard-mb",
            1,
            "--dask",
            client.scheduler.address,
        ]
        with subprocess.Popen([SEQTOK, *map(str, command)]) as job:
            wait_for_shards(out, job)
            os.kill(victim, signal.SIGKILL)
            assert not (out / "manifest.json").exists()
            assert job.wait(180) == 0
    assert st.Corpus(out).fingerprint == large[1]
