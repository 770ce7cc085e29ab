"""When seqtok may start threads of its own."""

from __future__ import annotations

import os
import sys
import threading

_MOST = 4


def usable_threads() -> int:
    """How many threads work may be shared among here, the caller's included.

    It is 1 in a worker process, such as a DataLoader's, and off the main thread: whoever started
    those has shared out the cores already. It is also 1 once the interpreter is shutting down.
    """
    processes, main = sys.modules.get("multiprocessing"), threading.main_thread()
    if processes and processes.parent_process():
        return 1
    if threading.current_thread() is not main or not main.is_alive():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST)
