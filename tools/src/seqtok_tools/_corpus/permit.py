"""Stops a job's workers, wherever they run, and waits until they have.

An executor cannot stop a running task, and Dask cannot even say if one is running. So the shared
folder carries both signals: a task works only while its run's permit file is there, and holds a
lock of its own for as long as it does.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from .layout import CorpusError

_PERMIT = ".seqtok-permit-"
_BUSY = ".seqtok-busy-"


@dataclass(frozen=True)
class Permit:
    """One run's leave to write in a folder."""

    path: Path

    @classmethod
    def issue(cls, folder: Path) -> Permit:
        path = folder / f"{_PERMIT}{uuid4().hex}"
        path.touch()
        return cls(path)

    def check(self) -> None:
        if not self.path.exists():
            raise CorpusError(
                f"The job has stopped, or a worker cannot see {self.path.parent}. "
                "Is the folder shared?"
            )

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Hold off `stop_workers`. The system lets go if the worker dies."""
        self.check()
        busy = self.path.with_name(f"{_BUSY}{uuid4().hex}")
        try:
            with FileLock(busy):
                self.check()  # the job may have stopped waiting just before the lock was taken
                yield
        finally:
            busy.unlink(missing_ok=True)


def stop_workers(folder: Path, timeout: float = -1) -> None:
    """Withdraw every permit, and wait for each running task, for up to ``timeout`` seconds."""
    for permit in folder.glob(f"{_PERMIT}*"):
        permit.unlink()
    for busy in folder.glob(f"{_BUSY}*"):
        with FileLock(busy, timeout):
            pass
        busy.unlink(missing_ok=True)
