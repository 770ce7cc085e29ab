"""The progress bar of long jobs."""

from __future__ import annotations

from typing import Any

from tqdm import tqdm


def progress_bar(size: int, wanted: bool) -> tqdm[Any]:
    """Counts input bytes on standard error, if that is a terminal."""
    return tqdm(
        total=size,
        unit="B",
        unit_scale=True,
        leave=False,
        disable=None if wanted else True,
    )
