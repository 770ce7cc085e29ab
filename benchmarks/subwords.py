"""DNABERT-2's BPE against the compiled engines, if SEQTOK_TEST_DATA has its vocabulary."""

import os
import time
from functools import partial
from pathlib import Path

import numpy as np

import seqtok

from . import inputs, peers
from .timing import row

SHAPES = {"64 x 500": (64, 500), "10,000 x 500": (10_000, 500), "10 Mb": (1, 10**7)}


def _race(tok, source, label, count, length, cores):
    seqs, rng = [], np.random.default_rng(inputs.SEED)

    def renew():
        seqs[:] = [rng.bytes(length).translate(b"ACGT" * 64).decode() for _ in range(count)]

    renew()
    row(
        f"BPE, {label}, {'one core' if cores == 1 else 'two cores'}",
        partial(tok.encode_flat, seqs, add_special_tokens=False, verbose=False),
        peers.bpe(source / "tokenizer.json", seqs, parallel=cores > 1),
        prepare=renew,
        clock=time.process_time if cores == 1 else time.perf_counter,
    )


def subwords(_):
    """Every call gets unseen bases. One core is timed in CPU time, and two by the wall clock."""
    if not (root := os.environ.get("SEQTOK_TEST_DATA")):
        return
    os.environ["RAYON_NUM_THREADS"] = "2"
    source = Path(root, "vocab/dnabert-2")
    tok = seqtok.get("dnabert-2", source=source)
    tok.encode_flat(inputs.reads(10_000), verbose=False)  # Builds the tables, untimed.
    for cores in (1, 2):
        for label, (count, length) in SHAPES.items():
            _race(tok, source, label, count, length, cores)
