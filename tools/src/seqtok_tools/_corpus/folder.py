"""Claims an output folder for one job, and turns the job's finished work into the corpus."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .._files.stream import SPOOLED
from .layout import FORMAT, MANIFEST, SHARD, SKIPPED, WORK, CorpusError, read_json, write_json

_LOCK = ".seqtok-lock"
_JOB = "job.json"
_AGAIN = "Pass overwrite=True to"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system lets go of it if the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CorpusError(f"Another job is writing {folder}. Wait for it, or stop it.") from None
    try:
        for spooled in folder.glob(f"{SPOOLED}*"):  # of a job that was killed
            shutil.rmtree(spooled)
        yield
    finally:
        lock.release()


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder whose files this job would replace unasked."""
    manifest = read_json(folder / MANIFEST)
    if (folder / MANIFEST).exists() and not (
        isinstance(manifest, dict) and manifest.get("format") == FORMAT
    ):
        raise CorpusError(f"{folder / MANIFEST} is not a seqtok manifest. Choose another folder.")
    job = read_json(folder / WORK / _JOB)
    if not overwrite and not (job and job["publishing"]) and _published(folder):
        raise CorpusError(f"{folder} already holds a corpus. {_AGAIN} replace it.")


def _published(folder: Path) -> list[Path]:
    """The corpus's files, with the manifest first."""
    shards = [path for path in folder.iterdir() if SHARD.fullmatch(path.name)]
    return [path for path in (folder / MANIFEST, *shards, folder / SKIPPED) if path.exists()]


def claim(folder: Path, key: str, job: dict[str, Any], overwrite: bool) -> Path:
    """The job's work folder, with whatever an earlier run of the same job finished.

    It is named by the job, so a stray worker of another job cannot add to it.
    """
    work, earlier = folder / WORK / key, read_json(folder / WORK / _JOB)
    if earlier and earlier["key"] == key and work.is_dir():
        if earlier["publishing"]:
            for published, own in earlier["publishing"]["moves"]:
                if (folder / published).exists() and not (work / own).exists():
                    (folder / MANIFEST).unlink(missing_ok=True)
                    (folder / published).replace(work / own)
        return work
    if earlier and not overwrite and (earlier["publishing"] or _has_progress(folder)):
        changed = " and ".join(name for name in job if job[name] != earlier["job"].get(name))
        raise CorpusError(
            f"{folder} holds an unfinished job, and the {changed or 'files'} changed since. "
            f"{_AGAIN} start afresh."
        )
    _remove_work(folder)
    work.mkdir(parents=True)
    write_json(folder / WORK / _JOB, {"key": key, "job": job, "publishing": None})
    return work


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
    job = read_json(folder / WORK / _JOB)
    write_json(folder / WORK / _JOB, job | {"publishing": {"moves": moves}})
    for path in _published(folder):
        path.unlink()
    for published, own in [*moves, (MANIFEST, "manifest")]:
        (work / own).replace(folder / published)
    _remove_work(folder)
