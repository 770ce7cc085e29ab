"""Uses a second core for NumPy work that is bound by memory, and so releases the GIL."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any


def together(first: Callable[[], Any], second: Callable[[], Any]) -> tuple[Any, Any]:
    """Both results. The thread lasts only for this call, so forking stays safe."""
    if (os.cpu_count() or 1) < 2:
        return first(), second()
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()
