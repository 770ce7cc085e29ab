"""A seeded random stream that is different in every DataLoader worker, epoch and rank.

A worker starts from a copy of its parent's state, and would repeat the same draws each epoch. So
the parent counts the copies that are made of it, by fork or by pickle, and each worker's number
goes into its seed.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork)


def process_group() -> tuple[int, int]:
    """This process's rank in torch's default group, and the group's size: 0 and 1 without one."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


class Stream:
    """With ``by_content``, it is no stream: draws depend on the epoch and what they are for."""

    def __init__(self, seed: int | None, by_content: bool = False) -> None:
        self._rank, self._by_content = 0, by_content
        self._seed = np.random.SeedSequence(seed or 0 if by_content else seed).entropy
        self.restart(0)

    def restart(self, epoch: int) -> None:
        self._epoch, self._copies = epoch, -_forks
        self._current: tuple[int | None, np.random.Generator] | None = None

    def _own_rank(self) -> int:
        """A spawned worker is in no process group, so it keeps the rank that its parent had."""
        self._rank = process_group()[0] or self._rank
        return self._rank

    def keyed(self, *key: int) -> np.random.Generator:
        """Draws that depend on the seed and ``key`` alone."""
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=key))

    def generator(self, digest: Callable[[], int]) -> np.random.Generator:
        """The draws for the next batch, whose content ``digest`` sums up."""
        import torch

        if self._by_content:
            return self.keyed(self._epoch, digest())
        worker = torch.utils.data.get_worker_info()
        owner = None if worker is None else os.getpid()
        if self._current is None or self._current[0] != owner:
            key = [self._epoch, self._own_rank()]
            key += [] if worker is None else [worker.id, self._copies + _forks]
            self._current = owner, self.keyed(*key)
        return self._current[1]

    def __getstate__(self) -> dict[str, Any]:
        self._copies += 1
        return self.__dict__ | {"_copies": self._copies + _forks, "_rank": self._own_rank()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_copies": state["_copies"] - _forks}
