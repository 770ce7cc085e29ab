"""pysam, which is optional and talkative, and takes some names for URLs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from seqtok import require


@contextmanager
def quiet_pysam() -> Iterator[Any]:
    """The module, which meanwhile prints nothing."""
    require("pysam", "vcf_variants", extra="seqtok-tools[vcf]")
    import pysam

    verbosity = pysam.set_verbosity(0)
    try:
        yield pysam
    finally:
        pysam.set_verbosity(verbosity)


def local(path: str | PathLike[str]) -> str:
    """A name that htslib cannot take for a URL, an option or standard input."""
    return str(Path(path).absolute())
