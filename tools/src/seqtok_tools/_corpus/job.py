"""`encode_corpus`: files in, a corpus out, on any executor."""

from __future__ import annotations

import json
import os
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import seqtok

from .._files.encode import Settings, begin
from .._files.stream import as_input, as_paths
from .._files.tally import count_repeats
from .._progress import progress_bar
from .._tokenizers import AnyTokenizer, as_tokenizer
from . import folder as folders
from . import inputs
from .columns import kept_schema, names_to_keep
from .layout import SKIPPED, CorpusError, names_one_file, read_json, shard_name
from .manifest import VERSION, digest, make_manifest
from .permit import Permit, stop_workers
from .plan import Piece, plan
from .reader import Corpus
from .task import Result, run_on_worker, run_task

SHARD_BYTES = 1 << 26


def encode_corpus(
    tok: AnyTokenizer,
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    executor: Executor | None = None,
    *,
    format: str | None = None,
    column: str | None = None,
    keep: str | Iterable[str] | None = None,
    any_kind: bool = False,
    skip_invalid: bool = False,
    overwrite: bool = False,
    shard_bytes: int = SHARD_BYTES,
    window: int = 64,
    progress: bool = True,
) -> Corpus:
    """Stream files into a corpus. After an interruption, the same call resumes.

    paths: Files or folders. ``"-"`` is standard input.
    out: The corpus's folder.
    executor: Runs the tasks. Its workers must see the same file system, and it is left running.
    format: Such as ``"fasta"``, ``"csv"`` or ``"lines"``. By default, the content tells.
    column: A table's column of sequences, where its name does not tell.
    keep: The columns of a table that each record carries along.
    any_kind: Take DNA for a protein model, or the reverse.
    skip_invalid: Set bad records aside, for `Corpus.skipped`, and go on.
    overwrite: Replace a corpus that is there, once the new one is whole.
    shard_bytes: About how much input one task takes.
    window: The most tasks that ``executor`` is given at a time.
    progress: Show a bar on a terminal.
    """
    if shard_bytes < 1 or window < 1:
        raise seqtok.OptionError("shard_bytes and window must be at least 1.")
    if names_one_file(out):
        raise seqtok.OptionError(
            f"A corpus is a folder, and {os.fspath(out)!r} names a file. Choose a folder's name. "
            "For one file, run seqtok encode with that name as -o."
        )
    tok, paths = as_tokenizer(tok), as_paths(paths)
    folder = Path(out).absolute()
    settings = Settings(format, column, any_kind, skip_invalid, names_to_keep(keep))
    with ExitStack() as stack:
        stack.enter_context(folders.locked(folder))
        folders.check_free(folder, overwrite)
        sources = [stack.enter_context(as_input(path, folder)) for path in paths]
        identities = [inputs.identity(source) for source in sources]
        job = {
            "inputs": identities,
            "tokenizer or its options": tok.spec.fingerprint,
            "options": asdict(settings)
            | {"keep": list(settings.keep)}  # as it is read back
            | {"shard_bytes": shard_bytes, "version": [seqtok.__version__, VERSION]},
        }
        with seqtok.files_opened() as opened:
            files = [Piece(i, s, begin(tok, s, settings)[0]) for i, s in enumerate(sources)]
            kept = kept_schema(files, settings.keep)
        files = [file._replace(reading=replace(file.reading, kept=kept)) for file in files]
        tasks = plan(files, shard_bytes)
        work = folders.claim(folder, digest(job), job, overwrite)
        stack.callback(folders.tidy, folder)
        bar = stack.enter_context(progress_bar(sum(source.size for source in sources), progress))
        if executor is None:
            results = _run_here(work, tasks, shard_bytes, bar.update)
        else:
            results = _run_on(executor, window, folder, work, tasks, shard_bytes, bar.update)
        with closing(results):
            shards, counts = _collect(work, tasks, results)
        inputs.check_unchanged(inputs.stamps(opened))
        for source, before in zip(sources, identities, strict=True):
            if inputs.identity(source) != before:
                raise inputs.changed_meanwhile(source.name)
        inputs.check_not_empty(counts, sources)
        moves = [(shard_name(i, len(shards)), f"{stem}.shard") for i, stem in enumerate(shards)]
        entries = [
            {"file": name, **entry} for (name, _), entry in zip(moves, shards.values(), strict=True)
        ]
        manifest = make_manifest(tok.spec, files, entries, counts)
        folders.publish(
            folder, work, moves + [(SKIPPED, "skipped")] * bool(counts["skipped"]), manifest
        )
    return Corpus(folder)


def _run_here(
    work: Path, tasks: list[list[Piece]], size: int, progress: Callable[[int], Any]
) -> Generator[Result, None, None]:
    for number, task in enumerate(tasks):
        yield run_task(work, number, task, size, progress)


def _run_on(
    executor: Executor,
    window: int,
    folder: Path,
    work: Path,
    tasks: list[list[Piece]],
    size: int,
    progress: Callable[[int], Any],
) -> Generator[Result, None, None]:
    """Each task's result, in order. However this ends, no task is still writing by then."""
    running: deque[Future[Result]] = deque()
    try:
        permit = Permit.issue(folder)
        for number, task in enumerate(tasks):
            for ahead in range(number + len(running), min(number + window, len(tasks))):
                running.append(
                    executor.submit(run_on_worker, permit, work, ahead, tasks[ahead], size)
                )
            yield running[0].result()
            running.popleft()
            progress(sum(piece.source.size for piece in task))
    finally:
        try:
            for future in running:
                future.cancel()
        finally:
            stop_workers(folder)


def _collect(
    work: Path, tasks: list[list[Piece]], results: Iterator[Result]
) -> tuple[dict[str, dict[str, Any]], Counter[str]]:
    """The shards that hold records, by stem, and the counts. Also lists the skipped records."""
    shards: dict[str, dict[str, Any]] = {}
    counts: Counter[str] = Counter()
    before: Counter[int] = Counter()  # a task numbers records from the start of its own pieces
    opened: set[tuple[Any, ...]] = set()  # two tasks may have seen two states of one file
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
                opened |= {(path, *stamp) for path, stamp in note["opened"].items()}
                counts.update(note["counts"])
                for at, fault in note["skipped"]:
                    fault["record"] += before[task[at].file]
                    print(json.dumps(fault), file=skipped)
                if note["batches"]:
                    shards[stem] = {"bytes": note["bytes"], "batches": note["batches"]}
            for piece, seen in zip(task, note["seen"], strict=True):
                before[piece.file] += seen
    for path, *stamp in sorted(opened):
        inputs.check_unchanged({path: stamp})
    counts["duplicate_ids"] = count_repeats([work / f"{stem}.hashes" for stem in shards])
    return shards, counts
