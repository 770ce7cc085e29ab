"""Claims an output folder for one job, and turns the job's finished work into the corpus."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .._files.stream import SPOOLED
from . import ownership
from .inputs import first_changed
from .layout import MANIFEST, WORK, CorpusError, read_json, write_json
from .permit import stop_workers

_LOCK = ".seqtok-lock"
_JOB = "job.json"
_AGAIN = "Pass overwrite=True to"
_STRAY_WORKER_SECONDS = 60


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system lets go of it if the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        try:
            lock.acquire(blocking=False)
            stop_workers(folder, _STRAY_WORKER_SECONDS)  # of a job that was killed
        except Timeout:
            raise CorpusError(
                f"Another job is writing {folder}. Wait for it, or stop it."
            ) from None
        for spooled in folder.glob(f"{SPOOLED}*"):  # likewise
            shutil.rmtree(spooled)
        yield
    finally:
        lock.release()


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder whose files this job would replace unasked."""
    earlier, job = ownership.own_files(folder), read_json(folder / WORK / _JOB)
    if earlier and not overwrite and not (job and job["publishing"]):
        raise CorpusError(f"{folder} already holds a corpus. {_AGAIN} replace it.")


def claim(folder: Path, key: str, job: dict[str, Any], overwrite: bool) -> Path:
    """The job's work folder, with whatever an earlier run of the same job finished.

    It is named by the job, so a stray worker of another job cannot add to it.
    """
    work, earlier = folder / WORK / key, read_json(folder / WORK / _JOB)
    changed_file = _changed_file(work)
    if earlier and earlier["key"] == key and work.is_dir() and not changed_file:
        if earlier["publishing"]:
            for published, own in earlier["publishing"]["moves"]:
                if (folder / published).exists() and not (work / own).exists():
                    (folder / MANIFEST).unlink(missing_ok=True)
                    (folder / published).replace(work / own)
        return work
    if earlier and not overwrite and (earlier["publishing"] or _has_progress(folder)):
        changed = " and ".join(name for name in job if job[name] != earlier["job"].get(name))
        changed = f"input {changed_file!r}" if changed_file else changed
        raise CorpusError(
            f"{folder} holds an unfinished job, and the {changed or 'files'} changed since. "
            f"{_AGAIN} start afresh."
        )
    _remove_work(folder)
    work.mkdir(parents=True)
    write_json(folder / WORK / _JOB, {"key": key, "job": job, "publishing": None})
    return work


def _changed_file(work: Path) -> str | None:
    """A file that a reader opened for a finished shard, and that has changed since."""
    notes = filter(None, map(read_json, work.glob("*.json")))
    return next(filter(None, (first_changed(note["opened"]) for note in notes)), None)


def _has_progress(folder: Path) -> bool:
    notes = map(read_json, (folder / WORK).glob("*/*.json"))
    return any(note and any(note["seen"]) for note in notes)


def _remove_work(folder: Path) -> None:
    # Renamed first: half a work folder would look like a job with less done than it has.
    gone = folder / f"{WORK}-done"
    shutil.rmtree(gone, ignore_errors=True)
    if (folder / WORK).exists():
        (folder / WORK).replace(gone)
        shutil.rmtree(gone, ignore_errors=True)


def tidy(folder: Path) -> None:
    """After a failure, keep the work only if some of it is finished."""
    if not _has_progress(folder):
        _remove_work(folder)


def publish(
    folder: Path, work: Path, moves: list[tuple[str, str]], manifest: dict[str, Any]
) -> None:
    """Replace any earlier corpus by moving files out of ``work``. The manifest goes last."""
    write_json(work / "manifest", manifest)  # first, so that a full disk costs no earlier corpus
    old = ownership.own_files(folder)
    new = [(published, work / own) for published, own in moves]
    # At every step from here, the ledger vouches for whatever files of ours the folder holds.
    ownership.record(folder, work, [*new, *((path.name, path) for path in old)])
    job = read_json(folder / WORK / _JOB)
    write_json(folder / WORK / _JOB, job | {"publishing": {"moves": moves}})
    for path in old:
        path.unlink()
    ownership.record(folder, work, new)
    for published, path in [*new, (MANIFEST, work / "manifest")]:
        path.replace(folder / published)
    _remove_work(folder)
