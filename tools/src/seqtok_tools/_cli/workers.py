"""The executors behind ``--workers`` and ``--dask``, and how a job ends on a signal."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager

import click

from seqtok import SeqtokError, require

_RESUME = "Run the same command again to resume."


@contextmanager
def executor_for(workers: int, dask: str | None) -> Iterator[Executor | None]:
    if dask and workers > 1:
        raise click.UsageError("Pass --workers or --dask, not both.")
    if dask:
        require("distributed", "--dask", extra="seqtok-tools[dask]")
        from distributed import Client, KilledWorker

        with Client(dask) as client:
            try:
                yield client.get_executor(pure=False)
            except KilledWorker as error:
                raise SeqtokError(f"A task killed several workers. {_RESUME}") from error
    elif workers > 1:
        spawn = multiprocessing.get_context("spawn")  # a fork would inherit the folder's lock
        with ProcessPoolExecutor(workers, spawn, _follow_parent) as pool:
            try:
                yield pool
            except BrokenExecutor as error:
                raise SeqtokError(f"A worker process died. {_RESUME}") from error
    else:
        yield None


@contextmanager
def ending_tidily() -> Iterator[None]:
    """Unwind on SIGTERM as on Ctrl-C, so that workers are stopped and no part file is left."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent is not None:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
