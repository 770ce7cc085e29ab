"""The progress bar of long jobs."""

from __future__ import annotations

from typing import Any

from tqdm import tqdm


def progress_bar(size: int, wanted: bool, unit: str = "B") -> tqdm[Any]:
    """Counts ``size`` of ``unit`` on standard error, if that is a terminal."""
    return tqdm(
        total=size,
        unit=unit,
        unit_scale=True,
        leave=False,
        disable=None if wanted else True,
    )
