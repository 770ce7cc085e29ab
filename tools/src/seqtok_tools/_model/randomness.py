"""A seeded random stream that is different in every DataLoader worker, epoch and rank.

A worker starts from a copy of its parent's state, and would repeat the same draws each epoch. So
the parent counts the copies that are made of it, by fork or by pickle, and each worker's number
goes into its seed.
"""

from __future__ import annotations

import os
from typing import Any

import numpy as np

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork)


class Stream:
    def __init__(self, seed: int | None) -> None:
        self._seed = np.random.SeedSequence(seed).entropy
        self.restart(0)

    def restart(self, epoch: int) -> None:
        self._epoch, self._copies = epoch, -_forks
        self._current: tuple[int | None, np.random.Generator] | None = None

    def generator(self) -> np.random.Generator:
        import torch

        worker = torch.utils.data.get_worker_info()
        owner = None if worker is None else os.getpid()
        if self._current is None or self._current[0] != owner:
            ranked = torch.distributed.is_available() and torch.distributed.is_initialized()
            key = [self._epoch, torch.distributed.get_rank() if ranked else 0]
            key += [] if worker is None else [worker.id, self._copies + _forks]
            self._current = (
                owner,
                np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=key)),
            )
        return self._current[1]

    def __getstate__(self) -> dict[str, Any]:
        self._copies += 1
        return self.__dict__ | {"_copies": self._copies + _forks}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_copies": state["_copies"] - _forks}
