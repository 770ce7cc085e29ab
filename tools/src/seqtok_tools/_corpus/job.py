"""`encode_corpus`: files in, a corpus out, on any executor."""

from __future__ import annotations

import json
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack, closing
from dataclasses import asdict
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import seqtok

from .._files.block import FileError
from .._files.encode import Settings, begin
from .._files.progress import progress_bar
from .._files.stream import SPOOLED, Input, as_input, as_paths
from .._files.tally import COUNTS, count_repeats
from . import folder as folders
from .layout import FORMAT, SKIPPED, VERSION, CorpusError, read_json, shard_name
from .plan import Piece, plan
from .reader import Corpus
from .task import run_task

SHARD_BYTES = 1 << 26


def encode_corpus(
    tok: seqtok.Tokenizer,
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    executor: Executor | None = None,
    *,
    format: str | None = None,
    column: str | None = None,
    any_kind: bool = False,
    skip_invalid: bool = False,
    overwrite: bool = False,
    shard_bytes: int = SHARD_BYTES,
    window: int = 64,
    progress: bool = True,
) -> Corpus:
    """Stream files into a corpus. After an interruption, the same call resumes.

    ``executor`` runs up to ``window`` tasks of about ``shard_bytes`` of input at a time. Its
    workers must see the same file system, and it is left running.
    """
    if shard_bytes < 1 or window < 1:
        raise seqtok.OptionError("shard_bytes and window must be at least 1.")
    folder, settings = Path(out).absolute(), Settings(format, column, any_kind, skip_invalid)
    with ExitStack() as stack:
        stack.enter_context(folders.locked(folder))
        folders.check_free(folder, overwrite)
        sources = [stack.enter_context(as_input(path, folder)) for path in as_paths(paths)]
        job = {
            "inputs": [_identity(source, folder) for source in sources],
            "tokenizer or its options": tok.spec.fingerprint,
            "options": asdict(settings)
            | {"shard_bytes": shard_bytes, "version": seqtok.__version__},
        }
        files = [
            Piece(i, source, begin(tok, source, settings)[0]) for i, source in enumerate(sources)
        ]
        tasks = plan(files, shard_bytes)
        work = folders.claim(folder, _digest(job), job, overwrite)
        stack.callback(folders.tidy, folder)
        bar = stack.enter_context(progress_bar(sum(source.size for source in sources), progress))
        results = _run(work, tasks, shard_bytes, executor, window, bar.update)
        with closing(results):  # type: ignore[type-var]
            shards, counts = _collect(work, tasks, results)
        if job["inputs"] != [_identity(source, folder) for source in sources]:
            raise CorpusError("An input file changed while it was being read. Start afresh.")
        if not counts["records"] and not counts["skipped"]:
            raise FileError(
                f"There are no records in {', '.join(s.name for s in sources) or 'no files'}."
            )
        moves = [(shard_name(i, len(shards)), f"{stem}.shard") for i, stem in enumerate(shards)]
        entries = [
            {"file": name, **entry} for (name, _), entry in zip(moves, shards.values(), strict=True)
        ]
        manifest = _manifest(tok.spec, files, entries, counts)
        folders.publish(
            folder, work, moves + [(SKIPPED, "skipped")] * bool(counts["skipped"]), manifest
        )
    return Corpus(folder)


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _identity(source: Input, folder: Path) -> list[Any]:
    """What changes when a file does. A copy of standard input is known by its content."""
    if source.path.parent.parent == folder and source.path.parent.name.startswith(SPOOLED):
        with source.path.open("rb") as file:
            return [file_digest(file, "sha256").hexdigest()]
    status = source.path.stat()
    return [str(source.path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _run(
    work: Path,
    tasks: list[list[Piece]],
    size: int,
    executor: Executor | None,
    window: int,
    progress: Callable[[int], Any],
) -> Iterator[Any]:
    """Each task's result, in order."""
    if executor is None:
        yield from (
            run_task(work, number, task, size, progress) for number, task in enumerate(tasks)
        )
        return
    running: deque[Future[Any]] = deque()
    try:
        for number, task in enumerate(tasks):
            for ahead in range(number + len(running), min(number + window, len(tasks))):
                running.append(executor.submit(run_task, work, ahead, tasks[ahead], size))
            yield running.popleft().result()
            progress(sum(piece.source.size for piece in task))
    finally:  # no task may outlive the lock on the folder
        wait([future for future in running if not future.cancel()])


def _collect(
    work: Path, tasks: list[list[Piece]], results: Iterator[Any]
) -> tuple[dict[str, dict[str, Any]], Counter[str]]:
    """The shards that hold records, by stem, and the counts. Also lists the skipped records."""
    shards: dict[str, dict[str, Any]] = {}
    counts: Counter[str] = Counter()
    before: Counter[int] = Counter()  # a task numbers records from the start of its own pieces
    with (work / "skipped").open("w", encoding="utf-8") as skipped:
        for task, result in zip(tasks, results, strict=True):
            if isinstance(result, tuple):
                at, error = result
                if error.index is not None:
                    error.index += before[task[at].file]
                raise error
            for stem in result:
                note = read_json(work / f"{stem}.json")
                if note is None:
                    raise CorpusError(
                        f"A worker's results are not in {work}. Is the folder shared?"
                    )
                counts.update(note["counts"])
                for at, fault in note["skipped"]:
                    fault["record"] += before[task[at].file]
                    print(json.dumps(fault), file=skipped)
                if note["batches"]:
                    shards[stem] = {"bytes": note["bytes"], "batches": note["batches"]}
            for piece, seen in zip(task, note["seen"], strict=True):
                before[piece.file] += seen
    counts["duplicate_ids"] = count_repeats([work / f"{stem}.hashes" for stem in shards])
    return shards, counts


def _manifest(
    spec: seqtok.Spec, files: Sequence[Piece], shards: list[dict[str, Any]], counts: Counter[str]
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "format_version": VERSION,
        "tokenizer": spec.name,
        "options": {**spec.options, "invalid": spec.invalid, "model_max_length": spec.max_length},
        "fingerprint": _digest([spec.fingerprint, shards]),
        "counts": {name: counts[name] for name in COUNTS},
        "dtype": spec.dtype,
        "inputs": [
            {"name": Path(file.source.name).name, "kind": file.reading.kind} for file in files
        ],
        "shards": shards,
        "spec": spec.to_dict(),
    }
